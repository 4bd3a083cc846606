"""The dates, durations and times of day that cells spell."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from daframe.arrays import Array
from daframe.preparation.cells import keys, map_distinct, numbers, plain

_TIMES = ("", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p", " %H:%M:%S %z", " %H:%M:%S %Z")
_DAYS = ("%d/%m/%Y", "%m/%d/%Y", "%d/%m/%y", "%m/%d/%y", "%d-%m-%Y", "%m-%d-%Y", "%d.%m.%Y", "%Y-%m-%d", "%Y/%m/%d")
_NAMED_DAYS = ("%d %b %Y", "%d-%b-%Y", "%d-%b-%y", "%d%b%Y", "%b %d, %Y", "%b %d %Y", "%a, %d %b %Y", "%b %Y", "%b-%Y")
_FULLY_NAMED_DAYS = ("%d %B %Y", "%B %d, %Y", "%B %d %Y", "%A, %B %d, %Y", "%B %Y")
DATE_FORMATS = ("ISO8601", *(day + time for time in _TIMES for day in (*_DAYS, *_NAMED_DAYS, *_FULLY_NAMED_DAYS)))
_MONTH = (
    "jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(tember)?|oct(ober)?|nov(ember)?|dec(ember)?"
)
#: How a date starts: a quick test before the formats are tried.
_DATE = re.compile(rf"(?i)\d{{1,4}}[-/. ]\d\d?[-/. ]\d|\d{{4}}-\d\d$|([a-z]+, )?(\d\d?[- ]?)?({_MONTH})[- ]?\d")
_CLOCK = re.compile(r"(?i)(-)?(\d+):([0-5]\d)(?::([0-5]\d(?:[.,]\d+)?))?(?: ?([ap])\.?m\.?)?")
#: As pandas and Python print them (2 days, 1:30:00), as ISO 8601 has them (P2DT1H30M), or with units (1h 30min).
_DURATION = re.compile(
    r"-?\d+ days?,? \+?\d+:\d\d:[\d.]+|P(\d+D)?T(\d+H)?(\d+M)?([\d.]+S)?"
    r"|(\d+(\.\d+)? ?(days?|hours?|h|minutes?|min|seconds?|sec) ?)+|(\d+h ?)?\d+m ?\d+s|\d+h ?\d+m"
)


def dates(column: pd.Series, formats: Sequence[str], missing: Iterable[Any] = ()) -> dict[str, Array]:
    """The column as UTC times under each of the formats that reads all of it; of formats that agree, the first."""
    if column.dtype.kind == "M":
        return {"ISO8601": pd.to_datetime(column, utc=True).to_numpy("datetime64[us]")}
    codes, distinct = pd.factorize(keys(column, missing))
    found: dict[str, Array] = {}
    for layout in formats:
        # Most formats fail on the first cell, which is far quicker to find out.
        if _read(distinct[:1], layout) is not None and (times := _read(distinct, layout)) is not None:
            times = np.append(times, np.datetime64("NaT", "us"))[codes]
            if not any(np.array_equal(times, other, equal_nan=True) for other in found.values()):
                found[layout] = times
    return found


def are_dates(written: Iterable[str]) -> Array:
    """For each text, whether any of the formats reads it."""
    texts = np.array(list(written), dtype=object)
    candidates = np.array([bool(_DATE.match(cell)) for cell in texts], dtype=bool)
    unread = candidates.copy()
    for layout in DATE_FORMATS:
        if unread.any():
            unread[unread] = pd.to_datetime(texts[unread], format=layout, utc=True, errors="coerce").isna()
    return candidates & ~unread


def _read(written: Any, layout: str) -> Array | None:
    """The times, if the format reads them all."""
    # ISO 8601 also reads a bare year, and so any number of four digits.
    if layout == "ISO8601" and not all(map(_DATE.match, written)):
        return None
    try:
        return pd.to_datetime(written, format=layout, utc=True).to_numpy("datetime64[us]")
    except ValueError:
        return None


def seconds(cell: Any) -> float | None:
    """The seconds of a duration, or since midnight, that a cell spells; or None."""
    written = plain(cell)
    if found := _CLOCK.fullmatch(written):
        sign, hours, minutes, rest, half = found.groups()
        hour = int(hours)
        if half is not None:
            hour = hour % 12 + (12 if half.lower() == "p" else 0)
        value = 3600 * hour + 60 * int(minutes) + float((rest or "0").replace(",", "."))
        return -value if sign else value
    if _DURATION.fullmatch(written):
        with suppress(ValueError):
            return pd.Timedelta(written).total_seconds()
    return None


def durations(column: pd.Series, missing: Iterable[Any] = ()) -> Array:
    """A column of durations or times of day, in seconds. Raises ValueError with a cell that is neither."""
    if column.dtype.kind == "m":
        return column.dt.total_seconds().to_numpy(np.float64, na_value=np.nan)
    if column.dtype.kind == "f":
        return numbers(column, ".", missing)

    def convert(cell: str) -> float:
        if (value := seconds(cell)) is None:
            raise ValueError(cell)
        return value

    return map_distinct(pd.Series(keys(column, missing), dtype=object), convert, np.float64)
