"""Any kind of table as a pandas frame, and its columns under the names that a model knows."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from daframe.errors import DaframeError
from daframe.wording import listed


def as_frame(rows: Any) -> Any:
    """A pandas frame for any table with named columns; other input as it is."""
    frame = _as_frame(rows)
    if not isinstance(frame, pd.DataFrame):
        return frame
    # pandas holds NumPy's byte strings, as SciPy's and HDF5's readers give them, but can't count or index them.
    byte_columns = {name: object for name, dtype in frame.dtypes.items() if dtype.kind == "S"}
    return frame.astype(byte_columns) if byte_columns else frame


def _as_frame(rows: Any) -> Any:
    if isinstance(rows, pd.DataFrame | pd.Series) or sparse.issparse(rows):
        return rows
    if isinstance(rows, np.ndarray):
        return pd.DataFrame(rows) if rows.dtype.names else rows
    if hasattr(rows, "collect_schema") and hasattr(rows, "collect"):  # A lazy Polars frame.
        rows = rows.collect()
    if hasattr(rows, "columns") and hasattr(rows, "to_pandas"):
        return rows.to_pandas(split_blocks=True)
    if isinstance(rows, Mapping):
        is_one_row = all(map(pd.api.types.is_scalar, rows.values()))
        try:
            return pd.DataFrame([dict(rows)] if is_one_row else dict(rows), copy=False)
        except ValueError as error:
            raise DaframeError(f"The dict is no table of columns: {error}") from error
    if isinstance(rows, list | tuple) and rows and isinstance(rows[0], Mapping):
        return pd.DataFrame(list(rows))
    return rows


def renamed(rows: pd.DataFrame, found: Mapping[str, Any], name: str) -> pd.DataFrame:
    """The columns that `cells.match_all` found, under the names that it looked for."""
    if twice := set(rows.columns[rows.columns.duplicated()]) & set(found.values()):
        raise DaframeError(f"{name}: more than one column is named {listed(twice)}.")
    if list(rows.columns) == list(found) == list(found.values()):
        return rows
    return rows[list(found.values())].set_axis(list(found), axis=1)


def by_position(rows: pd.DataFrame, layouts: Sequence[list[str]]) -> pd.DataFrame:
    """A table without names under the first list of names that is as wide."""
    names = next((layout for layout in layouts if len(layout) == rows.shape[1]), None)
    if names is None and layouts:
        widths = " or ".join(sorted({str(len(layout)) for layout in layouts}))
        raise DaframeError(f"The columns differ: a table without a header has {rows.shape[1]}, and needs {widths}.")
    return rows if names is None else rows.set_axis(names, axis=1)
