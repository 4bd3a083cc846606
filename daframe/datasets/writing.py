"""CSV files that a spreadsheet opens without running anything in them."""

import re
from pathlib import Path
from typing import Any

import pandas as pd

from daframe.files import replacing
from daframe.preparation.cells import PLAIN_NUMBER

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")


def write_csv(frame: pd.DataFrame, path: str | Path) -> None:
    """Write UTF-8 without the index. Text that a spreadsheet would run gets a leading apostrophe; numbers don't."""
    with replacing(path) as draft:
        _to_csv(frame, draft)


def csv_text(frame: pd.DataFrame) -> str:
    """What `write_csv` would write."""
    return _to_csv(frame, None)


def _to_csv(frame: pd.DataFrame, path: Path | None) -> Any:
    safe = frame.copy(deep=False)
    for position, dtype in enumerate(frame.dtypes):
        if dtype.kind not in "biufmM":
            safe.isetitem(position, pd.Series(map(_as_text, frame.iloc[:, position]), frame.index, dtype=object))
    # With both characters in the line end, a cell that holds either is quoted.
    return safe.to_csv(path, index=False, header=[_as_text(name) for name in frame.columns], lineterminator="\r\n")


def _as_text(cell: Any) -> Any:
    is_formula = isinstance(cell, str) and _FORMULA.match(cell) and not PLAIN_NUMBER.fullmatch(cell)
    return f"'{cell}" if is_formula else cell
