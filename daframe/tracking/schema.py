"""Bringing an SQLite store to the schema of the installed MLflow, which opens no other."""

import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import mlflow

from daframe.files import replacing
from daframe.tracking import mlflow_internals
from daframe.tracking.database import connect, drop_triggers, uri_of
from daframe.tracking.errors import StoreError


def update(path: Path, embedded: bool) -> None:
    """Migrate an embedded store that is out of date, after a backup. The caller holds the store's lock."""
    with connect(path) as connection:
        (revision,) = connection.execute("SELECT max(version_num) FROM alembic_version").fetchone()
    known = [step.revision for step in mlflow_internals.migrations().walk_revisions()]  # The newest is first.
    if revision == known[0]:
        return
    if revision not in known:
        raise StoreError(
            f"The store {path} was written by a newer MLflow than the installed {mlflow.__version__}, and is left as "
            "it is. Run `pip install --upgrade mlflow`, or choose another output_dir."
        )
    if not embedded:
        raise StoreError(
            f"The store {path} (from MLFLOW_TRACKING_URI) is that of an older MLflow, which other programs may need. "
            f"Back it up, then run `mlflow db upgrade {uri_of(path)}`."
        )
    _migrate(path, path.with_name(f"{path.name}.{revision}.backup"))


def _migrate(path: Path, backup: Path) -> None:
    """MLflow's migrations are not transactions, so they run on a copy, which is then written back in one."""
    with connect(path) as store, TemporaryDirectory(dir=path.parent, prefix=".migration") as folder:
        changes = store.execute("PRAGMA data_version").fetchone()
        with replacing(backup) as draft:
            _copy(store, draft)
        migrated = Path(folder, path.name)
        _copy(store, migrated)
        # A migration may rebuild a table, which SQLite refuses while another table's trigger names it.
        with connect(migrated) as connection:
            drop_triggers(connection)
        # -P keeps a folder called mlflow in the working directory from being taken for the library.
        command = [sys.executable, "-P", "-m", "mlflow", "db", "upgrade", uri_of(migrated)]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
        if done.returncode:
            errors = [line for line in done.stderr.splitlines() if "Error" in line]
            reason = errors[-1] if errors else f"exit code {done.returncode}"
            raise StoreError(
                f"The store {path} can't be migrated to MLflow {mlflow.__version__}, and is left as it is: {reason}"
            )
        if store.execute("PRAGMA data_version").fetchone() != changes:
            raise StoreError(
                f"The store {path} needs migrating, but another program is writing to it. Stop that first."
            )
        with connect(migrated) as connection:
            connection.backup(store)


def _copy(store: sqlite3.Connection, path: Path) -> None:
    """A copy of the file alone would lack what is still in the write-ahead log."""
    with closing(sqlite3.connect(path)) as copy:
        store.backup(copy)
