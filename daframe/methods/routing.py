"""Getting `X_target` safely through scikit-learn's meta-estimators.

A Pipeline hands `X_target` to its last step untransformed, and cross-validation cuts it to the fold when it has as many
rows as `X`. Neither tells the estimator, so the checks here rest on what the rows themselves show.
"""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from daframe.arrays import Array, Rows, dense, sample_rows
from daframe.errors import DaframeError
from daframe.methods.inputs import as_table, is_numeric

#: The leading columns that are examined. Transformers treat columns alike, so a few tell as much as all.
MAX_COLUMNS = 30
SAMPLE_ROWS = 100
#: Rounding in single precision.
TOLERANCE = 1e-4
#: A column is on another scale if its centre is this many deviations away, or its deviation this many times as large.
FAR = 5
#: The quantiles of a normal distribution at its mean, and one deviation to either side.
ONE_DEVIATION = (0.16, 0.5, 0.84)
STANDARD_ERRORS = 4


@dataclass(frozen=True, eq=False)
class Whole:
    """Rows that cross-validation must not split: `search.fit(X, y, X_target=Whole(X_new))`.

    Attributes
    ----------
    rows
        Anything that `fit` takes as `X_target`, `X_labelled` or `y_labelled`.
    """

    rows: Any


def unwrap_all(X: Rows, X_target: Any, *others: Any) -> list[Any]:
    """`fit`'s further arguments without their `Whole`, and a warning if the target's index shows that it was cut."""
    if isinstance(X, pd.DataFrame) and isinstance(X_target, pd.DataFrame) and _cut_alike(X.index, X_target.index):
        warnings.warn(
            "X_target has the same gaps in its index as X, as when cross-validation cuts both to a fold. "
            "Pass X_target=daframe.Whole(...) to keep all of it.",
            stacklevel=3,
        )
    return [value.rows if isinstance(value, Whole) else value for value in (X_target, *others)]


def _cut_alike(index: pd.Index, other: pd.Index) -> bool:
    """A fold keeps its rows in their order, even a shuffled one. Two samples that were drawn with one seed don't."""
    is_in_order = index.dtype.kind == "i" and index.is_monotonic_increasing
    return is_in_order and index.equals(other) and not index.equals(pd.RangeIndex(len(index)))


def check_same_scale(X: Rows, X_target: Rows, X_labelled: Rows) -> None:
    """Refuse target rows that visibly lack a transformation which the source has had, and warn if they may."""
    for name, rows in (("X_target", X_target), ("X_labelled", X_labelled)):
        if rows is not None:
            _compare(as_table(X), as_table(rows), name)


def _compare(X: Rows, rows: Rows, name: str) -> None:
    advice = (
        f"A Pipeline hands {name} to its last step untransformed. Give the steps to the estimator instead, as "
        "preprocessor=make_pipeline(...), or pass preprocessor=FunctionTransformer() if the rows are meant as they are."
    )
    if _has_names(rows) and not _has_names(X):
        raise DaframeError(f"{name} has named columns and X has none to match. {advice}")
    if _has_names(rows) and rows.columns.is_unique:
        rows = rows.reindex(columns=X.columns)
    source, target = _numbers(X), _numbers(rows)
    if source is None or target is None:
        return
    if source.shape[1] != target.shape[1]:
        raise DaframeError(
            f"{name} can't be used: it has {target.shape[1]} features, and X {source.shape[1]}. {advice}"
        )
    if _share_of_unit_rows(source) == 1 and _share_of_unit_rows(target) == 0:
        raise DaframeError(f"The rows of X have been given length 1, and those of {name} have not. {advice}")

    source, target = (dense(part[:, :MAX_COLUMNS]) for part in (source, target))
    varying = source.max(axis=0) > source.min(axis=0)
    source, target = source[:, varying], target[:, varying]
    if not _is_fitted_scale(source) or _is_fitted_scale(target):
        return
    if _is_on_another_scale(source, target):
        raise DaframeError(f"X has been rescaled, and {name} has not. {advice}")
    if _differs(source, target):
        # A shift between domains that were both rescaled looks just the same, so this can't be refused.
        warnings.warn(f"X has been rescaled, and the rows can't show whether {name} has too. {advice}", stacklevel=4)


def _has_names(rows: Rows) -> bool:
    return isinstance(rows, pd.DataFrame) and any(isinstance(name, str) for name in rows.columns)


def _numbers(rows: Rows) -> Any:
    """The rows as an array or a CSR matrix, or None if they are no table of numbers."""
    if isinstance(rows, pd.DataFrame):
        rows = rows.to_numpy(float) if is_numeric(rows, rows.columns) else None
    if not (isinstance(rows, np.ndarray) or sparse.issparse(rows)):
        return None
    if rows.ndim != 2 or rows.dtype.kind not in "iuf" or 0 in rows.shape:
        return None
    return sparse.csr_matrix(rows) if sparse.issparse(rows) else np.asarray(rows)


def _share_of_unit_rows(X: Any) -> float:
    """Of some rows that aren't all zero, the share whose Euclidean length is 1; NaN if there are none."""
    X = sample_rows(X, SAMPLE_ROWS, 0)
    squares = np.asarray((X.multiply(X) if sparse.issparse(X) else X * X).sum(axis=1)).ravel()
    return float(np.mean(np.abs(squares[squares > 0] - 1) < TOLERANCE)) if squares.any() else np.nan


def _is_fitted_scale(X: Array) -> bool:
    """Whether the columns have statistics as round as only a scaler or a PCA fitted to these very rows leaves them."""
    if not np.isfinite(X).all() or _whole(X).all():
        return False
    deviation = X.std(axis=0)
    centred = np.abs(X.mean(axis=0)) < TOLERANCE * deviation
    unit_deviation, unit_maximum = np.abs(deviation - 1) < TOLERANCE, np.abs(np.abs(X).max(axis=0) - 1) < TOLERANCE
    if centred.all() or unit_deviation.all() or unit_maximum.all():
        return True
    return all(abs(np.median(column)) < TOLERANCE * spread for column, spread in zip(X.T, deviation, strict=True))


def _is_on_another_scale(source: Array, target: Array) -> bool:
    """Whether most columns differ by more than a shift plausibly does, or one has whole numbers only in the target."""
    deviation = source.std(axis=0)
    low, median, high = np.quantile(target, ONE_DEVIATION, axis=0)
    far = (np.abs(median - source.mean(axis=0)) > FAR * deviation) | ((high - low) / 2 > FAR * deviation)
    counts = _whole(target) & ~_whole(source) & (np.ptp(target, axis=0) > 1)
    return bool(far.mean() >= 0.5 or counts.any())


def _differs(source: Array, target: Array) -> bool:
    """Whether the mean or the spread of a column differs by more than sampling noise."""
    centre = source.mean(axis=0)
    for first, second in ((source, target), (np.abs(source - centre), np.abs(target - centre))):
        error = first.std(axis=0) * np.sqrt(1 / len(first) + 1 / len(second))
        if (np.abs(first.mean(axis=0) - second.mean(axis=0)) > STANDARD_ERRORS * error).any():
            return True
    return False


def _whole(X: Array) -> Array:
    """Which columns hold only whole numbers."""
    return (X.round() == X).all(axis=0)
