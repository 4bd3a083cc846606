"""Array types, and the few operations that must treat dense and sparse rows alike."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any, TypeAlias

import numpy as np
import psutil
from numpy.typing import NDArray
from scipy import sparse
from sklearn import config_context
from sklearn.metrics.pairwise import euclidean_distances

from daframe.errors import DaframeError

Array: TypeAlias = NDArray[Any]
#: Rows of numbers: a 2-d array or a CSR matrix.
Matrix: TypeAlias = Any
#: Rows as they were read or given: a table with named columns, a 2-d array or a CSR matrix.
Rows: TypeAlias = Any

CHUNK_CELLS = 2**21


def array_output() -> AbstractContextManager[None]:
    """A context in which scikit-learn's transformers give arrays, whatever the user's `set_config` says."""
    return config_context(transform_output="default")


def dense(X: Matrix) -> Array:
    return X.toarray() if sparse.issparse(X) else np.asarray(X)


def stack(parts: Sequence[Matrix]) -> Matrix:
    """The rows of all parts; sparse if any part is."""
    if any(map(sparse.issparse, parts)):
        return sparse.vstack([sparse.csr_matrix(part) for part in parts], format="csr")
    return np.concatenate(parts)


def sample_indices(n: int, limit: int, seed: int | np.random.Generator) -> Array:
    """At most `limit` of the indices below n, in order."""
    return np.arange(n) if n <= limit else np.sort(np.random.default_rng(seed).choice(n, limit, replace=False))


def sample_rows(X: Matrix, limit: int, seed: int | np.random.Generator) -> Matrix:
    """At most `limit` rows, in order."""
    return X if X.shape[0] <= limit else X[sample_indices(X.shape[0], limit, seed)]


def evenly_spaced(values: Any, limit: int) -> Any:
    """At most `limit` rows of a sequence, a table or an array, from all over it, as it may be sorted."""
    return values[:: 1 + len(values) // limit]


def rows_digest(X: Matrix) -> str:
    """A hash that tells one set of rows from another, from the sums of a sample of them."""
    sums = np.asarray(sample_rows(X, 1000, 0).sum(axis=1), dtype=np.float32)
    return hashlib.sha256(repr(X.shape).encode() + sums.tobytes()).hexdigest()


def distinct_rows(X: Matrix) -> tuple[Array, Array]:
    """The first index of each distinct row, and each row's position among those.

    The distinct rows come in an order that doesn't depend on that of the rows.
    """
    if sparse.issparse(X):
        X = X.tocsr(copy=True)
        X.sum_duplicates()
        X.eliminate_zeros()
        spans = zip(X.indptr[:-1], X.indptr[1:], strict=True)
        keys = np.array([X.indices[a:b].tobytes() + X.data[a:b].tobytes() for a, b in spans], dtype=object)
    else:
        rows = np.ascontiguousarray(X + 0.0)  # Adding zero gives −0 the bytes of 0.
        keys = rows.view(np.dtype((np.void, rows.shape[1] * rows.itemsize))).ravel()
    return np.unique(keys, return_index=True, return_inverse=True)[1:]


def canonical_rows(X: Matrix) -> tuple[Array, Array]:
    """`distinct_rows` in an order that constant columns and the order of the columns don't change either.

    A random draw from them is therefore the same. The exception is columns that have the same range and the same sum.
    """
    first, group = distinct_rows(X)
    rows = X[first]
    low, high = column_limits(rows)
    widest_first = np.lexsort((np.asarray(rows.sum(axis=0)).ravel(), low - high))
    varying = widest_first[(high > low)[widest_first]]
    if not varying.size:
        return first, group
    order, position = distinct_rows(rows[:, varying])
    return first[order], position[group]


def column_limits(X: Matrix) -> tuple[Array, Array]:
    """The least and the greatest value of each column."""
    return dense(X.min(axis=0)).ravel(), dense(X.max(axis=0)).ravel()


def varying_columns(*parts: Matrix | None) -> Array:
    """A mask of the columns that have more than one value over the parts that are there; of all, if none has."""
    lows, highs = zip(*(column_limits(part) for part in parts if part is not None), strict=True)
    varying = np.max(highs, axis=0) > np.min(lows, axis=0)
    return varying if varying.any() else np.ones_like(varying)


def squared_distances(X: Matrix, Y: Matrix) -> Array:
    """Between each row of X and each row of Y. scikit-learn's checks of its input take longer than a small solve."""
    if sparse.issparse(X) or sparse.issparse(Y):
        return euclidean_distances(X, Y, squared=True)
    # Expanding the square loses all digits on rows far from the origin.
    centre = Y.mean(axis=0, dtype=np.float64)
    X, Y = X - centre, Y - centre
    values = X @ (-2 * Y.T)
    values += np.einsum("ij,ij->i", X, X)[:, None]
    values += np.einsum("ij,ij->i", Y, Y)
    return np.maximum(values, 0, out=values)


def smallest(values: Array, k: int) -> Array:
    """The columns of each row's k smallest values, in no order.

    They lie in the k groups of columns that have the smallest minima, and minima are far quicker to find than ranks.
    """
    n_rows, width = values.shape
    size = int(np.sqrt(width / k))
    n_groups = width // size
    grouped = size * n_groups
    minima = values[:, :grouped].reshape(n_rows, size, n_groups).min(axis=1)
    best_groups = np.argpartition(minima, k - 1, axis=1)[:, :k]
    members = (best_groups[:, :, None] + np.arange(0, grouped, n_groups)).reshape(n_rows, k * size)
    candidates = np.hstack([members, np.tile(np.arange(grouped, width), (n_rows, 1))])
    best = np.argpartition(np.take_along_axis(values, candidates, axis=1), k - 1, axis=1)[:, :k]
    return np.take_along_axis(candidates, best, axis=1)


def chunks(n_rows: int, width: int) -> Iterator[slice]:
    """Slices of rows small enough that a block of `width` columns takes 16 MiB."""
    step = max(1, CHUNK_CELLS // max(1, width))
    return (slice(start, start + step) for start in range(0, n_rows, step))


def require_memory(cells: float, what: str, advice: str) -> None:
    """Refuse at once work that needs more 8-byte numbers than the machine has room for."""
    if cells > CHUNK_CELLS * 8 and 8 * cells > (available := psutil.virtual_memory().available):
        raise DaframeError(
            f"{what} needs about {8 * cells / 2**30:.1f} GiB, and {available / 2**30:.1f} GiB is free. {advice}"
        )
