"""An MLflow store, embedded or on a server, and the output folder that goes with it."""

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import unquote

from filelock import FileLock
from mlflow.entities import Experiment, LifecycleStage, Run

from daframe.errors import DaframeError, unknown
from daframe.experiment.result import Result
from daframe.tracking import database, folders, liveness, mlflow_internals, schema
from daframe.tracking.client import Client, store_errors
from daframe.tracking.errors import StoreError, without_password

#: Tags of a run: the experiment whose folder holds it, hashes of its config and data, and why it failed.
EXPERIMENT, CONFIG, DATA, ERROR = (f"daframe.{name}" for name in ("experiment", "config", "data", "error"))
#: Followed by a kind, the tag for the version of that part's plugin.
PLUGIN = "daframe.plugin."
#: The tag for when a sweep last took the run in place of running its job, in milliseconds.
REUSED = "daframe.reused"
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
        self.path: Path | None = None if uri else root / folders.DATABASE
        if uri and uri.startswith("sqlite:///"):
            self.path = Path(unquote(uri.removeprefix("sqlite:///"))).resolve()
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
        experiments = [found.experiment_id for found in self.experiments()]
        runs = (run for some in _batches(experiments) for run in self.client.search_runs(some, max_results=1))
        return max(runs, key=lambda run: run.info.start_time, default=None)

    def failures(self, since: datetime) -> Iterator[tuple[datetime, str]]:
        """When and why each job failed that was started from this output folder since then."""
        experiments = [found.experiment_id for found in self.experiments()]
        for run in self.search(experiments, started_after=since):
            tags, status = run.data.tags, run.info.status
            ended_badly = status in ("FAILED", "KILLED") or (status == "RUNNING" and liveness.is_dead(tags))
            if CONFIG in tags and ended_badly and self.folder(run).is_dir() and not folders.is_sealed(self.folder(run)):
                started = datetime.fromtimestamp(run.info.start_time / 1000, UTC)
                yield started, f"{run.info.run_name}: {tags.get(ERROR) or 'it was interrupted.'}"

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

    def results(self, name: str) -> list[Result]:
        found = self.client.get_experiment_by_name(name)
        if not found or found.lifecycle_stage != LifecycleStage.ACTIVE:
            raise unknown("experiment", name, (each.name for each in self.experiments() if each.name != "Default"))
        newest: dict[tuple[str, str], Result] = {}
        versions: dict[tuple[str, str], str] = {}
        for run in sorted(self.search([found.experiment_id], "FINISHED"), key=_last_used, reverse=True):
            key = run.data.tags.get(CONFIG, ""), run.data.tags.get(DATA, "")
            if all(key) and key not in newest and folders.is_sealed(folder := self.fetch(run)):
                newest[key] = folders.read_result(folder)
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


def _mark_earlier_code(result: Result, tags: dict[str, str], newest: dict[tuple[str, str], str]) -> None:
    """Note the parts whose plugin was edited since, so that no table averages two versions of one."""
    for tag, value in tags.items():
        if tag.startswith(PLUGIN):
            kind, (names, _, version) = tag.removeprefix(PLUGIN), value.rpartition("@")
            if newest.setdefault((kind, names), version) != version:
                result.earlier_code[kind] = version
