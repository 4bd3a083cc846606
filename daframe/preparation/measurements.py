"""Columns of numbers, dates and durations → one scaled matrix, with NaN for the gaps."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from sklearn.preprocessing import StandardScaler

from daframe.arrays import Array
from daframe.stored import stored

#: Rows are turned from columns in blocks that stay in the processor's cache.
BLOCK_ROWS = 2048
#: A column gets an indicator of its gaps if this many of the source's rows, and this share, are on either side.
MIN_GAPS, MIN_GAP_SHARE = 5, 0.005


def as_numbers(column: pd.Series) -> Array:
    """A typed column as floats; dates as days since 1970."""
    values = column.to_numpy()
    return (values - np.datetime64("1970-01-01")) / np.timedelta64(1, "D") if values.dtype.kind == "M" else values


@stored("repair")
@dataclass
class Repair:
    """What is done to a column's values before they are scaled, in this order.

    Attributes
    ----------
    placeholders
        Values that become gaps.
    factor, shift
        The target's values are converted to the source's units, as `factor * value + shift`.
    low, high
        Values beyond these are held there.
    """

    placeholders: list[float] = field(default_factory=list)
    factor: float = 1.0
    shift: float = 0.0
    low: float = -np.inf
    high: float = np.inf

    def apply(self, values: Array, domain: str) -> Array:
        if self.placeholders:
            values = np.where(np.isin(values, self.placeholders), np.nan, values)
        if domain == "target" and (self.factor, self.shift) != (1, 0):
            values = self.factor * values + self.shift
        return values.clip(self.low, self.high)


@stored("measurements")
class Measurements:
    """Repairs and standardises the named columns.

    Attributes
    ----------
    mean, scale
        Of both domains together. A gap filled with the mean is 0, and so speaks for no class.
    flagged
        The positions of the columns whose gaps are common enough to get an indicator.
    """

    def __init__(self, names: list[str], repairs: Mapping[str, Repair]) -> None:
        self.names = names
        self.repairs = {name: repairs[name] for name in names if name in repairs}
        self.mean, self.scale = np.zeros(len(names)), np.ones(len(names))
        self.flagged = np.zeros(0, dtype=np.intp)

    def standardise(self, source: pd.DataFrame, target: pd.DataFrame) -> None:
        """Learn the scales, and where gaps are common, from samples of both domains."""
        if not self.names:
            return
        own = self.transform(source, "source")
        gaps = np.isnan(own).sum(axis=0)
        self.flagged = np.flatnonzero(np.minimum(gaps, len(own) - gaps) >= max(MIN_GAPS, MIN_GAP_SHARE * len(own)))
        both = np.vstack([own, self.transform(target, "target")])
        both[:, np.isnan(both).all(axis=0)] = 0
        moments = StandardScaler().fit(both)
        self.mean, self.scale = moments.mean_, moments.scale_

    def transform(self, rows: pd.DataFrame, domain: str, spare: int = 0) -> Array:
        """The scaled columns, and then `spare` columns of zeros for the caller to fill."""
        columns = [as_numbers(rows[name]) for name in self.names]
        for index, name in enumerate(self.names):
            if name in self.repairs:
                columns[index] = self.repairs[name].apply(columns[index], domain)
        matrix = np.zeros((len(rows), len(columns) + spare))
        if not columns:
            return matrix
        for start in range(0, len(rows), BLOCK_ROWS):
            span = slice(start, start + BLOCK_ROWS)
            block = np.array([column[span] for column in columns], dtype=np.float64)
            block -= self.mean[:, None]
            block /= self.scale[:, None]
            matrix[span, : len(columns)] = block.T
        return matrix
