"""The SQLite file of an embedded store: what MLflow's own client can't do safely, or at all."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import quote

import mlflow
import psutil
from filelock import FileLock

from daframe.cache import cache_folder
from daframe.tracking import mlflow_internals
from daframe.tracking.folders import FORMAT_VERSION, require_format

NETWORK_DISKS = ("nfs", "cifs", "smb", "lustre", "gpfs", "beegfs", "ceph", "afs", "panfs", "fuse.", "9p")
#: The columns in which MLflow keeps absolute paths.
PATH_COLUMNS = {
    "experiments": ("artifact_location",),
    "runs": ("artifact_uri",),
    "logged_models": ("artifact_location",),
    "model_versions": ("source", "storage_location"),
}
#: `mlflow gc` removes the folders of deleted runs and models by their absolute paths, which in a copy of the store are
#: the original's until daframe opens it. So deleting one, by any client, first points it at the folder beside the file.
_OWN_FOLDERS = """
CREATE TRIGGER IF NOT EXISTS {name} AFTER UPDATE OF lifecycle_stage ON {deleted}
BEGIN
    UPDATE {table} SET {column} = coalesce((
        SELECT 'file://' || replace(replace(replace(replace(folder, '%', '%25'), ' ', '%20'), '?', '%3F'), '#', '%23')
            || substr({column}, length('{root}/') + 1)
        FROM (
            -- Trimming every character but the slash takes the file's name off its path.
            SELECT rtrim(file, replace(file, '/', '')) AS folder FROM pragma_database_list WHERE name = 'main'
        )
        WHERE folder LIKE '/%'
    ), {column})
    WHERE {key} = NEW.{key} AND substr({column}, 1, length('{root}/')) = '{root}/';
END
"""
#: Each trigger's name, the table in which a row is deleted, the table of the folders, and the key that joins the two.
_TRIGGERS = (
    ("daframe_own_folders", "runs", "runs", "run_uuid"),
    ("daframe_own_models", "logged_models", "logged_models", "model_id"),
    ("daframe_own_experiments", "experiments", "logged_models", "experiment_id"),
)


def uri_of(path: Path) -> str:
    """Unquoted, a `?` or `%20` in the path would open another file."""
    return f"sqlite:///{quote(path.as_posix(), safe='/:')}"


@contextmanager
def connect(path: Path) -> Iterator[sqlite3.Connection]:
    """One transaction."""
    with closing(sqlite3.connect(path, timeout=60)) as connection, connection:
        yield connection


def check_format(path: Path) -> None:
    with connect(path) as connection:
        require_format(int(_facts(connection).get("daframe.format", 0)), path)


def prepare(path: Path, embedded: bool) -> None:
    """Choose the store's journal, and bring its paths up to date. The caller holds the store's lock."""
    with connect(path) as connection:
        # With a write-ahead log a long read blocks no writer, but the log needs memory shared by all who open it.
        connection.execute(f"PRAGMA journal_mode = {'DELETE' if on_network_disk(path) else 'WAL'}")
        old, new = _facts(connection).get("daframe.root"), path.parent.as_uri()
        if old != new:
            if old:
                _relocate(connection, old, new)
            connection.executemany(
                "INSERT OR REPLACE INTO experiment_tags (key, value, experiment_id) VALUES (?, ?, 0)",
                [("daframe.root", new), ("daframe.format", str(FORMAT_VERSION))],
            )
            drop_triggers(connection)
        # An SQLite that is built to trust no schema would refuse the trigger, and with it every deletion.
        if embedded and connection.execute("PRAGMA trusted_schema").fetchone() == (1,):
            for name, deleted, table, key in _TRIGGERS:
                names = {"name": name, "deleted": deleted, "table": table, "column": PATH_COLUMNS[table][0], "key": key}
                connection.execute(_OWN_FOLDERS.format(root=new, **names))  # A URI has no quotation marks.


def drop_triggers(connection: sqlite3.Connection) -> None:
    for name, *_ in _TRIGGERS:
        connection.execute(f"DROP TRIGGER IF EXISTS {name}")


def set_artifact_folder(path: Path, run_id: str, folder: Path) -> None:
    """Make a run's folder its place for artifacts, so that no file is stored twice."""
    with connect(path) as connection:
        connection.execute("UPDATE runs SET artifact_uri = ? WHERE run_uuid = ?", (folder.as_uri(), run_id))


def set_model_folder(path: Path, model_id: str, folder: Path) -> None:
    with connect(path) as connection:
        connection.execute(
            "UPDATE logged_models SET artifact_location = ? WHERE model_id = ?", (folder.as_uri(), model_id)
        )


def on_network_disk(path: Path) -> bool:
    mounts = [mount for mount in psutil.disk_partitions(all=True) if path.is_relative_to(mount.mountpoint)]
    return not mounts or max(mounts, key=lambda mount: len(mount.mountpoint)).fstype.startswith(NETWORK_DISKS)


def create(path: Path) -> None:
    """Copy the empty store, or else build one."""
    with _drafting(path) as draft:
        try:
            with connect(empty_store()) as empty, connect(draft) as copy:
                empty.backup(copy)
                now = int(time.time() * 1000)
                copy.execute(
                    "UPDATE experiments SET artifact_location = ?, creation_time = ?, last_update_time = ?",
                    ((path.parent / "0").as_uri(), now, now),
                )
        except (OSError, sqlite3.Error):  # The cache can't be written, or is damaged.
            draft.unlink(missing_ok=True)
            mlflow_internals.create_database(uri_of(draft), path.parent.as_uri())


def empty_store() -> Path:
    """A store without runs, in the cache. Building one takes MLflow through every migration that it ever had."""
    path = cache_folder() / "stores" / f"mlflow-{mlflow.__version__}.db"
    if not path.is_file():
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            if not path.is_file():
                with _drafting(path) as draft:
                    mlflow_internals.create_database(uri_of(draft), path.parent.as_uri())
    return path


@contextmanager
def _drafting(path: Path) -> Iterator[Path]:
    """Under another name first: a store whose creation was cut short can't be opened. The caller holds a lock."""
    draft = path.with_name(f".{path.name}.new")
    # A log left by a store that was deleted would be replayed into the new one.
    for stem in (draft, path):
        for suffix in ("", "-journal", "-wal", "-shm"):
            stem.with_name(stem.name + suffix).unlink(missing_ok=True)
    yield draft
    draft.replace(path)


def _facts(connection: sqlite3.Connection) -> dict[str, str]:
    """The default experiment, which MLflow never removes, carries our facts on the store as a whole."""
    return dict(connection.execute("SELECT key, value FROM experiment_tags WHERE experiment_id = 0"))


def _relocate(connection: sqlite3.Connection, old: str, new: str) -> None:
    for table, columns in PATH_COLUMNS.items():
        for column in columns:
            connection.execute(
                f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
                f"WHERE substr({column} || '/', 1, length(:old) + 1) = :old || '/'",
                {"old": old, "new": new},
            )
