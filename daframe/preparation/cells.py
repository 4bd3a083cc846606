"""What the text in a cell stands for: nothing, a number or a name.

Every table passes through here, whichever reader made it, so a value means the same in a file and in a DataFrame.
"""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from daframe.arrays import Array
from daframe.errors import DaframeError, unknown

#: A superset of pandas' markers, so that a DataFrame read by pandas gives what its file gives.
MISSING = frozenset(
    {"", "?", "NA", "N/A", "n/a", "<NA>", "NaN", "nan", "-NaN", "-nan", "NULL", "null", "None", "#NA", "#N/A N/A"}
    | {"1.#IND", "-1.#IND", "1.#QNAN", "-1.#QNAN", "#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"}
)
PLAIN_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def plain(name: object) -> str:
    """A name or a value with single ordinary spaces, no zero-width ones, and one Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", str(name)).replace("\u200b", "").replace("\ufeff", "").split())


def fold(name: object) -> str:
    """A name or a value without what people vary: letter case, spaces and the form of accents."""
    return plain(name).casefold()


def match(name: object, columns: Iterable[Any]) -> Any:
    """The column of that name, or else the one column that folds to it, or None."""
    return match_all([name], columns).get(name)


def match_all(names: Iterable[Any], columns: Iterable[Any]) -> dict[Any, Any]:
    """`match` for each name that has one."""
    exact, folded = set(columns := list(columns)), dict[str, Any]()
    for column in columns:
        folded[fold(column)] = None if fold(column) in folded else column
    found = {name: name if name in exact else folded.get(fold(name)) for name in names}
    return {name: column for name, column in found.items() if column is not None}


def position(spec: object) -> int | None:
    """The whole number that a setting is or spells."""
    return int(str(spec)) if re.fullmatch(r"-?\d+", str(spec)) else None


def locate(spec: object, columns: Sequence[str], what: str) -> str:
    """The column that a setting gives by name, or by position from 0 (from −1 at the end)."""
    if (found := match(str(spec), columns)) is not None:
        return found
    if (index := position(spec)) is not None and -len(columns) <= index < len(columns):
        return columns[index]
    raise unknown(what, spec, columns)


def text(cell: Any) -> str:
    """A cell as it is written, without the spaces around it, or the NULs with which some exports pad it."""
    written = cell.decode(errors="backslashreplace") if isinstance(cell, bytes) else str(cell)
    return unicodedata.normalize("NFC", written).replace("\0", "").strip()


def key(cell: Any) -> str:
    """One spelling for each value, whether a reader left it as text or made it a number or a truth value."""
    written = text(cell)
    if PLAIN_NUMBER.fullmatch(written) and abs(value := float(written)) < 2**53:
        return str(int(value)) if value.is_integer() else f"{value:.15g}"
    return written.lower() if written.lower() in ("true", "false") else written


def map_distinct(column: pd.Series, convert: Callable[[Any], Any], dtype: Any = object) -> Array:
    """`convert` of each cell, computed once a distinct value. Empty cells give None, which is NaN among numbers."""
    codes, distinct = pd.factorize(column)
    return np.array([*map(convert, distinct.tolist()), None], dtype=dtype)[codes]


def keys(column: pd.Series, missing: Iterable[Any] = (), respell: Callable[[str], str] = str) -> Array:
    """Each cell's `key`, and None for the missing ones."""
    markers = MISSING | set(map(key, missing))
    return map_distinct(column, lambda cell: None if (found := respell(key(cell))) in markers else found)


def decimal_setting(setting: str | None) -> str | None:
    """The mark that a value of `dataset.decimal` stands for."""
    marks = {None: None, "point": ".", "comma": ",", ".": ".", ",": ","}
    if setting not in marks:
        raise unknown("value of dataset.decimal:", setting, ["point", "comma"])
    return marks[setting]


@cache
def _number_pattern(decimal: str) -> re.Pattern[str]:
    mark, group = re.escape(decimal), "[, ']" if decimal == "." else "[. ']"
    digits = rf"(?:[1-9]\d{{0,2}}(?:{group}\d{{3}})+|\d+)(?:{mark}\d*)?|{mark}\d+"
    return re.compile(rf"([-+(]?)[$€£¥]? ?(-?)({digits})([eE][+-]?\d+)? ?[$€£¥%]?([-)]?)")


def number(cell: Any, decimal: str) -> float | None:
    """The number that a cell spells with this decimal mark, or None."""
    written = unicodedata.normalize("NFKC", str(cell)).strip().replace("−", "-")
    if written.lstrip("+-").lower() in ("inf", "infinity"):
        return np.inf
    if not (found := _number_pattern(decimal).fullmatch(written)):
        return None
    before, minus, digits, exponent, after = found.groups()
    if (before == "(") != (after == ")"):
        return None
    value = float(re.sub(rf"[^\d{decimal}]", "", digits).replace(",", ".") + (exponent or ""))
    return -value if before == "-" or minus or after else value


def readings(cell: Any) -> dict[str, float]:
    """The number that a cell spells under each decimal mark that fits it."""
    return {mark: value for mark in ".," if (value := number(cell, mark)) is not None}


def numbers(column: pd.Series, decimal: str, missing: Iterable[Any] = ()) -> Array:
    """A column as floats, with NaN for missing and infinite values. Raises ValueError with a cell that is no number."""
    markers = MISSING | set(map(key, missing))

    def convert(cell: Any) -> float | None:
        value = number(cell, decimal) if isinstance(cell, str) else None
        if value is None and (spelling := key(cell)) not in markers:
            value = number(spelling, ".")
            if value is None:
                raise ValueError(cell)
        return value

    values = plain_numbers(column, decimal, missing)
    return _without_markers(map_distinct(column, convert, np.float64), missing) if values is None else values


def plain_numbers(column: pd.Series, decimal: str, missing: Iterable[Any] = ()) -> Array | None:
    """`numbers`, many times faster, if they are plainly written; otherwise None."""
    if column.dtype.kind in "biuf":
        return _without_markers(column.to_numpy(np.float64, na_value=np.nan), missing)
    if isinstance(column.dtype, pd.StringDtype):
        with suppress(pa.ArrowInvalid):
            values = _cast(pa.array(column), decimal, MISSING | set(map(key, missing)))
            return None if values is None else _without_markers(values, missing)
    return None


def _without_markers(values: Array, missing: Iterable[Any]) -> Array:
    absent = np.isinf(values)
    for marker in missing:
        absent |= values == number(marker, ".")
    return np.where(absent, np.nan, values) if absent.any() else values


def _cast(cells: Any, decimal: str, markers: frozenset[str]) -> Array | None:
    if decimal == ",":
        if pc.any(pc.match_substring(cells, ".")).as_py():
            return None
        cells = pc.replace_substring(cells, ",", ".")
    try:
        values = cells.cast(pa.float64())
    except pa.ArrowInvalid:
        cells = pc.utf8_trim_whitespace(cells)
        values = pc.if_else(pc.is_in(cells, pa.array(markers, cells.type)), None, cells).cast(pa.float64())
    return values.to_numpy(zero_copy_only=False)


def bad_cell(name: str, column: pd.Series, cell: Any, problem: str) -> DaframeError:
    """The error that names a cell by its column and data row."""
    row = int(np.flatnonzero(column.astype(str).str.strip() == str(cell).strip())[0]) + 1
    return DaframeError(f"{name}: column {column.name!r} has {str(cell)[:60]!r} in data row {row}, {problem}")
