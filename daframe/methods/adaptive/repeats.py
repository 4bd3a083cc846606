"""Repeated and nearly repeated source rows.

A row that is scored after learning from its copy makes any classifier that memorises look perfect. So copies become
one row, which keeps their relative weight but counts as one observation. Rows that are equal by chance, as in a table
of a few categories, are separate observations and stay so.
"""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree
from sklearn.metrics import pairwise_distances_argmin_min

from daframe.arrays import (
    Array,
    Matrix,
    chunks,
    dense,
    distinct_rows,
    sample_indices,
    sample_rows,
    smallest,
    squared_distances,
)
from daframe.samples import LabelledRows

#: Copies have the same label. They disagree at most this part as often as other rows do.
DISAGREEMENT = 0.15
#: Equal rows are put down to chance if independent columns would give this many to a row.
CHANCE_COPIES = 0.01
ROWS_FOR_CHANCE, MAX_DISCRETE_COLUMNS = 2000, 200
#: Weights are spelt out as at most this many rows, or as many as were given.
MAX_SPELT_OUT = 100_000

#: Near copies are sought around this many rows, among this many neighbours of each.
PROBES, NEIGHBOURS = 150, 32
#: In the order of their keys, near copies are close. So a large source is searched only in a run of this part of it.
RUN_ROWS, RUN_SHARE = 5000, 0.05
#: A row has near copies if the next neighbour is this many times as far. At least this share of the rows must.
JUMP, LEAST_SHARE = 3.0, 0.15
SEARCH_COLUMNS = 10


def without_copies(rows: LabelledRows, X: Matrix, columns: Array, keys: Array) -> LabelledRows:
    """The rows in the order of their `keys`, with copies merged. `rows.X` holds indices into X and the keys.

    Whole weights are read as repetitions, and other weights as relative.
    """
    fractional = (rows.counts % 1).any()
    rows = LabelledRows(rows.X, rows.y, rows.counts / (rows.counts.mean() if fractional else rows.counts.min()))
    rows = rows.take(np.argsort(keys[rows.X], kind="stable"))
    groups, ordered = np.arange(len(rows.y)), keys[rows.X]
    tied = np.diff(ordered) <= 1e-12 * np.abs(ordered).max()
    if not tied.any() and not np.ptp(rows.counts):
        return rows
    suspects = np.flatnonzero(np.append(tied, False) | np.append(False, tied))
    if len(suspects):
        first, group = distinct_rows(X[rows.X[suspects]][:, columns])
        groups[suspects] = suspects[first][group]
    merged, groups = _merged(rows, groups)
    if not _equal_by_chance(X[sample_rows(merged.X, ROWS_FOR_CHANCE, 0)][:, columns], len(merged.y)):
        if not fractional:
            repetitions = np.gcd.reduce(np.round(merged.counts).astype(np.int64))
            merged = LabelledRows(merged.X, merged.y, merged.counts / repetitions)
        if _copies_agree(merged, groups):
            return _once_each(merged)
    unit = max(1, merged.size / max(len(rows.y), MAX_SPELT_OUT))
    copies = np.maximum(1, np.round(merged.counts / unit)).astype(np.intp)
    return LabelledRows(merged.X, merged.y, merged.counts / copies).take(np.repeat(np.arange(len(copies)), copies))


def without_near_copies(rows: LabelledRows, X: Array, X_target: Array, seed: int) -> LabelledRows:
    """The rows with near copies merged. X has their embedded values; the result holds indices into it."""
    rows = LabelledRows(np.arange(len(rows.y)), rows.y, rows.counts)
    radius = _radius_of_copies(X, rows.y, X_target, seed)
    return rows if radius is None else _once_each(_merged(rows, _groups_within(X, radius, seed))[0])


def _merged(rows: LabelledRows, groups: Array) -> tuple[LabelledRows, Array]:
    """One row for each group and class, and its group."""
    _, first, inverse = np.unique(groups * rows.n_classes + rows.y, return_index=True, return_inverse=True)
    return LabelledRows(rows.X[first], rows.y[first], np.bincount(inverse, rows.counts)), groups[first]


def _once_each(rows: LabelledRows) -> LabelledRows:
    return LabelledRows(rows.X, rows.y, rows.counts / rows.counts.mean())


def _equal_by_chance(sample: Matrix, n_rows: int) -> bool:
    if sample.shape[1] > MAX_DISCRETE_COLUMNS:
        return False
    counts = [np.unique(column, return_counts=True)[1] for column in dense(sample).T]
    pairs = sample.shape[0] * (sample.shape[0] - 1)  # There are two classes, and so two rows.
    return bool(n_rows * np.prod([each @ (each - 1) / pairs for each in counts]) > CHANCE_COPIES)


def _copies_agree(rows: LabelledRows, groups: Array) -> bool:
    """Compares the labels' variance within the groups of equal rows with their whole variance."""
    groups = np.unique(groups, return_inverse=True)[1]
    sizes = np.bincount(groups, rows.counts)
    within = np.sum(sizes - np.bincount(groups, rows.counts**2) / sizes)
    return bool(within <= 1e-9 + DISAGREEMENT * (1 - rows.shares @ rows.shares) * np.maximum(sizes - 1, 0).sum())


def _radius_of_copies(X: Array, y: Array, X_target: Array, seed: int) -> float | None:
    """The distance within which rows are copies, if there are any.

    Many rows must have neighbours that are far nearer than the next, and that share their label where the next don't.
    New rows, of the target or made up from the columns' values, must have no such neighbours.
    """
    if len(y) <= 2 * NEIGHBOURS:
        return None
    rng, length = np.random.default_rng(seed), min(len(y), max(RUN_ROWS, int(RUN_SHARE * len(y))))
    run = slice((len(y) - length) // 2, (len(y) + length) // 2)
    probes, y = sample_indices(length, PROBES, rng), y[run]
    distances, neighbours = (found[:, 1:] for found in _nearest(X[run][probes], X[run], NEIGHBOURS + 1))
    ratios = distances[:, 1:] / (distances[:, :-1] + 1e-6)
    jumping = np.flatnonzero(ratios.max(axis=1) > JUMP)
    if len(jumping) < LEAST_SHARE * len(probes):
        return None
    last = ratios[jumping].argmax(axis=1)
    inner, outer = (np.sum(y[neighbours[jumping, place]] != y[probes[jumping]]) for place in (last, last + 1))
    if inner + 1 > DISAGREEMENT * (outer + 1):
        return None
    radius = min(2 * np.quantile(distances[jumping, last], 0.75), np.median(distances[jumping, last + 1]) / 2) + 1e-6
    for new in (rng.permuted(sample_rows(X, PROBES, rng), axis=0), sample_rows(X_target, PROBES, rng)):
        if len(new) and np.mean(pairwise_distances_argmin_min(new, X)[1] < radius) > LEAST_SHARE / 2:
            return None
    return float(radius)


def _nearest(rows: Array, X: Array, k: int) -> tuple[Array, Array]:
    """The distances to each row's k nearest rows of X, rising, and their indices."""
    indices = smallest(squared_distances(rows, X), k)
    distances = np.linalg.norm(X[indices] - rows[:, None], axis=2)
    order = np.argsort(distances, axis=1)
    return np.take_along_axis(distances, order, axis=1), np.take_along_axis(indices, order, axis=1)


def _groups_within(X: Array, radius: float, seed: int) -> Array:
    """A group's number for each row. A tree can't search many columns, so it finds candidates in a projection."""
    n, width = X.shape
    projected, reach = X, radius
    if width > SEARCH_COLUMNS:
        basis = np.linalg.qr(np.random.default_rng(seed).normal(size=(width, SEARCH_COLUMNS)))[0]
        projected, reach = X @ basis, radius * np.sqrt(SEARCH_COLUMNS / width)
    found = KDTree(projected).query(projected, NEIGHBOURS, distance_upper_bound=reach)[1]
    first, second = np.nonzero(found < n)[0], found[found < n]
    near = np.concatenate(
        [np.linalg.norm(X[first[part]] - X[second[part]], axis=1) <= radius for part in chunks(len(first), width)]
    )
    edges = sparse.csr_matrix((np.ones(near.sum(), dtype=bool), (first[near], second[near])), (n, n))
    return connected_components(edges)[1]
