"""The life of one run, from RUNNING to the status that tells how it ended."""

import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import psutil
from mlflow.entities import Run, RunTag
from mlflow.exceptions import MlflowException

from daframe.errors import DaframeError
from daframe.experiment.result import Result
from daframe.tracking import database, folders, liveness, provenance, pyfunc, records
from daframe.tracking.store import DATA, ERROR, EXPERIMENT, PLUGIN, Store


@dataclass
class OpenRun:
    store: Store
    id: str
    folder: Path
    ended: bool = False

    def log_config(self, config: dict[str, Any]) -> None:
        folders.write_config(config, self.folder)
        self.store.client.log_batch(self.id, params=records.parameters(config))

    def log_result(self, result: Result) -> None:
        """Store the Result and finish the run, which no later error can undo."""
        result.run_id, result.folder = self.id, str(self.folder)
        folders.write_result(result, self.folder)
        pyfunc.save(result.predictor, self.folder / folders.MODEL, self.id)
        tags = {DATA: provenance.data_digest(result.config, result.digests), "oracle": str(result.oracle).lower()}
        tags |= {PLUGIN + kind: version for kind, version in provenance.plugin_versions(result.config).items()}
        self.store.client.log_batch(self.id, records.metrics(result), tags=[RunTag(*tag) for tag in tags.items()])
        self.log_datasets(result)
        folders.seal(result, self.folder)
        self.end("FINISHED")

    def log_datasets(self, result: Result) -> None:
        """MLflow fails one of two runs that bring the same new dataset at once. That can happen once a dataset."""
        datasets = records.datasets(result)
        for _ in datasets:
            with suppress(MlflowException):
                return self.store.client.log_inputs(self.id, datasets)
        return self.store.client.log_inputs(self.id, datasets)

    def fail(self, message: str, details: str = "") -> None:
        folders.unseal(self.folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.store.client.set_tag(self.id, ERROR, message[:5000])
        (self.folder / "error.txt").write_text(details or message, encoding="utf-8")
        self.end("FAILED")

    def end(self, status: str) -> None:
        self.upload()
        self.store.client.set_terminated(self.id, status)
        self.ended = True

    def upload(self) -> None:
        """Send the folder to the server. An embedded store reads the folder itself."""
        if not self.store.path:
            self.store.client.log_artifacts(self.id, str(self.folder))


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
    started = resume or client.create_run(experiment_id, tags=tags, run_name=name)
    run = OpenRun(store, started.info.run_id, store.folder(started))
    try:
        if resume:
            client.log_batch(run.id, tags=[RunTag(*tag) for tag in (tags | {ERROR: ""}).items()])
            client.update_run(run.id, "RUNNING")
            (run.folder / "error.txt").unlink(missing_ok=True)
        if store.path:
            database.set_artifact_folder(store.path, run.id, run.folder)
        run.folder.mkdir(parents=True, exist_ok=True)
        with liveness.beating(partial(client.set_tag, run.id)):
            yield run
        if not run.ended:
            run.end("FINISHED")
    except KeyboardInterrupt:
        # The interrupt may have come between the store's answer and our note of it.
        if client.get_run(run.id).info.status == "RUNNING":
            folders.unseal(run.folder)
            client.set_terminated(run.id, "KILLED")
        raise
    except BaseException as error:
        if not run.ended:
            run.fail(describe(error), traceback.format_exc())
        raise


def describe(error: BaseException) -> str:
    return str(error) if isinstance(error, DaframeError) else f"{type(error).__name__}: {error}"
