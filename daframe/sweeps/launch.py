"""Jobs → Hydra's launcher → their outcomes."""

import gc
import os
import pickle
import threading
import time
import uuid
from base64 import b64decode, b64encode
from collections.abc import Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import psutil
from hydra.core.config_store import ConfigStore
from hydra.core.plugins import Plugins
from joblib import effective_n_jobs
from joblib.externals.loky import get_reusable_executor
from joblib.externals.loky.process_executor import TerminatedWorkerError
from omegaconf import DictConfig, OmegaConf, open_dict

from daframe import progress, tracking
from daframe.config.hydra_internals import context_of
from daframe.config.plan import Job
from daframe.errors import DaframeError
from daframe.sweeps.jobs import Notify, Outcome, run_in_sweep
from daframe.tracking import folders, liveness, provenance
from daframe.tracking.errors import describe
from daframe.tracking.runs import OpenRun, reap
from daframe.tracking.store import Run, Store
from daframe.tracking.tags import CONFIG, ERROR

DIED = "The process died, as it does when memory or time runs out, or compiled code crashes."


class ReadyConfigs:
    """Stands in for Hydra's config loader in the workers. The jobs come composed and checked, so it only hands on."""

    def load_sweep_config(self, master_config: DictConfig, sweep_overrides: list[str]) -> DictConfig:
        config = deepcopy(master_config)
        with open_dict(config):
            config.job = sweep_overrides[0].partition("=")[2]
        return config


@dataclass(frozen=True)
class Worker:
    """The task function, which the launcher pickles. `owner` is the sweep's process tag, for local workers."""

    root: Path
    experiment_id: str
    tags: dict[str, str]
    owner: str | None
    notify: Notify
    with_reports: bool

    def __call__(self, config: DictConfig) -> Outcome:
        job, position = pickle.loads(b64decode(config.job))
        if self.owner not in (None, liveness.tags()[liveness.PROCESS]):
            _prepare_worker(self.owner)
        try:
            store = _open(self.root, self.tags["mlflow.parentRunId"])
            with progress.listening(lambda *_: None):  # A sweep shows a line a job.
                outcome = run_in_sweep(job, store, self.experiment_id, self.tags, self.with_reports)
        except Exception as error:  # The job's own errors are in its outcome; this one is of the store or the disk.
            outcome = Outcome(job, error=describe(error))
        ending = "skipped" if outcome.skipped else "done"
        self.notify(f"[{position}] {'FAILED' if outcome.error else ending}: {job.name}")
        return outcome


@cache
def _open(root: Path, sweep: str) -> Store:
    """Once a process and sweep."""
    return tracking.open_store(root)


@cache
def _prepare_worker(owner: str) -> None:
    """Once in each worker process."""
    gc.freeze()  # The imports' objects stay, and each full collection would look them over.

    def watch() -> None:
        """After a SIGKILL of the sweep, its workers would otherwise stay and work through their queue."""
        while not liveness.is_dead({liveness.PROCESS: owner}):
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def is_slurm(hydra: DictConfig) -> bool:
    return "Slurm" in hydra.launcher._target_


def check_launcher(hydra: DictConfig) -> None:
    if is_slurm(hydra) and (tracking.server_uri() or "sqlite").startswith("sqlite"):
        raise DaframeError(
            "Cluster nodes can't share an SQLite file. Start `mlflow server` and set MLFLOW_TRACKING_URI to it."
        )


class Launch:
    """Runs batches of jobs as children of one parent run."""

    def __init__(self, master: DictConfig, parent: OpenRun, experiment_id: str, notify: Notify) -> None:
        self.master = OmegaConf.masked_copy(master, ["hydra"])
        self.master.hydra.sweep.dir = str(parent.folder).replace("${", "\\${")
        # Launchers copy the config and the config store for every job.
        with open_dict(self.master.hydra):
            for key in ("help", "hydra_help"):
                del self.master.hydra[key]
        ConfigStore.instance().repo.clear()
        self.store, self.experiment_id, self.notify = parent.store, experiment_id, notify
        self.tags = provenance.tags() | {"mlflow.parentRunId": parent.id}
        self.joblib = "Joblib" in master.hydra.launcher._target_
        self.context = context_of(ReadyConfigs(), master)
        self._pooled = False

    def __call__(self, jobs: Sequence[Job], before: int, total: int, with_reports: bool) -> list[Outcome]:
        """Run the jobs, which follow `before` others in a sweep of `total`."""
        positions = {job.key: f"{before + index}/{total}" for index, job in enumerate(jobs, start=1)}
        outcomes: dict[str, Outcome] = {}
        batches = [list(jobs)] if jobs else []
        isolate = False
        while batches:
            batch, attempt = batches.pop(), uuid.uuid4().hex
            try:
                launched = self._launch(batch, positions, attempt, isolate, with_reports)
                outcomes |= {done.job.key: done for done in launched}
            except TerminatedWorkerError:
                # One worker's death takes the others with it. Each job that was running gets a try on its own.
                ended, suspects = self._after_crash(batch, attempt)
                outcomes |= ended
                waiting = [job for job in batch if job.key not in ended and job not in suspects]
                batches += [rest for rest in (waiting, *([job] for job in suspects)) if rest]
                isolate = True
            except Exception as error:
                if "submitit_folder" not in self.master.hydra.launcher:
                    raise
                outcomes |= self._after_submitit(batch, attempt, error)
        return [outcomes[job.key] for job in jobs]

    def close(self) -> None:
        """joblib keeps its workers for later calls, with the plugins and the working directory of this one."""
        if self._pooled:
            get_reusable_executor(reuse=True).shutdown(kill_workers=True)

    def _launch(
        self, jobs: list[Job], positions: dict[str, str], attempt: str, isolate: bool, with_reports: bool
    ) -> list[Outcome]:
        config = deepcopy(self.master)
        launcher = config.hydra.launcher
        cores = effective_n_jobs(jobs[0].config["n_jobs"])
        share = jobs[0].config["n_jobs"]
        if self.joblib:
            workers = min(len(jobs), cores if launcher.n_jobs == -1 else effective_n_jobs(launcher.n_jobs))
            if any(p.cls.__module__ == "__main__" for job in jobs for p in provenance.foreign_plugins(job.config)):
                workers = 1  # Other processes can't find a plugin that a notebook or a script defines.
            share = max(1, cores // workers)
            launcher.n_jobs = max(workers, 2) if isolate else workers  # With one worker, joblib starts no process.
            self._pooled |= launcher.n_jobs > 1
        elif "submitit_folder" in launcher:
            share = launcher.cpus_per_task or 1
            launcher.submitit_folder = str(self._submitit_folder(attempt) / "%j").replace("${", "\\${")
        owner = liveness.tags()[liveness.PROCESS] if self.joblib else None
        tags = self.tags | {"daframe.attempt": attempt}
        worker = Worker(self.store.root, self.experiment_id, tags, owner, self.notify, with_reports)
        parcels = ((replace(job, config=job.config | {"n_jobs": share}), positions[job.key]) for job in jobs)
        lines = [[f"job={b64encode(pickle.dumps(parcel)).decode()}"] for parcel in parcels]
        returns: Any = Plugins.instance().instantiate_launcher(self.context, worker, config).launch(lines, 0)
        return [returned.return_value for returned in returns]

    def _after_crash(self, jobs: list[Job], attempt: str) -> tuple[dict[str, Outcome], list[Job]]:
        """The outcomes that the store knows of, and the jobs that may have caused the crash."""
        reap(self.store)
        runs = self._runs(attempt)
        if not runs:  # Another try would get no further.
            return {job.key: Outcome(job, error=DIED) for job in jobs}, []
        suspects = [job for job in jobs if job.key in runs and runs[job.key].info.status == "KILLED"]
        unclear = suspects if len(suspects) > 1 else []
        known = (job for job in jobs if job.key in runs and job not in unclear)
        return {job.key: self._recorded(job, runs[job.key]) for job in known}, unclear

    def _after_submitit(self, jobs: list[Job], attempt: str, error: Exception) -> dict[str, Outcome]:
        """Its launcher gives up at the first job that dies or runs out of time, while the others still run."""
        import submitit

        folder = self._submitit_folder(attempt)
        submitted = [path.parent.name for path in folder.glob("*/*_submitted.pkl")]
        if not submitted:
            raise DaframeError(f"The jobs could not be submitted: {error}") from error
        for job_id in submitted:
            if is_slurm(self.master.hydra):
                submitit.SlurmJob(folder / "%j", job_id).wait()
            else:
                with suppress(psutil.NoSuchProcess):
                    psutil.Process(int(job_id)).wait()  # A local job goes by the id of its process.
        runs, unstarted = self._runs(attempt), f"It ended before it started its run; see the logs in {folder}."
        return {
            job.key: self._recorded(job, runs[job.key]) if job.key in runs else Outcome(job, error=unstarted)
            for job in jobs
        }

    def _submitit_folder(self, attempt: str) -> Path:
        """Beside the run folders, as a server would be sent every file that is in one."""
        return self.store.root / ".submitit" / attempt

    def _runs(self, attempt: str) -> dict[str, Run]:
        oldest_first = reversed(list(self.store.search([self.experiment_id], attempt=attempt)))
        return {run.data.tags[CONFIG]: run for run in oldest_first}

    def _recorded(self, job: Job, run: Run) -> Outcome:
        """The outcome of a job whose process has ended."""
        folder = self.store.folder(run)
        if folders.is_sealed(folder):
            return Outcome(job, folder)
        if run.info.status in ("FINISHED", "FAILED"):
            return Outcome(job, folder, run.data.tags.get(ERROR))
        OpenRun(self.store, run.info.run_id, folder).fail(DIED)
        return Outcome(job, folder, DIED)
