"""One table that holds both domains → the rows of each, by a column's values or by a point in time."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from daframe.arrays import Array
from daframe.datasets.layout import Part, Roles
from daframe.errors import DaframeError, unknown
from daframe.preparation import cells, times
from daframe.preparation.columns import decimal_mark, read_dates
from daframe.preparation.spellings import Speller, known_values

#: A year, and then perhaps a month, a day and a time. Any other order could be read in two ways.
_YEAR_FIRST = re.compile(r"\d{4}(-\d\d(-\d\d([T ].+)?)?)?")
EARLIER, LATER = "earlier", "later"
#: How many cells are looked at to tell dates from other values.
SAMPLE_CELLS = 200


def split_by_values(parts: list[Part], column: str, source_values: list[Any], target_values: list[Any]) -> list[Part]:
    """The rows of each source domain, and of the target's."""
    parts = _with_target(parts)
    written = [part.content.rows.get(column) for part in parts]
    respell = Speller(known_values(pd.concat([own for own in written if own is not None])))
    keys = [None if own is None else cells.keys(own, respell=respell) for own in written]
    present = sorted({key for own in keys if own is not None for key in pd.unique(own) if key is not None})
    source, target = ([respell(cells.key(value)) for value in values] for values in (source_values, target_values))
    absent = [value for value in source + target if value not in present]
    if (absent or not source + target) and _holds_dates(parts[0].content.rows[column]):
        raise DaframeError(
            f"The domain column {column!r} has dates{f', and none is {absent[0]!r}' if absent else ''}. "
            "To split by time, set dataset.target_from to the target's first day, as in 2024-07-01."
        )
    if absent:
        raise unknown(f"value of the domain column {column!r}:", absent[0], present)
    source, target = (
        source or [v for v in present if v not in target],
        target or [v for v in present if v not in source],
    )
    if not source or not target or set(source) & set(target):
        raise DaframeError(
            f"Set dataset.source_domain or dataset.target_domain so that each has its own values of the column "
            f"{column!r}: {', '.join(present[:40])}."
        )
    return _split(parts, column, keys, source, target)


def split_at(parts: list[Part], column: str, start: str | float, roles: Roles) -> list[Part]:
    """The rows whose date or number is below `start` as the source, and the others as the target."""
    parts = _with_target(parts)
    keys = [_sides(part, column, start, roles) if column in part.content.rows else None for part in parts]
    return _split(parts, column, keys, [EARLIER], [LATER])


def _sides(part: Part, column: str, start: str | float, roles: Roles) -> Array:
    """For each row `EARLIER` or `LATER`, or None if it has no value."""
    written, name = part.content.rows[column], part.content.name
    first: Any
    if _holds_dates(written) or (roles.date_format and times.dates(written, [roles.date_format], roles.missing)):
        values, first = read_dates(written, roles.date_format, roles.missing, name)[1], _first_time(start)
    else:
        try:
            values = cells.numbers(written, decimal_mark([written], roles.decimal, name) or ".", roles.missing)
        except ValueError as error:
            problem = "and dataset.target_from needs a column of dates or of numbers."
            raise cells.bad_cell(name, written, error.args[0], problem) from None
        if isinstance(start, str):
            raise DaframeError(f"Column {column!r} has numbers, so dataset.target_from must be one, not {start!r}.")
        first = start
    sides = np.full(len(values), None, dtype=object)
    sides[values < first], sides[values >= first] = EARLIER, LATER
    if (EARLIER if part.role == "source" else LATER) not in sides:
        ends = pd.Series(values).agg(["min", "max"]).astype(str)
        raise DaframeError(
            f"dataset.target_from={start} leaves {name} no {part.role} rows: "
            f"its {column!r} is from {' to '.join(ends)}."
        )
    return sides


def _holds_dates(written: pd.Series) -> bool:
    if written.dtype.kind == "M":
        return True
    sample = pd.Series(cells.keys(written)).dropna().drop_duplicates().head(SAMPLE_CELLS)
    return bool(times.are_dates(sample).any())


def _first_time(start: str | float) -> np.datetime64:
    """In UTC, as the column's dates are."""
    found = pd.to_datetime(str(start), format="ISO8601", utc=True, errors="coerce")
    if pd.isna(found) or not _YEAR_FIRST.fullmatch(str(start)):
        raise DaframeError(f"dataset.target_from must be a date such as 2024-07-01, 2024-07 or 2024, not {start!r}.")
    return found.tz_localize(None).to_datetime64()


def _with_target(parts: list[Part]) -> list[Part]:
    """The parts, with the source's file as the target's too unless that has its own."""
    if any(part.role == "target" for part in parts):
        return parts
    files = [part for part in parts if part.role == "source"]
    if len(files) > 1:
        raise DaframeError("With several source files, dataset.target must name the target's file.")
    return [*parts, Part("target", replace(files[0].content, notes=[]))]


def _split(
    parts: list[Part], column: str, keys: list[Array | None], source: list[str], target: list[str]
) -> list[Part]:
    """`keys` has the domain of each part's rows, or None for a part that lacks the column, which stays whole."""
    split = []
    for part, own in zip(parts, keys, strict=True):
        if own is None:
            split.append(part)
            continue
        if gaps := pd.isna(own).sum():
            part.content.notes.append(f"{gaps:,} rows of {part.content.name} have no {column} and were left out.")
        groups = [[value] for value in source] if part.role == "source" else [target]
        chosen = [(group, pd.Series(own).isin(group).to_numpy()) for group in groups]
        if not any(rows.any() for _, rows in chosen):
            raise DaframeError(f"{part.content.name} has no rows of the {part.role} domain.")
        split += [part.take(rows, group[0]) for group, rows in chosen if rows.any()]
    return split
