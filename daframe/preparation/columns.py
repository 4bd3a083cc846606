"""The first step: raw rows, from any reader or caller, become rows like those of training."""

from collections.abc import Iterable, Sequence
from typing import Any, Self

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from sklearn.base import BaseEstimator, TransformerMixin

from daframe.arrays import Array, Rows, dense
from daframe.errors import DaframeError
from daframe.preparation import cells, times
from daframe.preparation.frames import as_frame, by_position, renamed
from daframe.preparation.spellings import column_speller
from daframe.stored import stored
from daframe.wording import listed

MEASURED = ("number", "date", "duration")
ENCODED = ("text", "image")
FEATURE_KINDS = (*MEASURED, "category", *ENCODED)
SAMPLE_CELLS = 200


@stored("columns")
class Columns(TransformerMixin, BaseEstimator):
    """Finds a table's columns by name, and gives each its type. A row's result doesn't depend on the other rows.

    Parameters
    ----------
    kinds
        For each column, one of `FEATURE_KINDS`, or why it is no feature.
    layouts
        If the training files had no header, the lists of columns that a table without names may have.
    missing
        Further values that mean "missing".
    decimal, date_formats
        How the training files wrote numbers and each column's dates, for cells that can be read in two ways.
    reading
        The readers' options for new files.
    values
        The known spellings of each category column, which stand for their variants too.
    """

    values: dict[str, Array] | None = None

    def __init__(
        self,
        kinds: dict[str, str],
        layouts: Sequence[list[str]] = (),
        missing: Sequence[Any] = (),
        decimal: str | None = None,
        date_formats: dict[str, str] | None = None,
        reading: dict[str, Any] | None = None,
        values: dict[str, Array] | None = None,
    ) -> None:
        self.kinds = kinds
        self.layouts = layouts
        self.missing = missing
        self.decimal = decimal
        self.date_formats = date_formats
        self.reading = reading
        self.values = values

    def fit(self, X: Rows, y: object = None) -> Self:
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return True

    @property
    def wanted(self) -> list[str]:
        """The feature and id columns."""
        return [column for column, kind in self.kinds.items() if kind in (*FEATURE_KINDS, "id")]

    def transform(self, X: Rows, name: str = "The new rows") -> pd.DataFrame:
        """The feature and id columns. `name` is for messages."""
        X, wanted = as_frame(X), self.wanted
        rows = X if isinstance(X, pd.DataFrame) else pd.DataFrame(dense(X))
        if [str(column) for column in rows.columns] == [str(i) for i in range(rows.shape[1])]:
            # A bare array, or this step's own output, has just the wanted columns.
            own = [wanted, [column for column in wanted if self.kinds[column] != "id"], list(self.kinds)]
            own = [names for names in own if rows is not X or names == list(rows.columns)]
            rows = by_position(rows, [*self.layouts, *own])
        return self.typed(self.select(rows, name), name)

    def select(self, rows: pd.DataFrame, name: str) -> pd.DataFrame:
        """The wanted columns, under the source's names and in its order. Only an id may be missing."""
        wanted = self.wanted
        found = cells.match_all(wanted, rows.columns)
        if absent := [column for column in wanted if column not in found and self.kinds[column] != "id"]:
            raise DaframeError(
                f"{name}: the columns differ from the source's. Missing: {listed(absent)}. Found: "
                f"{listed(rows.columns)}. Add them, or adapt without them by dataset.drop."
            )
        return renamed(rows, found, name)

    def typed(self, rows: pd.DataFrame, name: str) -> pd.DataFrame:
        """Those of the wanted columns that the rows have under the source's names, each with its type."""
        raw = {column: rows[column].reset_index(drop=True) for column in self.wanted if column in rows.columns}
        numeric = {column: values for column, values in raw.items() if self.kinds[column] == "number"}
        plain = {column: cells.plain_numbers(values, ".", self.missing) for column, values in numeric.items()}
        done = {column: values for column, values in plain.items() if values is not None}
        decimal = "."
        may_have_commas = len(done) < len(numeric) or self.decimal == ","
        if may_have_commas and decimal_mark(numeric.values(), self.decimal, name) == ",":
            decimal, done = ",", {}
        typed = {
            column: done[column] if column in done else self._typed(column, values, decimal, name)
            for column, values in raw.items()
        }
        return pd.DataFrame(typed, copy=False)

    def _typed(self, column: str, raw: pd.Series, decimal: str, name: str) -> Array | pd.Series:
        kind = self.kinds[column]
        if kind in ("number", "duration"):
            try:
                return (
                    cells.numbers(raw, decimal, self.missing)
                    if kind == "number"
                    else times.durations(raw, self.missing)
                )
            except ValueError as error:
                advice = "Mend it, list it in dataset.missing, or list the column in dataset.categorical."
                if self.layouts and error.args[0] == raw.iloc[0]:
                    advice = "If that row is a header, remove it: the source has none."
                raise cells.bad_cell(name, raw, error.args[0], f"which is not a {kind}. {advice}") from None
        if kind == "date":
            return read_dates(raw, (self.date_formats or {}).get(column), self.missing, name)[1]
        if kind == "id":
            return raw
        if kind == "image":  # A path is taken exactly as it is written.
            paths = cells.map_distinct(raw, lambda cell: None if cells.text(cell) in cells.MISSING else str(cell))
            return pd.Series(paths, dtype=object)
        respell = column_speller(self.values[column]) if self.values and column in self.values else str
        return pd.Series(cells.keys(raw, self.missing, respell), dtype=object)


def decimal_mark(columns: Iterable[pd.Series], usual: str | None, name: str) -> str | None:
    """The mark that a file's numbers show, else the `usual` one; None if no number has a comma."""
    written = [column for column in columns if column.dtype.kind in "OU"]
    with_comma = []
    for column in written:
        strings = pa.array(column if isinstance(column.dtype, pd.StringDtype) else column.astype("string"))
        if pc.any(found := pc.match_substring(strings, ",")).as_py():
            with_comma += [(column, cell) for cell in pc.unique(strings.filter(found))[:SAMPLE_CELLS].to_pylist()]
    if not with_comma and usual != ",":
        return None
    samples = [cell for _, cell in with_comma]
    samples += [cell for column in written for cell in column.iloc[:SAMPLE_CELLS] if isinstance(cell, str)]
    shown = {mark for found in map(cells.readings, samples) if len(found) == 1 for mark in found}
    if len(shown) == 1:
        return shown.pop()
    unclear = [(column, cell) for column, cell in with_comma if len(cells.readings(cell)) == 2]
    if usual is None and unclear:
        problem = "where the comma may mark decimals or thousands. Set dataset.decimal=comma or point."
        raise cells.bad_cell(name, *unclear[0], problem)
    return usual or ("," if shown else None)


def read_dates(raw: pd.Series, usual: str | None, missing: Sequence[Any], name: str) -> tuple[str, Array]:
    """The format that reads a whole column, and the times. The `usual` one is taken if it can be."""
    found = (usual and times.dates(raw, [usual], missing)) or times.dates(raw, times.DATE_FORMATS, missing)
    if len(found) == 1:
        return found.popitem()
    distinct = pd.Series(cells.keys(raw, missing)).dropna().unique()
    if found:
        problem = f"and its dates fit both {' and '.join(found)}. Choose with dataset.date_format."
        raise DaframeError(f"{name}: column {raw.name!r} has {distinct[0]!r}, {problem}")
    examined = distinct[:5000]
    cell = next(iter(examined[~times.are_dates(examined)]), None)
    problem = "mixes ways of writing dates" if cell is None else f"has {cell[:60]!r}, which is not a date"
    raise DaframeError(f"{name}: column {raw.name!r} {problem}. Mend it, or set dataset.date_format or dataset.drop.")
