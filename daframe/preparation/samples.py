"""Samples of both domains' columns, on which dirty columns are looked for."""

from collections.abc import Collection, Mapping
from functools import cached_property
from itertools import compress
from typing import NamedTuple

import numpy as np
import pandas as pd

from daframe.arrays import Array, sample_indices
from daframe.preparation.categories import Categories
from daframe.preparation.columns import MEASURED
from daframe.preparation.measurements import as_numbers

SAMPLE_ROWS = 5000
#: Fewer values than this say nothing about a distribution.
MIN_ROWS = 20
#: How many values of a category are compared with other columns.
COMPARED_VALUES = 12
#: Columns with this correlation measure much the same.
TWINS = 0.8
#: The largest distance of the distribution function of even values from the uniform one, beyond noise and ties.
EVEN = 0.05


class ColumnValues:
    """One column in one domain: `rows` in the file's order with NaN for gaps, and those `present`, sorted."""

    def __init__(self, rows: Array) -> None:
        self.rows = rows
        self.present = np.sort(rows[~np.isnan(rows)])

    def __len__(self) -> int:
        return len(self.present)

    def quantile(self, levels: float | Array) -> Array:
        return self.present[np.rint(np.multiply(levels, len(self) - 1)).astype(int)]

    @property
    def gap_share(self) -> float:
        return 1 - len(self) / len(self.rows)

    @property
    def median(self) -> float:
        return float(self.quantile(0.5))

    @property
    def spread(self) -> float:
        """The width of the middle 80%."""
        return float(self.quantile(0.9) - self.quantile(0.1))

    @property
    def bulk(self) -> tuple[float, float]:
        """The range of the middle 98%."""
        return float(self.quantile(0.01)), float(self.quantile(0.99))

    @cached_property
    def n_distinct(self) -> int:
        return 1 + int(np.count_nonzero(np.diff(self.present))) if len(self) else 0

    @property
    def is_whole(self) -> bool:
        return not (self.present % 1).any()

    @property
    def is_even(self) -> bool:
        """The values are spread evenly over their range, as those of counters and calendars are."""
        places = (self.present - self.present[0]) / (np.ptp(self.present) or 1)
        tolerance = EVEN + 1 / np.sqrt(len(self)) + 1 / self.n_distinct
        return bool(np.abs(places - np.linspace(0, 1, len(self))).max() < tolerance)

    def share_outside(self, low: float, high: float) -> float:
        return float(np.mean((self.present < low) | (self.present > high)))

    def trimmed(self) -> Array:
        """The rows held within the bulk, with the mean for gaps."""
        if not len(self):
            return np.zeros(len(self.rows))
        rows = self.rows.clip(*self.bulk)
        return np.where(np.isnan(rows), np.nanmean(rows), rows)


class Others(NamedTuple):
    """Columns standardised within each domain, and how far each one's mean moved, in the source's deviations."""

    source: Array
    target: Array
    moves: Array


class Samples:
    """`source` and `target` hold each measurement's values, and each category's codes (−1 for one the source lacks)."""

    def __init__(self, kinds: Mapping[str, str], source: pd.DataFrame, y: Array | None, target: pd.DataFrame) -> None:
        source_rows, target_rows = (sample_indices(len(rows), SAMPLE_ROWS, 0) for rows in (source, target))
        self.y = None if y is None else y[source_rows]
        self.kinds = {name: kind for name, kind in kinds.items() if kind in (*MEASURED, "category")}
        self.source: dict[str, ColumnValues] = {}
        self.target: dict[str, ColumnValues] = {}
        for name, kind in self.kinds.items():
            if kind == "category":
                categories = Categories(source[name], 0)
                own, other = (
                    categories.codes(rows[name].iloc[taken])
                    for rows, taken in ((source, source_rows), (target, target_rows))
                )
            else:
                own, other = as_numbers(source[name])[source_rows], as_numbers(target[name])[target_rows]
            self.source[name], self.target[name] = ColumnValues(own.astype(float)), ColumnValues(other.astype(float))

    @property
    def measured(self) -> list[str]:
        return [name for name, kind in self.kinds.items() if kind in MEASURED]

    def others(self, excluded: Collection[str]) -> Others:
        """All but these columns, with indicators for a category's commonest values."""
        source, target = (self._matrix(domain, excluded) for domain in (self.source, self.target))
        varies = (np.ptp(source, axis=0) > 0) & (np.ptp(target, axis=0) > 0)
        source, target = source[:, varies], target[:, varies]
        moves = (target.mean(axis=0) - source.mean(axis=0)) / source.std(axis=0)
        return Others(standardised(source), standardised(target), moves)

    def twins(self, names: list[str], among: list[str]) -> dict[str, set[str]]:
        """For each of the named measurements, the others of `among` that measure much the same in the source."""
        own, others = (
            standardised(np.column_stack([self.source[n].trimmed() for n in each])) for each in (names, among)
        )
        are_close = np.abs(own.T @ others) > TWINS * len(own)
        return {name: set(compress(among, row)) - {name} for name, row in zip(names, are_close, strict=True)}

    def has_flag(self, rows: Array) -> bool:
        """Whether some column with two values tells just these rows of the source from the rest."""
        flags = (values.rows == values.present[0] for values in self.source.values() if values.n_distinct == 2)
        return any(np.array_equal(flag, rows) or np.array_equal(~flag, rows) for flag in flags)

    def _matrix(self, domain: dict[str, ColumnValues], excluded: Collection[str]) -> Array:
        blocks = [np.empty((len(next(iter(domain.values())).rows), 0))]
        for name, kind in self.kinds.items():
            if name not in excluded:
                values = domain[name]
                blocks.append(
                    values.rows[:, None] == np.arange(COMPARED_VALUES) if kind == "category" else values.trimmed()
                )
        return np.column_stack(blocks)


def standardised(X: Array) -> Array:
    deviations = X.std(axis=0)
    return (X - X.mean(axis=0)) / np.where(deviations > 0, deviations, 1)


class Correlations:
    """How a column goes with the others in each domain."""

    #: A correlation counts if it is this large, and this many standard errors from zero.
    LEAST, STANDARD_ERRORS = 0.15, 4

    def __init__(self, source: ColumnValues, target: ColumnValues, others: Others) -> None:
        own = standardised(source.trimmed()) @ others.source / len(source.rows)
        other = standardised(target.trimmed()) @ others.target / len(target.rows)
        clear = np.abs(own) > max(self.LEAST, self.STANDARD_ERRORS / np.sqrt(len(source)))
        self.source, self.target, self.moves = own[clear], other[clear], others.moves[clear]

    @property
    def exist(self) -> bool:
        return bool(len(self.source))

    @property
    def kept(self) -> float:
        """The share of the source's correlations that the target has too: the slope of its own on them."""
        return float(self.source @ self.target / (self.source @ self.source))

    @property
    def implied_move(self) -> float:
        """The move of the column, in the source's deviations, that would best explain the moves of the others."""
        return float(self.source @ self.moves / (self.source @ self.source))
