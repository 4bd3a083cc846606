"""An MLflow store, embedded or on a server, and the output folder that goes with it."""

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from datetime import datetime
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from filelock import FileLock
from mlflow.entities import Experiment, LifecycleStage, Run

from daframe.errors import DaframeError, unknown
from daframe.tracking import database, folders, mlflow_internals, schema
from daframe.tracking.client import Client, store_errors
from daframe.tracking.errors import StoreError, without_password
from daframe.tracking.states import RunState
from daframe.tracking.tags import CONFIG, DATA, EXPERIMENT, PLUGIN, REUSED

if TYPE_CHECKING:
    from daframe.experiment.result import Result

#: Each id in a query is one of its variables, whose number a database limits.
EXPERIMENTS_A_QUERY = 500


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
        self.path = folders.database_of(root, uri)
        self.uri = database.uri_of(self.path) if self.path else str(uri)
        origin = "MLFLOW_TRACKING_URI" if uri else "output_dir"
        with store_errors(f"The store {self} (from {origin}) can't be opened"), self.lock("store"):
            if self.path:
                embedded = self.path == root / folders.DATABASE
                if not self.path.exists():
                    database.create(self.path)
                database.check_format(self.path)
                schema.update(self.path, embedded)
                database.prepare(self.path, embedded)
            self.client = Client(self.uri, str(self))
            self.disconnect()
            self.client.mlflow.search_experiments(max_results=1)

    def __str__(self) -> str:
        return str(self.path) if self.path else without_password(self.uri)

    def lock(self, name: str) -> AbstractContextManager[object]:
        """Excludes the other processes that use an embedded store. The system frees it when its holder dies."""
        return FileLock(self.path.parent / ".locks" / name) if self.path else nullcontext()

    def disconnect(self) -> None:
        """Close the connections that MLflow keeps for the life of the process; it opens others when it needs them.

        The last to close moves the write-ahead log into the file. And one left open would go on writing to a store
        that has since been moved or deleted.
        """
        if self.path:
            mlflow_internals.disconnect(self.client.mlflow)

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
            except StoreError as error:
                if error.code == "INVALID_PARAMETER_VALUE":
                    raise DaframeError(f"name={name!r} can't be an MLflow experiment. {error}") from error
                if error.code != "RESOURCE_ALREADY_EXISTS":
                    raise
        return self.experiment(name)  # Another client of the server was first.

    def experiments(self) -> list[Experiment]:
        return list(_every_page(self.client.search_experiments))

    def search(
        self, experiments: list[str], status: str | None = None, started_after: datetime | None = None, **tags: str
    ) -> Iterator[Run]:
        """The runs with these values of daframe's own tags, which hold no text of the user's.

        Of each experiment, the newest comes first.
        """
        terms = [f"tags.`daframe.{key}` = '{value}'" for key, value in tags.items()]
        if status:
            terms.append(f"status = '{status}'")
        if started_after:
            terms.append(f"start_time > {int(started_after.timestamp() * 1000)}")
        for some in _batches(experiments):
            yield from _every_page(partial(self.client.search_runs, some, " and ".join(terms)))

    def newest_run(self) -> Run | None:
        """Of daframe's own."""
        experiments = [found.experiment_id for found in self.experiments()]
        ours = f"tags.`{EXPERIMENT}` LIKE '%'"
        runs = (run for some in _batches(experiments) for run in self.client.search_runs(some, ours, max_results=1))
        return max(runs, key=lambda run: run.info.start_time, default=None)

    def stage(self, run_id: str) -> str | None:
        """As `States.stage`."""
        try:
            return self.client.get_run(run_id).info.lifecycle_stage
        except StoreError as error:
            if error.code != "RESOURCE_DOES_NOT_EXIST":
                raise
        return None

    def unfinished(self, since: datetime) -> Iterator[RunState]:
        """As `States.unfinished`."""
        for run in self.search([found.experiment_id for found in self.experiments()], started_after=since):
            if run.info.status != "FINISHED":
                yield RunState(run.info.run_id, run.info.run_name, run.info.status, run.info.start_time, run.data.tags)

    def folder(self, run: Run) -> Path:
        """Where the run's folder is, or would be, on this disk."""
        return self.root / folders.location(run.data.tags[EXPERIMENT], run.info.run_id, run.info.start_time)

    def keep_artifacts_in(self, folder: Path, run_id: str) -> None:
        """A server has its own place for them."""
        if self.path:
            with store_errors(f"The store {self} failed"):
                database.set_artifact_folder(self.path, run_id, folder)

    def fetch(self, run: Run) -> Path:
        """The folder of a finished run, downloaded if it isn't on this disk."""
        folder = self.folder(run)
        elsewhere = not folders.is_whole(folder) and run.info.artifact_uri != folder.as_uri()
        if elsewhere and self.client.list_artifacts(run.info.run_id):
            self.root.mkdir(parents=True, exist_ok=True)
            # MLflow keeps the files that arrived before a failure, which would pass for the whole run.
            with TemporaryDirectory(dir=self.root, prefix=".download") as download:
                self.client.download_artifacts(run.info.run_id, "", download)
                folders.move_download(Path(download), folder)
        return folder

    def mark_reused(self, run: Run) -> None:
        """Make a finished run as recent as if it had just run again, for `latest` and for reports."""
        self.client.set_tag(run.info.run_id, REUSED, str(int(time.time() * 1000)))
        folders.mark_reused(self.folder(run))

    def full_id(self, start: str) -> str:
        """The id of the one job that has finished and whose id starts with these hexadecimal digits."""
        experiments = [found.experiment_id for found in self.experiments()]
        query = f"attributes.run_id LIKE '{start}%' and status = 'FINISHED' and tags.`{CONFIG}` LIKE '%'"
        found = [run.info.run_id for some in _batches(experiments) for run in self.client.search_runs(some, query)]
        if len(found) > 1:
            raise DaframeError(f"Several run ids start with {start}: {', '.join(found)}.")
        if not found:
            raise DaframeError(f"The store {self} has no finished run whose id starts with {start}.")
        return found[0]

    def finished_run(self, run_id: str) -> Run:
        try:
            run = self.client.get_run(run_id)
        except StoreError as error:
            if error.code not in ("RESOURCE_DOES_NOT_EXIST", "INVALID_PARAMETER_VALUE"):
                raise
            raise DaframeError(f"The store {self} has no run {run_id}.") from error
        if run.info.status != "FINISHED" or CONFIG not in run.data.tags:
            raise DaframeError(f"Run {run_id} is not a finished experiment of daframe's, so it has no results.")
        return run

    def existing_experiment(self, name: str) -> str:
        found = self.client.get_experiment_by_name(name)
        if not found or found.lifecycle_stage != LifecycleStage.ACTIVE:
            raise unknown("experiment", name, (each.name for each in self.experiments() if each.name != "Default"))
        return found.experiment_id

    def experiment_of(self, folder: Path) -> str:
        """The name that the experiment of the run in this folder has today."""
        manifest = folders.manifest(folder)
        if self.stage(manifest["run_id"]) is None:  # It was recorded in another store.
            return manifest["experiment"]
        return self.client.get_experiment(self.client.get_run(manifest["run_id"]).info.experiment_id).name

    def results(self, name: str) -> "list[Result]":
        newest: dict[tuple[str, str], Result] = {}
        versions: dict[tuple[str, str], str] = {}
        for run in sorted(self.search([self.existing_experiment(name)], "FINISHED"), key=_last_used, reverse=True):
            key = run.data.tags.get(CONFIG, ""), run.data.tags.get(DATA, "")
            if all(key) and key not in newest and folders.is_sealed(folder := self.fetch(run)):
                newest[key] = folders.read_result(folder)
                newest[key].config["name"] = name  # The experiment may have been renamed since.
                _mark_earlier_code(newest[key], run.data.tags, versions)
        return list(reversed(newest.values()))


def _every_page(search: Callable[..., Any]) -> Iterator[Any]:
    """MLflow answers a search with at most 1,000 items at a time."""
    page = search()
    yield from page
    while page.token:
        page = search(page_token=page.token)
        yield from page


def _batches(experiments: list[str]) -> list[list[str]]:
    starts = range(0, len(experiments), EXPERIMENTS_A_QUERY)
    return [experiments[start : start + EXPERIMENTS_A_QUERY] for start in starts]


def _last_used(run: Run) -> int:
    return int(run.data.tags.get(REUSED, run.info.start_time))


def _mark_earlier_code(result: "Result", tags: dict[str, str], newest: dict[tuple[str, str], str]) -> None:
    """Note the parts whose plugin was edited since, so that no table averages two versions of one."""
    for tag, value in tags.items():
        if tag.startswith(PLUGIN):
            kind, (names, _, version) = tag.removeprefix(PLUGIN), value.rpartition("@")
            if newest.setdefault((kind, names), version) != version:
                result.earlier_code[kind] = version
