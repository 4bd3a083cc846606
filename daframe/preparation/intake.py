"""Learning from the training tables how to read a table: its columns' kinds, and how their values are written."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import pandas as pd
from sklearn.base import clone

from daframe.arrays import Array
from daframe.errors import DaframeError
from daframe.preparation.columns import ENCODED, FEATURE_KINDS, MEASURED, Columns, decimal_mark, read_dates
from daframe.preparation.kinds import SAMPLE_ROWS, guess_kind, is_lone_text, unusable
from daframe.preparation.spellings import column_values


class Table(NamedTuple):
    """Raw rows under the source's column names, and what messages call them."""

    name: str
    rows: pd.DataFrame


def learn_columns(
    given: Columns, sources: Sequence[Table], others: Sequence[Table], y: Array | None, date_format: str | None = None
) -> tuple[Columns, list[pd.DataFrame]]:
    """The complete `Columns`, and each table as it reads them, the sources first.

    `given` has the user's settings, and in `kinds` every column, with an empty kind where it is to be guessed.
    """
    columns = clone(given)
    tables = [*sources, *others]
    for name, kind in columns.kinds.items():
        try:
            columns.kinds[name] = kind or guess_kind(name, _cells(tables, name), columns.missing)
        except TypeError as error:
            raise DaframeError(f"{sources[0].name}: column {name!r} must have one value a cell ({error}).") from error
    if not set(columns.kinds.values()) & {*MEASURED, *ENCODED}:
        texts = [
            name for name in columns.kinds if not given.kinds[name] and is_lone_text(name, _cells(tables, name)[0])
        ]
        if len(texts) == 1 and all(kind != "category" for name, kind in columns.kinds.items() if name != texts[0]):
            columns.kinds[texts[0]] = "text"
    _learn_formats(columns, [*others, *sources], date_format)
    columns.values = {}
    for name, kind in columns.kinds.items():
        if kind == "category":
            columns.values[name] = column_values(_joined(_cells(sources, name)), _joined(_cells(others, name)), y)

    # A column that a table lacks is no fault until it has turned out to be of use.
    typed = [Table(table.name, columns.typed(table.rows, table.name)) for table in tables]
    for name, kind in columns.kinds.items():
        if kind in FEATURE_KINDS and (source := _joined(_cells(typed[: len(sources)], name))) is not None:
            columns.kinds[name] = unusable(source, _cells(typed[len(sources) :], name)) or kind
    if not set(columns.kinds.values()) & set(FEATURE_KINDS):
        left = ", ".join(f"{name} ({kind})" for name, kind in list(columns.kinds.items())[:20]) or "only the label"
        raise DaframeError(f"{sources[0].name} has no column to learn from: it has {left}. See dataset.numeric.")
    return columns, [columns.select(table.rows, table.name) for table in typed]


def _cells(tables: Sequence[Table], name: str) -> list[pd.Series]:
    return [table.rows[name] for table in tables if name in table.rows]


def _joined(parts: list[pd.Series]) -> pd.Series | None:
    return pd.concat(parts, ignore_index=True) if len(parts) > 1 else next(iter(parts), None)


def _learn_formats(columns: Columns, tables: Sequence[Table], date_format: str | None) -> None:
    """Keep the decimal mark and the date formats of the first file that leaves no doubt, for those that do."""
    columns.date_formats = {name: date_format for name, kind in columns.kinds.items() if kind == "date" and date_format}
    for table in tables:
        present = {name: kind for name, kind in columns.kinds.items() if name in table.rows}
        with suppress(DaframeError):
            head = table.rows.iloc[:SAMPLE_ROWS]
            numeric = [head[name] for name, kind in present.items() if kind == "number"]
            columns.decimal = columns.decimal or decimal_mark(numeric, None, table.name)
        for name, kind in present.items():
            if kind == "date" and columns.date_formats.get(name, "ISO8601") == "ISO8601":
                with suppress(DaframeError):
                    columns.date_formats[name] = read_dates(table.rows[name], None, columns.missing, table.name)[0]
