"""How much a model relies on each column, measured without labels by shuffling it."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from daframe.arrays import Array, Matrix, Rows, sample_indices, stack
from daframe.methods.inputs import stack_raw, take_rows
from daframe.task import Layout, Prepared

#: The rows that are predicted in all, which the columns share.
TOTAL_ROWS = 6000
MAX_ROWS = 200
MIN_ROWS = 40
MAX_COLUMNS = TOTAL_ROWS // MIN_ROWS


def prepared_reliance(
    probabilities: Callable[[Prepared], Array], rows: Prepared, layout: Layout, native_layout: Layout, seed: int = 0
) -> pd.Series:
    """`raw_reliance` for prepared rows, by the user's columns.

    All prepared columns that came from one column are shuffled together, so no text or image is encoded again.
    """
    names = list(dict.fromkeys([*layout.origins, *native_layout.origins]))
    if len(names) > MAX_COLUMNS:
        return pd.Series(dtype=float)
    chosen, order = _draw(rows.shape[0], len(names), seed)
    rows = rows[chosen]

    def versions(X: Matrix, origins: list[str]) -> Matrix:
        owners = np.array(origins, dtype=object)
        return stack([X, *(_shuffled(X, owners == name, order) for name in names)])

    found = probabilities(
        Prepared(versions(rows.numbers, layout.origins), versions(rows.native, native_layout.origins))
    )
    return _movements(found, names)


def raw_reliance(probabilities: Callable[[Rows], Array], rows: Rows, seed: int = 0) -> pd.Series:
    """For each column, how far the probabilities move when it is shuffled among a sample of the rows.

    Parameters
    ----------
    probabilities
        A function from rows to their class probabilities, such as a model's `predict_proba`.
    rows
        A DataFrame, or a matrix, whose columns are named x1, x2 and so on.
    seed
        For the sample and the shuffle.

    Returns
    -------
    Series
        The mean total variation, from 0 to 1, by column. Empty past `MAX_COLUMNS`.
    """
    n_rows, width = rows.shape[:2]
    if width > MAX_COLUMNS or rows.ndim != 2:
        return pd.Series(dtype=float)
    chosen, order = _draw(n_rows, width, seed)
    rows = take_rows(rows, chosen)
    if not isinstance(rows, pd.DataFrame):
        shuffled = [_shuffled(rows, np.arange(width) == column, order) for column in range(width)]
        return _movements(probabilities(stack([rows, *shuffled])), [f"x{column + 1}" for column in range(width)])
    shuffled = [rows.copy() for _ in range(width)]
    for frame, name in zip(shuffled, rows.columns, strict=True):
        frame[name] = rows[name].array[order]
    return _movements(probabilities(stack_raw([rows, *shuffled])), list(rows.columns))


def _draw(n_rows: int, n_columns: int, seed: int) -> tuple[Array, Array]:
    """The sample's indices, and the order that shuffles it."""
    rng = np.random.default_rng(seed)
    chosen = sample_indices(n_rows, min(MAX_ROWS, TOTAL_ROWS // n_columns), rng)
    return chosen, rng.permutation(len(chosen))


def _shuffled(X: Matrix, columns: Array, order: Array) -> Matrix:
    """The rows with the masked columns taken from the rows in that order."""
    if sparse.issparse(X):
        return X @ sparse.diags((~columns).astype(float)) + X[order] @ sparse.diags(columns.astype(float))
    return np.where(columns, X[order], X)


def _movements(probabilities: Array, names: list[Any]) -> pd.Series:
    """From the probabilities of the sample as it is, followed by those with each column shuffled."""
    blocks = probabilities.reshape(len(names) + 1, -1, probabilities.shape[1])
    distances = np.abs(blocks[1:] - blocks[0]).sum(axis=2) / 2
    return pd.Series(distances.mean(axis=1), index=pd.Index(names, dtype=object))
