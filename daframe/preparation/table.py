"""A typed table → its two matrices: finite numbers, and the native rows that trees take."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from daframe.arrays import Array, Matrix, sample_indices, stack
from daframe.preparation import cells
from daframe.preparation.categories import FEW_VALUES, Categories
from daframe.preparation.columns import ENCODED, MEASURED
from daframe.preparation.encoded import EncodedColumn
from daframe.preparation.limits import check_shape
from daframe.preparation.measurements import Measurements, Repair
from daframe.preparation.scaling import SCALINGS, Scaler
from daframe.stored import stored
from daframe.task import Layout, Prepared

#: Rows of each domain from which scales are estimated.
SAMPLE_ROWS = 20_000
#: A category has at most this many indicators, and all of them together about this many cells in the source.
MAX_INDICATORS, INDICATOR_CELLS = 300, 2**23


def sample(rows: pd.DataFrame, limit: int = SAMPLE_ROWS) -> pd.DataFrame:
    return rows if len(rows) <= limit else rows.iloc[sample_indices(len(rows), limit, 0)]


def canonical(kinds: Mapping[str, str]) -> dict[str, str]:
    """The columns in an order that depends on their names alone, with x2 before x10."""

    def order(name: str) -> tuple[list[Any], str]:
        pieces = re.split(r"(\d{1,18})", cells.fold(name))
        return [int(piece) if index % 2 else piece for index, piece in enumerate(pieces)], name

    return {name: kinds[name] for name in sorted(kinds, key=order)}


@stored("table_encoding")
class TableEncoding:
    """Both matrices start with the measurements and end with the encoders' output.

    Between them, the numbers have indicators of gaps and of categories, and the native rows have codes.

    Parameters
    ----------
    kinds
        The kind of each column to use, in the order in which to use them.
    scaling
        A key of `SCALINGS`. All but `standard` apply to the whole matrix, which then is the native one too.
    """

    def __init__(self, kinds: Mapping[str, str], scaling: str, repairs: Mapping[str, Repair]) -> None:
        self.kinds = dict(kinds)
        self.scaling = scaling
        self.measurements = Measurements(self._of_kind(*MEASURED), repairs)
        self.categories: dict[str, Categories] = {}
        self.encoded: dict[str, EncodedColumn] = {}
        self.scaler: Scaler | None = None

    def fit(self, source: pd.DataFrame, target: pd.DataFrame, labelled: pd.DataFrame, encoder: Any) -> None:
        """`target` and `labelled` may have no rows. `encoder` is what `daframe.encoders.choose` takes."""
        names = self._of_kind("category")
        allowed = np.clip(INDICATOR_CELLS // (len(source) * max(1, len(names))), FEW_VALUES, MAX_INDICATORS)
        for name in names:
            self.categories[name] = Categories(_stacked([source, labelled], name), int(allowed))
        for name in self._of_kind(*ENCODED):
            values = _stacked([source, target, labelled], name)
            self.encoded[name] = EncodedColumn(values, self.kinds[name], encoder, self.scaling == "standard")
        source, target = sample(source), sample(target)
        if self.scaling == "standard":
            self.measurements.standardise(source, target)
        else:
            parts = [
                self._unscaled(rows, domain) for rows, domain in ((source, "source"), (target, "target")) if len(rows)
            ]
            self.scaler = Scaler(self.scaling).fit(stack(parts))

    def prepare(self, rows: pd.DataFrame, domain: str) -> Prepared:
        encoded, unreadable = self._encoded(rows)
        codes = [categories.codes(rows[name]) for name, categories in self.categories.items()]
        numbers = self._with_indicators(rows, domain, codes)
        if self.scaler is not None:
            numbers = self.scaler.transform(_side_by_side([numbers, *encoded]))
            return Prepared(numbers, numbers, unreadable)
        measured, flagged = numbers[:, : len(self.measurements.names)], self.measurements.flagged
        if not codes and not len(flagged) and not np.isnan(measured.sum()):
            numbers = _side_by_side([numbers, *encoded])
            return Prepared(numbers, numbers, unreadable)
        native = np.column_stack([measured, *(np.where(own < 0, np.nan, own) for own in codes)])
        gaps = np.isnan(measured)
        measured[gaps] = 0
        numbers[:, measured.shape[1] : measured.shape[1] + len(flagged)] = gaps[:, flagged]
        return Prepared(_side_by_side([numbers, *encoded]), _side_by_side([native, *encoded]), unreadable)

    def layouts(self) -> tuple[Layout, Layout]:
        """Those of the numbers and of the native rows."""
        names = self.measurements.names
        measured = [(name, "number") for name in names]
        indicators = [(names[index], "indicator") for index in self.measurements.flagged]
        indicators += [(name, "indicator") for name, own in self.categories.items() for _ in range(own.n_common)]
        encoded = [(name, "encoded") for name, column in self.encoded.items() for _ in range(column.width)]
        numbers = measured + indicators + encoded
        native = numbers if self.scaler else measured + [(name, "category") for name in self.categories] + encoded
        return _layout(numbers), _layout(native)

    def describe(self, name: str, gaps: int) -> list[str]:
        """What is done to a column, which has this many gaps in the training rows."""
        scaled = SCALINGS[self.scaling]
        if self.kinds[name] not in MEASURED:
            return [(self.encoded | self.categories)[name].describe(), scaled if self.scaler else ""]
        unit = {"date": "days since 1970", "duration": "seconds"}.get(self.kinds[name], "")
        if not gaps:
            return [unit, scaled]
        index = self.measurements.names.index(name)
        filled = f"{gaps:,} missing or infinite values filled with the mean"
        if self.scaler is None:
            flag = " and marked by an indicator" if index in self.measurements.flagged else ""
            filled += f" ({self.measurements.mean[index]:.4g}){flag}, or left as gaps for trees"
        return [unit, filled, scaled]

    def _of_kind(self, *kinds: str) -> list[str]:
        return [name for name, kind in self.kinds.items() if kind in kinds]

    def _unscaled(self, rows: pd.DataFrame, domain: str) -> Matrix:
        codes = [categories.codes(rows[name]) for name, categories in self.categories.items()]
        return _side_by_side([self._with_indicators(rows, domain, codes), *self._encoded(rows)[0]])

    def _with_indicators(self, rows: pd.DataFrame, domain: str, codes: Sequence[Array]) -> Array:
        """The measurements with their gaps, room for the indicators of those, and the categories' indicators."""
        first = len(self.measurements.names) + len(self.measurements.flagged)
        width = first + sum(categories.n_common for categories in self.categories.values())
        if width > len(self.kinds):
            check_shape(len(rows), width, "The table with its categories spread over columns")
        matrix = self.measurements.transform(rows, domain, spare=width - len(self.measurements.names))
        for categories, own in zip(self.categories.values(), codes, strict=True):
            common = np.flatnonzero((own >= 0) & (own < categories.n_common))
            matrix[common, first + own[common]] = 1
            first += categories.n_common
        return matrix

    def _encoded(self, rows: pd.DataFrame) -> tuple[list[Matrix], Array | None]:
        """The encoders' blocks, and the rows that one of them could not read."""
        blocks, unreadable = [], np.zeros(len(rows), dtype=bool)
        for name, column in self.encoded.items():
            block, failed = column.transform(rows[name])
            blocks.append(block)
            # Where other columns are there to go by, an empty cell is only a gap.
            unreadable |= failed if len(self.kinds) == 1 else failed & rows[name].notna().to_numpy()
        return blocks, unreadable if unreadable.any() else None


def _stacked(tables: Sequence[pd.DataFrame], name: str) -> pd.Series:
    return pd.Series(np.concatenate([table[name].to_numpy(object) for table in tables]), dtype=object)


def _side_by_side(blocks: Sequence[Matrix]) -> Matrix:
    blocks = [block for block in blocks if block.shape[1]] or blocks[:1]
    if any(map(sparse.issparse, blocks)):
        return sparse.hstack([sparse.csr_matrix(block) for block in blocks], format="csr")
    return blocks[0] if len(blocks) == 1 else np.hstack(blocks)


def _layout(columns: Sequence[tuple[str, str]]) -> Layout:
    return Layout([origin for origin, _ in columns], [kind for _, kind in columns])
