"""The life of one run, from RUNNING to the status that tells how it ended."""

import os
import traceback
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import psutil
from mlflow.entities import Run, RunTag

from daframe.errors import DaframeError
from daframe.experiment.result import Result
from daframe.files import write_text
from daframe.tracking import folders, liveness, provenance, pyfunc, records
from daframe.tracking.errors import StoreError
from daframe.tracking.store import DATA, ERROR, EXPERIMENT, PLUGIN, Store

#: A tag: "true" while the store lacks some of a run that is complete in its folder.
UNSENT = "daframe.unsent"
#: Disk space that a run holds back, so that a full disk still has room to record that the run failed.
RESERVE_BYTES = 256 * 1024
MAX_ERROR = 5000
NO_MODEL = "This run assessed a model that was fitted elsewhere, so it has none to predict with."


@dataclass
class OpenRun:
    """A run is saved in its folder first, and only then sent to the store, whose failure therefore loses nothing."""

    store: Store
    id: str
    folder: Path
    reserve: ExitStack = field(default_factory=ExitStack)
    ended: bool = False
    result: Result | None = None

    def log_config(self, config: dict[str, Any]) -> None:
        folders.write_config(config, self.folder)
        self.store.client.log_batch(self.id, params=records.parameters(config))

    def save(self, result: Result, files: dict[str, str]) -> None:
        """Write the Result and seal the folder, which no later error undoes. `files` are from `data_files`."""
        result.run_id, result.folder = self.id, str(self.folder)
        no_model: str | None = NO_MODEL
        if result.predictor is not None and (no_model := self._save_model(result)):
            result.notes.append(no_model)
        folders.write_result(result, self.folder)
        tags = {DATA: provenance.data_digest(result.config, result.digests), "oracle": str(result.oracle).lower()}
        tags |= {PLUGIN + kind: version for kind, version in provenance.plugin_versions(result.config).items()}
        server = None if self.store.path else str(self.store)
        folders.seal(result, self.folder, {"files": files, "tags": tags, "server": server, "no_model": no_model})
        self.result = result

    def finish(self) -> None:
        """Send the folder's content to the store, and mark the run FINISHED."""
        sealed = folders.is_sealed(self.folder)  # A sweep's parent has no Result.
        try:
            if sealed:
                self._send_result()
            self._upload()
            self.store.client.set_terminated(self.id, "FINISHED")
        except StoreError as error:
            self._end_badly("FAILED", {ERROR: str(error), UNSENT: str(sealed).lower()})
            if not sealed:
                raise
            raise StoreError(
                f"The run finished, and `daframe predict` can use its folder {self.folder}. The next run will try "
                f"again to record it. {error}"
            ) from error
        self.ended = True

    def fail(self, message: str, details: str = "") -> None:
        self._end_badly("FAILED", {ERROR: message[:MAX_ERROR]})
        # What made the run fail may stop these too, and its own error is the one to show.
        with suppress(OSError, StoreError):
            folders.unseal(self.folder)
            self.folder.mkdir(parents=True, exist_ok=True)
            write_text(self.folder / "error.txt", details or message)
            self._upload()

    def end_after(self, error: BaseException) -> None:
        """End the run that an error or an interrupt has cut short."""
        if folders.is_sealed(self.folder):
            with suppress(StoreError):
                self.finish()
        elif isinstance(error, KeyboardInterrupt):
            folders.unseal(self.folder)
            self._end_badly("KILLED", {})
        else:
            self.fail(describe(error), "".join(traceback.format_exception(error)))

    def log_datasets(self, result: Result) -> None:
        """MLflow fails one of two runs that bring the same new dataset at once. That can happen once a dataset."""
        datasets = records.datasets(result)
        for _ in datasets:
            with suppress(StoreError):
                return self.store.client.log_inputs(self.id, datasets)
        return self.store.client.log_inputs(self.id, datasets)

    def _save_model(self, result: Result) -> str | None:
        """Why the model can't be saved, if so. The run's predictions and scores are worth keeping without it."""
        try:
            pyfunc.save(result.predictor, self.folder / folders.MODEL, self.id)
        except DaframeError as error:
            return f"This run's model is not saved, so it can't predict new rows. {error}"
        return None

    def _send_result(self) -> None:
        manifest, result = folders.manifest(self.folder), self.result or folders.read_result(self.folder)
        # With the same time, points that an earlier try has sent are not stored twice.
        metrics = records.metrics(result, datetime.fromisoformat(manifest["finished"]))
        self.store.client.log_batch(self.id, metrics, tags=_run_tags(manifest.get("tags", {})))
        self.log_datasets(result)

    def _upload(self) -> None:
        """An embedded store reads the folder itself."""
        if not self.store.path:
            self.store.client.log_artifacts(self.id, str(self.folder))

    def _end_badly(self, status: str, tags: dict[str, str]) -> None:
        """If the store can't be told now, `reap` tells it later."""
        self.ended = True
        self.reserve.close()
        with suppress(StoreError):
            self.store.client.set_terminated(self.id, status)
            self.store.client.log_batch(self.id, tags=_run_tags(tags))


@contextmanager
def recording(
    store: Store, experiment: str, experiment_id: str, name: str, tags: Mapping[str, str], resume: Run | None = None
) -> Iterator[OpenRun]:
    """A RUNNING run with its folder. It ends FINISHED, FAILED on an error, or KILLED on an interrupt."""
    client = store.client
    tags = {
        **tags,
        **liveness.tags(),
        EXPERIMENT: experiment,
        "daframe.format": str(folders.FORMAT_VERSION),
        "mlflow.source.name": "daframe",
        "mlflow.source.type": "LOCAL",
        "mlflow.user": psutil.Process().username(),
    }
    with ExitStack() as reserve:
        if store.path:
            reserve.enter_context(_space_held_back(store.path.parent))
        started = resume or client.create_run(experiment_id, tags=tags, run_name=name)
        run = OpenRun(store, started.info.run_id, store.folder(started), reserve)
        try:
            if resume:
                client.log_batch(run.id, tags=_run_tags(tags | {ERROR: ""}))
                client.update_run(run.id, "RUNNING")
                (run.folder / "error.txt").unlink(missing_ok=True)
            store.keep_artifacts_in(run.folder, run.id)
            run.folder.mkdir(parents=True, exist_ok=True)
            with liveness.beating(partial(client.set_tag, run.id)):
                yield run
                if not run.ended:
                    run.finish()
        except BaseException as error:
            if not run.ended:
                run.end_after(error)
            raise


def reap(store: Store) -> None:
    """Close the runs that their processes couldn't: FINISHED if the folder is complete, and otherwise KILLED."""
    with store.lock("store"):
        experiments = [found.experiment_id for found in store.experiments()]
        left = list(store.search(experiments, "FAILED", unsent="true"))
        for run in store.search(experiments, "RUNNING", format=str(folders.FORMAT_VERSION)):
            # The search is older than the look at the process, which may have ended well in between.
            if liveness.is_dead(run.data.tags) and store.client.get_run(run.info.run_id).info.status == "RUNNING":
                left.append(run)
        for run in left:
            run_id, folder = run.info.run_id, store.folder(run)
            if folders.is_sealed(folder):
                with suppress(StoreError):  # An earlier run is no reason to stop this one.
                    OpenRun(store, run_id, folder).finish()
                    store.client.log_batch(run_id, tags=_run_tags({ERROR: "", UNSENT: "false"}))
            elif run.info.status == "RUNNING":
                folders.unseal(folder)
                store.client.set_terminated(run_id, "KILLED")


def describe(error: BaseException) -> str:
    return str(error) if isinstance(error, DaframeError) else f"{type(error).__name__}: {error}"


def _run_tags(tags: Mapping[str, str]) -> list[RunTag]:
    return [RunTag(key, value) for key, value in tags.items()]


@contextmanager
def _space_held_back(folder: Path) -> Iterator[None]:
    with TemporaryFile(dir=folder) as file:
        try:
            file.write(os.urandom(RESERVE_BYTES))  # Zeros would take no room on a disk that compresses.
            file.flush()
        except OSError as error:
            raise StoreError(f"No run can be started in {folder}: {error.strerror}.") from error
        yield
