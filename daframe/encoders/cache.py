"""Encoded rows on disk, by the content that they were made from, so that nothing is encoded twice."""

import hashlib
import logging
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass

import numpy as np
from filelock import FileLock

from daframe.arrays import Array
from daframe.cache import cache_folder
from daframe.encoders.base import Values
from daframe.progress import track

#: How many images make one step.
STEP_IMAGES = 64

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Encoding:
    """A costly function from values to rows.

    Attributes
    ----------
    identity
        Everything that the rows depend on, but for the values themselves.
    width, dtype
        Those of the rows. The width is needed only where no value can be read.
    digest
        A hash of a value's content, or None for a value that can't be read.
    compute
        The rows of some values, with NaN for those that turn out to be damaged.
    cost
        A value's share of one step. A step bounds the memory, and the work that an interruption loses.
    """

    identity: str
    width: int
    dtype: type
    digest: Callable[[str | None], bytes | None]
    compute: Callable[[Values], Array]
    cost: Callable[[str | None], float]


def encode_once(values: Values, encoding: Encoding, what: str) -> Array:
    """The rows of the values, from the cache where it has them, and NaN for those that can't be read."""
    digests = [encoding.digest(value) for value in values]
    value_of = {digest: value for digest, value in zip(digests, values, strict=True) if digest is not None}
    cache = _Cache(encoding)
    found = cache.read(list(value_of))
    steps = _steps({digest: encoding.cost(value) for digest, value in value_of.items() if digest not in found})
    for wanted in track(steps, what, sum(map(len, steps)), size=len) if len(steps) > 1 else steps:
        with cache.locked():
            # Another job of a sweep may have stored them while this one waited.
            found |= cache.read(wanted)
            if wanted := [digest for digest in wanted if digest not in found]:
                computed: Array = encoding.compute([value_of[digest] for digest in wanted]).astype(encoding.dtype)
                new = {digest: row for digest, row in zip(wanted, computed, strict=True) if np.isfinite(row).all()}
                cache.write(new)
                found |= new
    width = next(map(len, found.values()), encoding.width)
    rows: Array = np.full((len(values), width), np.nan, encoding.dtype)
    for index, digest in enumerate(digests):
        if digest in found:
            rows[index] = found[digest]
    return rows


def _steps(costs: dict[bytes, float]) -> list[list[bytes]]:
    """Steps of equal cost, which make the time left easy to tell. Values of like cost go together, and batch well."""
    steps: list[list[bytes]] = []
    filled = 1.0
    for digest in sorted(costs, key=costs.__getitem__):
        if filled >= 1:
            steps.append([])
            filled = 0.0
        steps[-1].append(digest)
        filled += costs[digest]
    return steps


class _Cache:
    """One SQLite file for one encoding. If it can't be used, as on a read-only disk, the work goes on without it."""

    def __init__(self, encoding: Encoding) -> None:
        self.dtype = encoding.dtype
        self.path = cache_folder() / "encoded" / f"{hashlib.sha256(encoding.identity.encode()).hexdigest()[:32]}.sqlite"
        self.usable = True

    def locked(self) -> ExitStack:
        held = ExitStack()
        if self.usable:
            try:
                held.enter_context(FileLock(self.path.with_suffix(".lock")))
            except OSError as error:
                self._give_up(error)
        return held

    def read(self, digests: Sequence[bytes]) -> dict[bytes, Array]:
        rows = self._execute("SELECT digest, row FROM rows WHERE digest = ?", [(digest,) for digest in digests])
        return {digest: np.frombuffer(row, self.dtype) for digest, row in rows}

    def write(self, rows: dict[bytes, Array]) -> None:
        self._execute("INSERT OR REPLACE INTO rows VALUES (?, ?)", [(key, row.tobytes()) for key, row in rows.items()])

    def _execute(self, statement: str, parameters: Sequence[tuple[bytes, ...]]) -> list[tuple[bytes, bytes]]:
        if not self.usable:
            return []
        try:
            # Embeddings give away much of the texts and images behind them.
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with closing(sqlite3.connect(self.path, timeout=60)) as database, database:
                database.execute("CREATE TABLE IF NOT EXISTS rows (digest BLOB PRIMARY KEY, row BLOB)")
                return [row for each in parameters for row in database.execute(statement, each)]
        except (OSError, sqlite3.Error) as error:
            self._give_up(error)
            return []

    def _give_up(self, error: Exception) -> None:
        self.usable = False
        log.warning("Encoding without the cache %s, which can't be used: %s", self.path, error)
