"""Raw rows as users give them to a method."""

from typing import Any

import numpy as np
import pandas as pd

from daframe.arrays import Array, Rows, stack
from daframe.errors import DaframeError
from daframe.preparation import as_frame
from daframe.task import Prepared
from daframe.wording import listed


def as_table(rows: Rows) -> Rows:
    """Any named table as a pandas frame, and other input unchanged.

    Names become text, which is all that scikit-learn keeps track of. Columns that are only numbered from 0, in any
    order, stay numbered, and are put in order.
    """
    rows = as_frame(rows)
    if not isinstance(rows, pd.DataFrame) or all(isinstance(name, str) for name in rows.columns):
        return rows
    positions = list(range(rows.shape[1]))
    return rows[positions] if set(rows.columns) == set(positions) else rows.rename(columns=str)


def by_name(rows: Rows, names: Array | None) -> Rows:
    """The columns of those names, in their order. Rows without names stay as they are."""
    if names is None or not isinstance(rows, pd.DataFrame) or not isinstance(next(iter(rows.columns), ""), str):
        return rows
    if missing := [name for name in names if name not in rows.columns]:
        raise DaframeError(
            f"The columns differ from the source's. Missing: {listed(missing)}. Found: {listed(rows.columns)}."
        )
    return rows[list(names)]


def in_order(rows: Rows, names: Array | None) -> Rows:
    """`by_name` for a user's own preprocessor, which decides itself whether it can do without a column."""
    complete = names is not None and isinstance(rows, pd.DataFrame) and set(names) <= set(rows.columns)
    return by_name(rows, names) if complete else rows


def is_numeric(rows: Rows, columns: pd.Index) -> bool:
    """Whether those columns of a table hold only finite numbers. A matrix is taken to."""
    if not isinstance(rows, pd.DataFrame):
        return True
    used = rows.loc[:, rows.columns.isin(columns)]
    if any(dtype.kind not in "biuf" for dtype in used.dtypes):
        return False
    return bool(np.isfinite(used.to_numpy(float, na_value=np.nan)).all())


def stack_raw(parts: list[Rows]) -> Rows:
    """The rows of the parts that are there, as a DataFrame if they all are."""
    parts = [part for part in parts if part is not None]
    if all(isinstance(part, pd.DataFrame) for part in parts):
        return pd.concat(parts, ignore_index=True)
    return stack(parts)


def take_rows(rows: Rows, positions: Array) -> Rows:
    return rows.iloc[positions] if isinstance(rows, pd.DataFrame | pd.Series) else rows[positions]


def count_rows(rows: Rows) -> int:
    shape = rows.shape if hasattr(rows, "shape") else np.asarray(rows, dtype=object).shape
    return shape[0] if shape else 0


def check_lengths(X: Rows, y: Array, X_labelled: Rows, y_labelled: Any, sources: Any) -> None:
    if count_rows(X) != len(y):
        raise DaframeError(f"Found inconsistent numbers of samples: X has {count_rows(X)} rows, and y {len(y)}.")
    if sources is not None and np.shape(sources) != y.shape:
        raise DaframeError(f"sources must name the source of each of the {len(y)} rows of X.")
    if X_labelled is None and y_labelled is None:
        return
    if X_labelled is None or y_labelled is None or count_rows(X_labelled) != len(y_labelled):
        raise DaframeError("X_labelled and y_labelled go together, with one label a row.")


def check_readable(rows: Prepared) -> Prepared:
    if rows.unreadable is not None and rows.unreadable.any():
        positions = np.flatnonzero(rows.unreadable).tolist()
        raise DaframeError(
            f"The rows at the positions {listed(positions)} can't be encoded, so they have no class. "
            "Leave them out: `model.prepare(rows).readable` marks the others."
        )
    return rows
