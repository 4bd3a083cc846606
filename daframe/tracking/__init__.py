"""A Result → its run folder and MLflow. Importing this package doesn't import MLflow."""

import logging
import os
from pathlib import Path
from typing import TYPE_CHECKING

from daframe.errors import DaframeError
from daframe.tracking import folders
from daframe.tracking.errors import StoreError
from daframe.tracking.folders import read_result

if TYPE_CHECKING:
    from daframe.experiment.result import Result
    from daframe.tracking.latest import Choice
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
FULL_ID = 32
_SILENCE = logging.NullHandler()


def server_uri() -> str | None:
    return os.environ.get("MLFLOW_TRACKING_URI") or None


def output_root(output_dir: str | Path) -> Path:
    return Path(output_dir).expanduser().resolve()


def open_store(output_dir: str | Path, create: bool = True) -> "Store":
    """The store that MLFLOW_TRACKING_URI names, or else `<output_dir>/mlflow.db`."""
    root = output_root(output_dir)
    if not (create or server_uri() or (root / folders.DATABASE).is_file()):
        raise DaframeError(f"There are no runs in {root}. Run daframe first, or name another output folder.")
    return _open(root, server_uri())


def find_run(run: str, output_dir: str | Path = "outputs") -> Path:
    """Find a finished run.

    Parameters
    ----------
    run
        A folder, a run id or its first characters, or `latest`. That is never an oracle, a run deleted in MLflow, or a
        run on a data file that has since been restored.
    output_dir
        Where the runs are.

    Returns
    -------
    Path
        The run's folder.
    """
    return choose_run(run, output_dir).folder


def choose_run(run: str, output_dir: str | Path, oracles: bool = False) -> "Choice":
    """As `find_run`, with notes on the choice. With `oracles`, `latest` may be one."""
    from daframe.tracking.latest import Choice

    root = output_root(output_dir)
    folder = folders.find(run, root)
    if folder is None and run == "latest":
        choice = _latest(root, oracles)
        return Choice(_completed(choice.folder, root), choice.notes)
    if folder:
        return Choice(_completed(folder, root), [])
    if server_uri() and folders.is_id(run):
        store = open_store(root)
        return Choice(store.fetch(store.finished_run(run if len(run) == FULL_ID else store.full_id(run))), [])
    raise DaframeError(f"{run!r} is neither the folder of a finished run nor the id of one in {root}.")


def load_results(name: str | None = "daframe", output_dir: str | Path = "outputs") -> "list[Result]":
    """Read an experiment's finished runs. Of those with the same config and data, only the last is kept.

    Parameters
    ----------
    name
        The experiment's; None for that of the latest run.
    output_dir
        Where the runs are.

    Returns
    -------
    list of Result
        Without predictions and predictors. The last that a command ran or reused is at the end.
    """
    store = open_store(output_dir, create=False)
    if name is None:
        name = store.experiment_of(choose_run("latest", output_dir, oracles=True).folder)
    results = store.results(name)
    store.disconnect()
    return results


def fetch_model(address: str, output_dir: str | Path, folder: Path) -> Path:
    """Download the model at a `models:/` address into the folder, and return where it is."""
    store = open_store(output_dir, create=False)
    from daframe.tracking import logged_models

    try:
        return logged_models.download(store, address, folder)
    finally:
        store.disconnect()


def configure_mlflow() -> None:
    """To be called before MLflow is imported."""
    os.environ.update({key: value for key, value in ENVIRONMENT.items() if key not in os.environ})
    # MLflow logs a database's error, with a traceback, and then raises it.
    logging.getLogger("mlflow.store.db.utils").addHandler(_SILENCE)


def _open(root: Path, uri: str | None) -> "Store":
    configure_mlflow()
    from daframe.tracking.store import Store

    return Store(root, uri)


def _latest(root: Path, oracles: bool) -> "Choice":
    """The models are in their folders, so a store that is down costs only what it knows about them."""
    from daframe.tracking.latest import Choice, choose
    from daframe.tracking.states import FileStates, States

    named = folders.database_of(root, server_uri())
    stores: list[States] = [FileStates(path) for path in {root / folders.DATABASE, named} if path and path.is_file()]
    try:
        return choose(root, stores if named else [*stores, _open(root, server_uri())], oracles)
    except StoreError as error:
        choice = choose(root, [] if named else stores, oracles)
        note = f"Whether this run was deleted, or a later one failed, is not known. {error}"
        return Choice(choice.folder, [*choice.notes, note])


def _completed(folder: Path, root: Path) -> Path:
    """A folder that lacks some of its model is downloaded again, if there is a server to ask."""
    if not server_uri() or folders.is_whole(folder):
        return folder
    store = open_store(root)
    return store.fetch(store.finished_run(folders.manifest(folder)["run_id"]))
