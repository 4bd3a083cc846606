"""The life of one run, from RUNNING to the status that tells how it ended."""

import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile
from typing import TYPE_CHECKING, Any

import psutil
from mlflow.entities import Run, RunTag

from daframe.files import write_text
from daframe.tracking import folders, liveness, logged_models, markdown, records, view
from daframe.tracking.errors import Failure, StoreError, not_recorded
from daframe.tracking.saving import Place
from daframe.tracking.store import Store
from daframe.tracking.tags import COLOUR, DESCRIPTION, ERROR, EXPERIMENT, UNSENT

if TYPE_CHECKING:
    from daframe.experiment.result import Result

#: Disk space that a run holds back, so that a full disk still has room to record that the run failed.
RESERVE_BYTES = 256 * 1024
MAX_ERROR = 5000
INTERRUPTED = "This run was interrupted, so it has no metrics."


@dataclass
class OpenRun:
    """A run is saved in its folder first, and only then sent to the store, whose failure therefore loses nothing."""

    store: Store
    id: str
    folder: Path
    reserve: ExitStack = field(default_factory=ExitStack)
    ended: bool = False
    sent: bool = False

    @property
    def place(self) -> Place:
        return Place(self.id, self.folder, None if self.store.path else str(self.store))

    def log_config(self, config: dict[str, Any], experiment_id: str) -> None:
        folders.write_config(config, self.folder)
        colour = view.colour(self.store, experiment_id, config["method"]["name"])
        self.store.client.log_batch(self.id, params=records.parameters(config), tags=run_tags({COLOUR: colour}))

    def finish(self) -> None:
        """Send the folder's content to the store, and mark the run FINISHED."""
        sealed = folders.is_sealed(self.folder)  # A sweep's parent has no Result.
        try:
            if sealed and not self.sent:
                self.send_result()
            self._upload()
            self.store.client.set_terminated(self.id, "FINISHED")
        except StoreError as error:
            self._end_badly("FAILED", {ERROR: str(error), UNSENT: str(sealed).lower()})
            if not sealed:
                raise
            raise not_recorded(self.folder, error) from error
        self.ended = True

    def fail(self, message: str, details: str = "", description: str = "") -> None:
        self._end_badly("FAILED", {ERROR: message[:MAX_ERROR], DESCRIPTION: description or markdown.failure(message)})
        # What made the run fail may stop these too, and its own error is the one to show.
        with suppress(OSError, StoreError):
            folders.unseal(self.folder)
            self.folder.mkdir(parents=True, exist_ok=True)
            write_text(self.folder / "error.txt", details or message)
            self._upload()

    def end_after(self, failure: Failure) -> None:
        """End the run that an error or an interrupt has cut short."""
        if folders.is_sealed(self.folder):
            with suppress(StoreError):
                self.finish()
        elif failure.interrupted:
            folders.unseal(self.folder)
            self._end_badly("KILLED", {DESCRIPTION: INTERRUPTED})
        else:
            self.fail(failure.message, failure.details)

    def log_datasets(self, result: "Result") -> None:
        """MLflow fails one of two runs that bring the same new dataset at once. That can happen once a dataset."""
        datasets = records.datasets(result)
        for _attempt in range(len(datasets)):
            with suppress(StoreError):
                return self.store.client.log_inputs(self.id, datasets)
        return self.store.client.log_inputs(self.id, datasets)

    def send_result(self) -> None:
        """Send the metrics, tags, datasets and model of the sealed folder."""
        manifest, result = folders.manifest(self.folder), folders.read_result(self.folder)
        model, model_id = self.folder / folders.MODEL, None
        if (model / folders.MLMODEL).is_file():
            model_id = logged_models.log(self.store, self.id, model, result.config["method"]["name"])
        # With the same time, points that an earlier try has sent are not stored twice.
        metrics = records.metrics(result, datetime.fromisoformat(manifest["finished"]), model_id)
        self.store.client.log_batch(self.id, metrics, tags=run_tags(manifest.get("tags", {})))
        self.log_datasets(result)
        self.sent = True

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
            self.store.client.log_batch(self.id, tags=run_tags(tags))


@contextmanager
def recording(
    store: Store, experiment: str, experiment_id: str, name: str, tags: Mapping[str, str], resume: Run | None = None
) -> Iterator[OpenRun]:
    """A RUNNING run with its folder. It ends FINISHED, FAILED on an error, or KILLED on an interrupt."""
    client = store.client
    tags = {
        **liveness.tags(),
        **tags,
        # A resumed run keeps its folder, also if its experiment has been renamed.
        EXPERIMENT: resume.data.tags[EXPERIMENT] if resume else experiment,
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
                client.log_batch(run.id, tags=run_tags(tags | {ERROR: ""}))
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
                run.end_after(Failure.of(error))
            raise


@contextmanager
def single_run(store: Store, name: str, config: dict[str, Any], tags: Mapping[str, str]) -> Iterator[OpenRun]:
    """`recording` for a run outside a sweep, after which the store is closed."""
    try:
        reap(store)
        experiment_id = store.experiment(config["name"])
        with recording(store, config["name"], experiment_id, name, tags) as run:
            run.log_config(config, experiment_id)
            yield run
    finally:
        store.disconnect()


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
                    store.client.log_batch(run_id, tags=run_tags({ERROR: "", UNSENT: "false"}))
            elif run.info.status == "RUNNING":
                folders.unseal(folder)
                store.client.set_terminated(run_id, "KILLED")
                store.client.set_tag(run_id, DESCRIPTION, INTERRUPTED)


def run_tags(tags: Mapping[str, str]) -> list[RunTag]:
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
