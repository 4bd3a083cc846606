"""An MLflow store, embedded or on a server, and the output folder that goes with it."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from urllib.parse import unquote

from filelock import FileLock
from mlflow import MlflowClient
from mlflow.entities import LifecycleStage, Run
from mlflow.exceptions import MlflowException

from daframe.errors import DaframeError, unknown
from daframe.experiment.result import Result
from daframe.tracking import database, folders, liveness

#: Tags of a run: the experiment whose folder holds it, hashes of its config and data, and why it failed.
EXPERIMENT, CONFIG, DATA, ERROR = (f"daframe.{name}" for name in ("experiment", "config", "data", "error"))
#: Followed by a kind, the tag for the version of that part's plugin.
PLUGIN = "daframe.plugin."


class Store:
    """Opened by `daframe.tracking.open_store`.

    Attributes
    ----------
    root
        The output folder.
    path
        The SQLite file, or None on a server.
    """

    def __init__(self, root: Path, uri: str | None) -> None:
        self.root = root
        self.path: Path | None = None if uri else root / folders.DATABASE
        if uri and uri.startswith("sqlite:///"):
            self.path = Path(unquote(uri.removeprefix("sqlite:///"))).resolve()
        self.uri = database.uri_of(self.path) if self.path else str(uri)
        try:
            with self.lock("store"):
                if self.path:
                    database.prepare(self.path)
                self.client = MlflowClient(self.uri)
                self.disconnect()
                self.client.search_experiments(max_results=1)
        except (MlflowException, OSError, sqlite3.Error) as error:
            origin = "MLFLOW_TRACKING_URI" if uri else "output_dir"
            reason = _without_password(str(error))[:400]
            raise DaframeError(f"The store {self} (from {origin}) can't be opened: {reason}") from error

    def __str__(self) -> str:
        return str(self.path) if self.path else _without_password(self.uri)

    def lock(self, name: str) -> AbstractContextManager[object]:
        """Excludes the other processes that use an embedded store. The system frees it when its holder dies."""
        return FileLock(self.path.parent / ".locks" / name) if self.path else nullcontext()

    def disconnect(self) -> None:
        """Close the connections that MLflow keeps for the life of the process; it opens others when it needs them.

        The last to close moves the write-ahead log into the file. And one left open would go on writing to a store
        that has since been moved or deleted.
        """
        if self.path:
            self.client._tracking_client.store.engine.dispose()

    def experiment(self, name: str) -> str:
        """The id of the experiment, which is created if need be."""
        with self.lock("store"):
            found = self.client.get_experiment_by_name(name)
            if found and found.lifecycle_stage == LifecycleStage.ACTIVE:
                return found.experiment_id
            if found:
                # A deleted experiment keeps its name reserved, and only an active one can be renamed.
                self.client.restore_experiment(found.experiment_id)
                self.client.rename_experiment(found.experiment_id, f"{name} (deleted {found.experiment_id})")
                self.client.delete_experiment(found.experiment_id)
            place = (self.root / folders.slug(name)).as_uri() if self.path else None
            # The kind makes the UI open on the table of runs, and not on traces of language models.
            kind = {"mlflow.experimentKind": "custom_model_development"}
            try:
                return self.client.create_experiment(name, place, kind)
            except MlflowException as error:
                if error.error_code != "RESOURCE_ALREADY_EXISTS":
                    raise DaframeError(f"name={name!r} can't be an MLflow experiment: {error.message}") from error
        return self.experiment(name)  # Another client of the server was first.

    def search(self, experiments: list[str], status: str | None = None, **tags: str) -> Iterator[Run]:
        """The runs, newest first, with these values of daframe's own tags, which hold no text of the user's."""
        terms = [f"tags.`daframe.{key}` = '{value}'" for key, value in tags.items()]
        query = " and ".join([*terms, *([f"status = '{status}'"] if status else [])])
        token = None
        while True:
            page = self.client.search_runs(experiments, query, page_token=token)
            yield from page
            if not (token := page.token):
                return

    def reap(self) -> None:
        """Mark as KILLED the RUNNING runs whose process is gone."""
        with self.lock("store"):
            experiments = [found.experiment_id for found in self.client.search_experiments()]
            for run in list(self.search(experiments, "RUNNING", format=str(folders.FORMAT_VERSION))):
                # The search is older than the look at the process, which may have ended well in between.
                if liveness.is_dead(run.data.tags) and self.client.get_run(run.info.run_id).info.status == "RUNNING":
                    folders.unseal(self.folder(run))
                    self.client.set_terminated(run.info.run_id, "KILLED")

    def folder(self, run: Run) -> Path:
        """Where the run's folder is, or would be, on this disk."""
        return self.root / folders.location(run.data.tags[EXPERIMENT], run.info.run_id, run.info.start_time)

    def fetch(self, run: Run) -> Path:
        """The folder of a finished run, downloaded if it isn't on this disk."""
        folder = self.folder(run)
        elsewhere = not folders.is_sealed(folder) and run.info.artifact_uri != folder.as_uri()
        if elsewhere and self.client.list_artifacts(run.info.run_id):
            folder.mkdir(parents=True, exist_ok=True)
            self.client.download_artifacts(run.info.run_id, "", str(folder))
        return folder

    def finished_run(self, run_id: str) -> Run:
        try:
            run = self.client.get_run(run_id)
        except MlflowException as error:
            raise DaframeError(f"The store {self} has no run {run_id}.") from error
        if run.info.status != "FINISHED" or CONFIG not in run.data.tags:
            raise DaframeError(f"Run {run_id} is not a finished experiment of daframe's, so it has no results.")
        return run

    def results(self, name: str) -> list[Result]:
        found = self.client.get_experiment_by_name(name)
        if not found or found.lifecycle_stage != LifecycleStage.ACTIVE:
            raise unknown("experiment", name, (e.name for e in self.client.search_experiments() if e.name != "Default"))
        newest: dict[tuple[str, str], Result] = {}
        versions: dict[tuple[str, str], str] = {}
        for run in self.search([found.experiment_id], "FINISHED"):
            key = run.data.tags.get(CONFIG, ""), run.data.tags.get(DATA, "")
            if all(key) and key not in newest and folders.is_sealed(folder := self.fetch(run)):
                newest[key] = folders.read_result(folder)
                _mark_earlier_code(newest[key], run.data.tags, versions)
        return list(reversed(newest.values()))


def _mark_earlier_code(result: Result, tags: dict[str, str], newest: dict[tuple[str, str], str]) -> None:
    """Give a part whose plugin was edited since a setting `code`, so that no table averages two versions of it."""
    for tag, value in tags.items():
        if tag.startswith(PLUGIN):
            kind, (names, _, version) = tag.removeprefix(PLUGIN), value.rpartition("@")
            if newest.setdefault((kind, names), version) != version:
                result.config[kind]["code"] = f"earlier-{version}"


def _without_password(text: str) -> str:
    return re.sub(r"://[^/@\s]*@", "://", text)
