"""Cells that are no measurement: placeholders such as −999, and wild values."""

import numpy as np

from daframe.arrays import Array
from daframe.preparation.samples import MIN_ROWS, ColumnValues

_NINES = [10**digits - last for digits in range(2, 10) for last in (1, 2, 3)] + [99.9, 99.99, 999.9, 999.99, 9999.9]
_INTEGER_LIMITS = [-(2**15), 2**15 - 1, 2**16 - 1, -(2**31), 2**31 - 1, 2**32 - 1]
#: Values that commonly stand for "unknown".
CODES = np.array([*_NINES, *(-code for code in _NINES), -9, -888, -8888, 888, 8888, *_INTEGER_LIMITS], dtype=float)
#: So do values from this size on, such as the 1e20, 9.97e36 and −3.4e38 with which scientific formats fill gaps.
FILL_VALUE = 1e20
#: The first and last dates of common programs, as days since 1970.
_DATE_LIMITS = ["0001-01-01", "1899-12-30", "1900-01-01", "1970-01-01", "9999-12-31"]
DATE_CODES = np.array(_DATE_LIMITS, "datetime64[D]").astype(float)
#: A column with this many distinct values is a measurement, not a list of codes.
MANY_VALUES = 10
#: Fewer rows with −1 or 0 than this are taken at their word.
MIN_CODES = 5
#: A wild cell is this many times as far from the median as the cells that follow it, and at most this share are wild.
WILD_FACTOR, WILD_SHARE = 10, 0.05


def find_placeholders(values: Array, is_date: bool) -> list[float]:
    """The usual codes for "unknown" that stand apart from a column's other values, which are sorted."""
    distinct, counts = np.unique(values, return_counts=True)
    is_code = np.isin(distinct, DATE_CODES if is_date else CODES)
    if np.count_nonzero(is_huge := np.abs(distinct) >= FILL_VALUE) == 1:
        is_code |= is_huge
    rest, rest_counts = distinct[~is_code], counts[~is_code]
    if len(rest) < 2:
        return []
    found = []
    for code, count in zip(distinct[is_code], counts[is_code], strict=True):
        # A single 99 is often just the largest value, so it has to stand further off.
        is_far = max(rest[0] - code, code - rest[-1]) > (rest[-1] - rest[0]) * (0.5 if count > 2 else 2)
        if is_far or (code < 0 <= rest[0] and len(rest) > MANY_VALUES):
            found.append(float(code))
    if not is_date and len(rest) > MANY_VALUES and _lowest_is_code(rest, rest_counts):
        found.append(float(rest[0]))
    return found


def _lowest_is_code(distinct: Array, counts: Array) -> bool:
    """For −1 and 0, which are honest values far more often than not."""
    if counts[0] < MIN_CODES:
        return False
    if distinct[0] == -1:
        # The only negative value, and much commoner than its neighbours.
        return bool(distinct[1] >= 0 and (distinct[1] > 0 or counts[0] > 3 * counts[1:4].max()))
    if distinct[0] != 0 or len(distinct) < 2 * MANY_VALUES:
        return False
    # Amounts with honest zeros come close to zero; a blood pressure clusters far from it.
    rest = ColumnValues(np.repeat(distinct[1:], counts[1:]))
    return rest.median > 1.5 * rest.spread and distinct[1] > rest.median / 4


def may_have_wild_cells(sample: ColumnValues, low: float, high: float) -> bool:
    """A quick test, from a sample and the extremes of the whole column."""
    distances = _distances(sample.present, sample.median)
    if len(distances) < MIN_ROWS:
        return False
    nearest_reference = distances[int(2 * WILD_SHARE * len(distances))]
    return bool(max(high - sample.median, sample.median - low) > WILD_FACTOR * nearest_reference)


def tame_range(values: Array) -> tuple[float, float]:
    """The range of the values that aren't wild.

    The k furthest are wild if the last of them is `WILD_FACTOR` times as far out as the value of rank 2k + 1. A long
    tail thins out gradually and passes, and so does a column that is mostly zero, as the median's ties don't count.
    """
    values = values[~np.isnan(values)]
    median = float(np.median(values))
    distances = _distances(values, median)
    ranks = np.arange(1, int(WILD_SHARE * len(distances)) + 1)
    wild = ranks[distances[ranks - 1] > WILD_FACTOR * distances[2 * ranks]]
    if len(wild):
        values = values[np.abs(values - median) < distances[wild[-1] - 1]]
    return float(values.min()), float(values.max())


def _distances(values: Array, median: float) -> Array:
    """Of the values that differ from the median, the furthest first."""
    return np.sort(np.abs(values[values != median] - median))[::-1]
