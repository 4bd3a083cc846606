"""Running one job and recording it, alone or within a sweep."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from daframe import tracking
from daframe.config.plan import Job
from daframe.config.request import Request
from daframe.datasets import Domains
from daframe.errors import DaframeError
from daframe.experiment import runner
from daframe.experiment.result import Result
from daframe.sweeps import descriptions
from daframe.sweeps.commands import advised_commands
from daframe.tracking import data_files, folders, latest, provenance, recorder, saving
from daframe.tracking.errors import describe
from daframe.tracking.tags import CONFIG, DATA

if TYPE_CHECKING:
    from daframe.tracking.store import Store

#: Hears a line on how a sweep is getting on. Workers call it too, so it must be a function that pickle can name.
Notify = Callable[[str], None]


def silent(line: str) -> None:
    """The `Notify` of Python callers."""


@dataclass(frozen=True)
class Outcome:
    """How a job of a sweep ended. It failed if it has an `error`."""

    job: Job
    folder: Path | None = None
    error: str | None = None
    skipped: bool = False


def tags_of(job: Job) -> dict[str, str]:
    return {CONFIG: job.key, "daframe.code": job.code}


def run_alone(job: Job, request: Request) -> Result:
    """Data that can't be read leaves no run behind."""
    try:
        data = runner.load(job.config)
    except DaframeError as error:
        latest.note_refusal(tracking.output_root(job.config["output_dir"]), str(error))
        raise

    def work(folder: Path) -> Result:
        result = runner.run(job.config, data)
        if len(commands := advised_commands(request, result, folder)):
            result.tables["commands"] = commands
        return result

    return record_alone(job, work)


def record_alone(job: Job, work: Callable[[Path], Result]) -> Result:
    """Track the work, which is told the run's folder, as one run with a report."""
    from daframe.reporting import write_report

    config, root = job.config, tracking.output_root(job.config["output_dir"])
    files = data_files.describe(config, root)
    start = recorder.Start(root, job.name, config, provenance.tags() | tags_of(job))
    with recorder.recording_alone(start) as (place, sealed):
        result = work(place.folder)
        saving.save(result, place, files, descriptions.of_run(result, place.id, has_report=True))
        sealed()
        write_report(result, place.folder)
    return result


def add_report(result: Result, output_dir: str) -> list[str]:
    """Tell the store, if there is one, of the report that has been drawn in a run's folder. Returns notes."""
    if not (tracking.server_uri() or (tracking.output_root(output_dir) / folders.DATABASE).is_file()):
        return []
    try:
        store = tracking.open_store(output_dir)
        from daframe.sweeps import overview

        overview.add_report(store, result)
    except DaframeError as error:
        return [f"The report is only in the run's folder. {error}"]
    store.disconnect()
    return []


def run_in_sweep(job: Job, store: "Store", experiment_id: str, tags: dict[str, str], with_report: bool) -> Outcome:
    """Run the job unless it is finished. Its errors are recorded and returned, so that the other jobs go on."""
    from daframe.reporting import write_report
    from daframe.tracking.runs import recording

    config, folder = job.config, None
    # Of two sweeps that share a job, the second waits here and then finds it finished.
    with store.lock(job.key):
        if not config["rerun"] and (done := find_finished(job, store, experiment_id, digests_of)):
            return done
        try:
            with recording(store, config["name"], experiment_id, job.name, tags | tags_of(job)) as run:
                folder = run.folder
                run.log_config(config, experiment_id)
                data = runner.load(config)
                files = data_files.describe(config, store.root)
                result = runner.run(config, data)
                saving.save(result, run.place, files, descriptions.of_run(result, run.id, with_report))
                if with_report:
                    write_report(result, folder)
        except (Exception, SystemExit) as error:
            return Outcome(job, folder, describe(error))
    return Outcome(job, folder)


def digests_of(job: Job) -> dict[str, str] | None:
    """None for data that can't be read: the job itself will meet the error, and record it."""
    try:
        data: Domains = runner.load(job.config)
    except Exception:
        return None
    return data.digests()


def find_finished(
    job: Job, store: "Store", experiment_id: str, digests: Callable[[Job], dict[str, str] | None]
) -> Outcome | None:
    """A finished run with the same config, code and data. The data is read only if the first two match."""
    runs = list(store.search([experiment_id], "FINISHED", config=job.key, code=job.code))
    data = provenance.data_digest(job.config, digests(job)) if runs else None
    for run in runs:
        if run.data.tags.get(DATA) == data and folders.is_sealed(folder := store.fetch(run)):
            store.mark_reused(run)
            return Outcome(job, folder, skipped=True)
    return None
