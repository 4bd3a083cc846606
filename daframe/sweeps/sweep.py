"""A sweep: one parent run, a child for each job that isn't finished yet, and a summary of them all."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from omegaconf import DictConfig

from daframe import tracking
from daframe.config.plan import Job, Plan
from daframe.experiment.flat import MAX_NAME
from daframe.experiment.result import Result
from daframe.progress import track
from daframe.sweeps import descriptions
from daframe.sweeps.jobs import Notify, Outcome, digests_of, find_finished
from daframe.tracking import folders, provenance
from daframe.tracking.tags import COLOUR, DESCRIPTION

#: A sweep of more jobs leaves their reports for later, as each takes about a second and half a megabyte.
MAX_REPORTS = 100


@dataclass
class Sweep:
    """`outcomes` has one entry a job, and `results` one for each that didn't fail."""

    folder: Path
    outcomes: list[Outcome] = field(default_factory=list)
    results: list[Result] = field(default_factory=list)
    summary: str = ""

    def failures(self) -> str:
        failed = [outcome for outcome in self.outcomes if outcome.error is not None]
        lines = [f"  {outcome.job.name}: {outcome.error}" for outcome in failed]
        return "\n".join([f"{len(failed)} of {len(self.outcomes)} jobs failed:", *lines]) if failed else ""


#: Runs those of the jobs that aren't finished. The number is that of all jobs in the sweep.
RunJobs = Callable[[list[Job], int], list[Outcome]]


def run_grid(plan: Plan, master: DictConfig, notify: Notify) -> Sweep:
    if plan.left_out:
        notify(f"Left out of the jobs that can't take them: {', '.join(plan.left_out)}.")
    name = f"sweep of {', '.join(plan.varied) or plan.jobs[0].name}"
    identity = sorted((job.key, job.code) for job in plan.jobs)
    with sweeping(plan.jobs[0], name, identity, master, notify) as (sweep, run_jobs):
        run_jobs(plan.jobs, len(plan.jobs))
    return sweep


@contextmanager
def sweeping(
    first: Job, name: str, identity: object, master: DictConfig, notify: Notify
) -> Iterator[tuple[Sweep, RunJobs]]:
    """Open the parent run, which is that of an earlier sweep of the same `identity` if there is one."""
    config = first.config
    store = tracking.open_store(config["output_dir"])
    from daframe.reporting import write_report, write_sweep
    from daframe.sweeps import overview
    from daframe.sweeps.launch import Launch, check_launcher
    from daframe.tracking.runs import reap, recording
    from daframe.tracking.view import GREY

    check_launcher(master.hydra)
    reap(store)
    experiment_id, key = store.experiment(config["name"]), provenance.digest(identity)
    tags = provenance.tags() | {"daframe.sweep": key, COLOUR: GREY}
    digests: dict[str, dict[str, str] | None] = {}

    def shared_digests(job: Job) -> dict[str, str] | None:
        """Jobs that differ only in their method read their data once."""
        data = provenance.digest([job.config.get(part) for part in ("dataset", "seed", "labels", "protocol")])
        if data not in digests:
            digests[data] = digests_of(job)
        return digests[data]

    def run_jobs(jobs: list[Job], total: int) -> list[Outcome]:
        looked_up = () if config["rerun"] else track(jobs, "Looking for finished jobs", len(jobs))
        found = (find_finished(job, store, experiment_id, shared_digests) for job in looked_up)
        done = {outcome.job.key: outcome for outcome in found if outcome}
        if done:
            notify(f"Skipping {len(done)} finished of {len(jobs)} jobs; rerun=true runs them again.")
        waiting = [job for job in jobs if job.key not in done]
        with_reports = total <= MAX_REPORTS
        for outcome in done.values():
            if with_reports and outcome.folder and not (outcome.folder / folders.REPORT).is_file():
                result = tracking.read_result(outcome.folder)
                write_report(result, outcome.folder)
                overview.add_report(store, result)
        launched = launch(waiting, len(sweep.outcomes) + len(done), total, with_reports)
        done |= {outcome.job.key: outcome for outcome in launched}
        outcomes = [done[job.key] for job in jobs]
        sweep.outcomes += outcomes
        return outcomes

    # The same sweep, started twice, waits for itself and then has nothing left to do.
    with store.lock(key):
        earlier = None if config["rerun"] else next(store.search([experiment_id], sweep=key), None)
        with recording(store, config["name"], experiment_id, name[:MAX_NAME], tags, earlier) as parent:
            sweep, launch = Sweep(parent.folder), Launch(master, parent, experiment_id, notify)
            try:
                yield sweep, run_jobs
            finally:
                launch.close()
                reap(store)
            finished = {outcome.folder: None for outcome in sweep.outcomes if outcome.error is None}
            sweep.results = [tracking.read_result(folder) for folder in finished if folder]
            if sweep.results:
                sweep.summary = write_sweep(sweep.results, parent.folder, config["study"])
            description = descriptions.of_sweep(parent.folder, sweep.failures())
            if sweep.failures():
                parent.fail(sweep.failures(), description=description)
            else:
                store.client.set_tag(parent.id, DESCRIPTION, description)
    overview.arrange(store, experiment_id)
    store.disconnect()
