"""A run's model as one of MLflow's logged models, and the way back from a `models:/` address."""

import re
import shutil
from pathlib import Path

import yaml
from mlflow.artifacts import download_artifacts
from mlflow.entities import LoggedModel, LoggedModelOutput, LoggedModelStatus

from daframe.errors import DaframeError
from daframe.files import write_text
from daframe.tracking import database, folders
from daframe.tracking.client import store_errors
from daframe.tracking.errors import StoreError
from daframe.tracking.store import Store

_ADDRESS = re.compile(r"models:/(?:(?P<id>m-\w+)|(?P<name>[^/]+)(?:/(?P<version>\d+|latest)|@(?P<alias>[^/]+)))")


def log(store: Store, run_id: str, folder: Path, method: str) -> str | None:
    """The id of the logged model with the files in `folder`, or None on a server of MLflow 2, which has none.

    A second call goes on where the first one failed.
    """
    try:
        model = _of_run(store, run_id, folders.slug(method))
    except StoreError as error:
        if error.code == "ENDPOINT_NOT_FOUND":
            return None
        raise
    if model.status != LoggedModelStatus.READY:
        with store_errors(f"The store {store} failed"):
            write_text(folder / folders.MLMODEL, yaml.safe_dump(folders.mlmodel(folder) | {"model_id": model.model_id}))
            if store.path:
                # Not the run's own folder, which `mlflow gc` removes with the run even if the model is registered.
                own = store.root / folders.LOGGED_MODELS / model.model_id
                _link(folder, own)
                database.set_model_folder(store.path, model.model_id, own)
            else:
                store.client.log_model_artifacts(model.model_id, str(folder))
        store.client.finalize_logged_model(model.model_id, LoggedModelStatus.READY)
    return model.model_id


def download(store: Store, address: str, folder: Path) -> Path:
    """The folder of the model at `models:/NAME/VERSION`, `models:/NAME@ALIAS` or `models:/MODEL_ID`."""
    with store_errors(f"{address} can't be had from the store {store}"):
        found = Path(download_artifacts(_location(store, address), dst_path=str(folder), tracking_uri=store.uri))
    if not (found / "format.json").is_file():
        raise DaframeError(f"{address} is not a model of daframe's.")
    return found


def _location(store: Store, address: str) -> str:
    """Where the files are. MLflow would look the address up in its global store, which is not ours to set."""
    client, parts = store.client.mlflow, _ADDRESS.fullmatch(address)
    if parts is None:
        raise DaframeError(f"{address} is none of models:/NAME/VERSION, models:/NAME@ALIAS and models:/MODEL_ID.")
    if parts["id"]:
        return client.get_logged_model(parts["id"]).artifact_location
    name, version = parts["name"], parts["version"]
    if parts["alias"]:
        version = client.get_model_version_by_alias(name, parts["alias"]).version
    elif version == "latest":
        version = max((int(each.version) for each in client.get_registered_model(name).latest_versions), default=1)
    return client.get_model_version_download_uri(name, str(version))


def _of_run(store: Store, run_id: str, name: str) -> LoggedModel:
    run = store.client.get_run(run_id)
    if run.outputs and run.outputs.model_outputs:
        return store.client.get_logged_model(run.outputs.model_outputs[0].model_id)
    model = store.client.create_logged_model(run.info.experiment_id, name, run_id, params=run.data.params)
    store.client.log_outputs(run_id, [LoggedModelOutput(model.model_id, step=0)])
    return model


def _link(folder: Path, copy: Path) -> None:
    """Hard links take no room."""
    copy.mkdir(parents=True, exist_ok=True)
    for file in folder.iterdir():
        (copy / file.name).unlink(missing_ok=True)
        try:
            (copy / file.name).hardlink_to(file)
        except OSError:  # Not every file system has them.
            shutil.copyfile(file, copy / file.name)
