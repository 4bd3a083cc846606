"""The SQLite file of an embedded store: what MLflow's own client can't do safely, or at all."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import quote

import psutil
from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

from daframe.tracking.folders import FORMAT_VERSION, require_format

NETWORK_DISKS = ("nfs", "cifs", "smb", "lustre", "gpfs", "beegfs", "ceph", "afs", "panfs", "fuse.", "9p")
#: The columns in which MLflow keeps absolute paths.
PATH_COLUMNS = {
    "experiments": ("artifact_location",),
    "runs": ("artifact_uri",),
    "logged_models": ("artifact_location",),
    "model_versions": ("source", "storage_location"),
}


def uri_of(path: Path) -> str:
    """Unquoted, a `?` or `%20` in the path would open another file."""
    return f"sqlite:///{quote(path.as_posix(), safe='/:')}"


@contextmanager
def connect(path: Path) -> Iterator[sqlite3.Connection]:
    """One transaction."""
    with closing(sqlite3.connect(path, timeout=60)) as connection, connection:
        yield connection


def prepare(path: Path) -> None:
    """Create the store if it isn't there, and bring its paths up to date. The caller holds the store's lock."""
    if not path.exists():
        _create(path)
    with connect(path) as connection:
        # With a write-ahead log a long read blocks no writer, but the log needs memory shared by all who open it.
        connection.execute(f"PRAGMA journal_mode = {'DELETE' if on_network_disk(path) else 'WAL'}")
        # The default experiment, which MLflow never removes, carries our facts on the store as a whole.
        facts = dict(connection.execute("SELECT key, value FROM experiment_tags WHERE experiment_id = 0"))
        require_format(int(facts.get("daframe.format", 0)), path)
        old, new = facts.get("daframe.root"), path.parent.as_uri()
        if old == new:
            return
        if old:
            _relocate(connection, old, new)
        connection.executemany(
            "INSERT OR REPLACE INTO experiment_tags (key, value, experiment_id) VALUES (?, ?, 0)",
            [("daframe.root", new), ("daframe.format", str(FORMAT_VERSION))],
        )


def set_artifact_folder(path: Path, run_id: str, folder: Path) -> None:
    """Make a run's folder its place for artifacts, so that no file is stored twice."""
    with connect(path) as connection:
        connection.execute("UPDATE runs SET artifact_uri = ? WHERE run_uuid = ?", (folder.as_uri(), run_id))


def on_network_disk(path: Path) -> bool:
    mounts = [mount for mount in psutil.disk_partitions(all=True) if path.is_relative_to(mount.mountpoint)]
    return not mounts or max(mounts, key=lambda mount: len(mount.mountpoint)).fstype.startswith(NETWORK_DISKS)


def _create(path: Path) -> None:
    """Under another name first: a store whose creation was cut short can't be opened."""
    draft = path.with_name(f".{path.name}.new")
    # A log left by a store that was deleted would be replayed into the new one.
    for stem in (draft, path):
        for suffix in ("", "-journal", "-wal", "-shm"):
            stem.with_name(stem.name + suffix).unlink(missing_ok=True)
    SqlAlchemyStore(uri_of(draft), path.parent.as_uri()).engine.dispose()
    draft.replace(path)


def _relocate(connection: sqlite3.Connection, old: str, new: str) -> None:
    for table, columns in PATH_COLUMNS.items():
        for column in columns:
            connection.execute(
                f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
                f"WHERE substr({column} || '/', 1, length(:old) + 1) = :old || '/'",
                {"old": old, "new": new},
            )
