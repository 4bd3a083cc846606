"""What `latest` asks of a store. A file is asked directly, as importing MLflow takes longer than a small prediction."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, Protocol

from daframe.tracking.errors import StoreError, reason_of


@dataclass(frozen=True)
class RunState:
    """`started` is in milliseconds."""

    id: str
    name: str
    status: str
    started: int
    tags: dict[str, str]


class States(Protocol):
    def stage(self, run_id: str) -> str | None:
        """`active`, `deleted`, or None for a run that the store doesn't have."""

    def unfinished(self, since: datetime) -> Iterator[RunState]:
        """The runs that were started since then, and are neither FINISHED nor deleted."""


@dataclass(frozen=True)
class FileStates:
    """The columns that it reads are the same in every version of MLflow's schema."""

    path: Path

    def stage(self, run_id: str) -> str | None:
        rows = self._query("SELECT lifecycle_stage FROM runs WHERE run_uuid = ?", run_id)
        return rows[0][0] if rows else None

    def unfinished(self, since: datetime) -> Iterator[RunState]:
        runs = self._query(
            "SELECT run_uuid, name, status, start_time FROM runs "
            "WHERE start_time > ? AND status != 'FINISHED' AND lifecycle_stage = 'active'",
            int(since.timestamp() * 1000),
        )
        for run_id, name, status, started in runs:
            tags = dict(self._query("SELECT key, value FROM tags WHERE run_uuid = ?", run_id))
            yield RunState(run_id, name, status, started, tags)

    def _query(self, sql: str, *values: object) -> list[Any]:
        try:
            # With `rw`, a missing file isn't created; with `ro`, the write-ahead log's files would be left behind.
            with closing(sqlite3.connect(f"{self.path.as_uri()}?mode=rw", timeout=60, uri=True)) as connection:
                return connection.execute(sql, values).fetchall()
        except sqlite3.Error as error:
            raise StoreError(f"The store {self.path} can't be read: {reason_of(error)}") from error
