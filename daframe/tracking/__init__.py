"""A Result → its run folder and MLflow. Importing this package doesn't import MLflow."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from daframe.errors import DaframeError
from daframe.tracking import folders
from daframe.tracking.folders import read_result

if TYPE_CHECKING:
    from daframe.experiment.result import Result
    from daframe.tracking.store import Store

__all__ = ["find_run", "load_results", "open_store", "read_result"]

#: MLflow reads these when it is imported. Left alone, it sends telemetry, fetches a model catalogue, closes the
#: program's logging handlers, and tries a server that is down for minutes.
ENVIRONMENT = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "MLFLOW_CONFIGURE_LOGGING": "false",
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "3",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
}


def server_uri() -> str | None:
    return os.environ.get("MLFLOW_TRACKING_URI") or None


def open_store(output_dir: str | Path, create: bool = True) -> "Store":
    """The store that MLFLOW_TRACKING_URI names, or else `<output_dir>/mlflow.db`."""
    root = Path(output_dir).expanduser().resolve()
    if not (create or server_uri() or (root / folders.DATABASE).is_file()):
        raise DaframeError(f"There are no runs in {root}. Run daframe first, or name another output folder.")
    os.environ.update({key: value for key, value in ENVIRONMENT.items() if key not in os.environ})
    from daframe.tracking.store import Store

    return Store(root, server_uri())


def find_run(run: str, output_dir: str | Path = "outputs") -> Path:
    """The folder of a finished run, given as a folder, as a run id or its first characters, or as `latest`."""
    root = Path(output_dir).expanduser().resolve()
    if found := folders.find(run, root):
        return found
    if server_uri() and len(run) == 32 and run.isalnum():
        store = open_store(root)
        return store.fetch(store.finished_run(run))
    if run == "latest":
        raise DaframeError(f"There is no finished run in {root}.")
    raise DaframeError(f"{run!r} is neither the folder of a finished run nor the id of one in {root}.")


def load_results(name: str | None = "daframe", output_dir: str | Path = "outputs") -> "list[Result]":
    """An experiment's finished runs, oldest first; of those with the same config and data, the newest.

    `name=None` means the experiment of the latest run.
    """
    store = open_store(output_dir, create=False)
    if name is None:
        name = folders.manifest(find_run("latest", output_dir))["experiment"]
    results = store.results(name)
    store.disconnect()
    return results
