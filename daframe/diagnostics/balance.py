"""The target's class shares, estimated from the values that were really measured."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from daframe.arrays import Array, sample_indices
from daframe.diagnostics.columns import MAX_ARRAY_COLUMNS, MAX_ROWS, kinds_of
from daframe.diagnostics.findings import placeholders
from daframe.quantifiers.means import match_means
from daframe.samples import DomainPair, LabelledRows

MAX_CATEGORIES = 10
MIN_PRESENT = 0.5


def measured_shares(
    source: pd.DataFrame, y: Array, target: pd.DataFrame, kinds: Mapping[Any, str] | None = None
) -> Array | None:
    """Estimate each class's share of the target.

    Filled gaps and placeholders pass for evidence: a column that the target lacks, filled with a typical source value,
    says that the target is like the source's commonest class. So this leaves out placeholders, and the columns that
    either domain mostly lacks, and each domain's mean comes from its own measured values.

    Parameters
    ----------
    source, target, kinds
        As for `compare_columns`.
    y
        The source's class indices, from 0.

    Returns
    -------
    array of shape (n_classes,) or None
        None if no column is usable.
    """
    rows = LabelledRows(np.arange(len(y)), y, np.ones(len(y))).at_most(MAX_ROWS, 0)
    source, target = source.iloc[rows.X], target.iloc[sample_indices(len(target), MAX_ROWS, 0)]
    pairs = [
        pair
        for name, kind in (kinds_of(source) if kinds is None else kinds).items()
        for pair in _as_numbers(source[name], target[name], kind)
        if min(column.notna().mean() for column in pair) > MIN_PRESENT and pair[0].nunique() > 1
    ][:MAX_ARRAY_COLUMNS]
    if not pairs:
        return None
    X, X_target = (np.column_stack([c.fillna(c.mean()) for c in side]) for side in zip(*pairs, strict=True))
    scale = X.std(axis=0)
    return match_means(DomainPair(LabelledRows(X / scale, rows.y, rows.counts), X_target / scale))


def _as_numbers(source: pd.Series, target: pd.Series, kind: str) -> list[list[pd.Series]]:
    """A number, or an indicator for each common category, as a pair of columns with NaN where nothing was measured."""
    if kind == "number":
        unmeasured = [np.inf, -np.inf, *(value for value, _, _ in placeholders(source, target))]
        return [[column.astype(float).mask(column.isin(unmeasured)) for column in (source, target)]]
    common = source.value_counts().index[:MAX_CATEGORIES] if kind == "category" else []
    return [[column.isin([name]).astype(float).mask(column.isna()) for column in (source, target)] for name in common]
