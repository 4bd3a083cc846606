"""A grid of text, as delimited files and spreadsheets hold it → a table with named columns."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from daframe.arrays import Array
from daframe.datasets.readers.base import Content, Options
from daframe.errors import DaframeError
from daframe.preparation import cells

#: The header is looked for in this many rows, and compared with this many below it.
HEAD_ROWS = 30
BODY_ROWS = 1000
TOTALS = ("total", "totals", "grand total", "sum", "total:")


def to_table(
    grid: pa.Table, name: str, options: Options, titles_above: int = 0, keep_blank_rows: bool = False
) -> Content:
    """Drop the blank rows and whatever is above the header, and note what may have been data. The cells stay text.

    `titles_above` counts the lines that the reader has already passed over.
    """
    filled = np.arange(grid.num_rows) if keep_blank_rows else _filled_rows(grid)
    if not filled.size:
        raise DaframeError(f"{name} is empty.")
    if filled.size < grid.num_rows:
        grid = grid.take(filled)
    head = [list(map(cells.text, row)) for row in zip(*grid[:HEAD_ROWS].to_pydict().values(), strict=True)]
    start, has_header = _first_row(grid, head, options)
    titles = head[start] if has_header else [""] * grid.num_columns
    body = grid[start + 1 :] if has_header else grid[start:]
    # A separator at the end of each line makes a column with no name and no values.
    used = [i for i, title in enumerate(titles) if title or not _is_empty(body[i])]
    if has_header:
        names = [titles[i] or f"Unnamed: {i}" for i in used]
    else:
        used = list(range(used[0], used[-1] + 1))
        names = [str(i) for i in range(len(used))]
    if repeated := [title for title, count in Counter(names).items() if count > 1]:
        raise DaframeError(
            f"{name} has more than one column named {repeated[0]!r}. Rename them or, if the first row is data, set "
            "dataset.header=false."
        )
    body = body.select(used).rename_columns(names)
    _refuse_totals(body, name)
    notes = []
    if above := titles_above + start:
        notes.append(f"{name}: left out as titles: {above:,} of the lines above the table.")
    if blank := filled[-1] - filled[start] + 1 - len(filled[start:]):
        notes.append(f"{name}: left out as blank: {blank:,} of the rows within the table.")
    if has_header and options.header is None and _may_be_data(names, options.names):
        notes.append(
            f"{name}: the first row was taken for a header. If it is data, mend it or set dataset.header=false."
        )
    rows = body.to_pandas(types_mapper=lambda _: pd.StringDtype("pyarrow"))
    return Content(name, rows, positional=not has_header, notes=notes)


def is_title(row: Sequence[str]) -> bool:
    """Whether a short line above a table without a header can be a title: numbers alone are what is left of a row."""
    return any(cell not in cells.MISSING and not cells.readings(cell) for cell in map(str.strip, row))


def _may_be_data(header: list[str], known: Sequence[str]) -> bool:
    """A row of numbers with one mistyped passes for a header."""
    is_confirmed = set(map(cells.fold, header)) & {cells.fold(name) for name in known if cells.position(name) is None}
    return not is_confirmed and any(map(cells.readings, header))


def _is_blank(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.equal(pc.utf8_trim_whitespace(column), "")


def _is_empty(column: pa.ChunkedArray) -> bool:
    return all(pc.all(_is_blank(part), min_count=0).as_py() for part in (column[:1], column))


def _filled_rows(grid: pa.Table) -> Array:
    """The indices of the rows that have a value."""
    blank = np.arange(grid.num_rows)
    for column in grid.columns:
        if blank.size:
            blank = blank[_is_blank(column.take(blank)).to_numpy()]
    return np.delete(np.arange(grid.num_rows), blank)


def _first_row(grid: pa.Table, head: list[list[str]], options: Options) -> tuple[int, bool]:
    """The row at which the table begins, and whether that is a header."""
    known = {cells.fold(name) for name in options.names if cells.position(name) is None}
    filled = np.array([sum(map(bool, row)) for row in head])
    wide = filled > np.median(filled) / 2
    shared = np.where(wide, [len(known.intersection(map(cells.fold, row))) for row in head], 0)
    if options.header is not False and shared.any():
        return int(shared.argmax()), True
    start = int(wide.argmax())
    has_header = options.header
    if has_header is None:
        has_header = _is_header(head[start], grid[start + 1 : start + BODY_ROWS], options.names)
    if has_header:
        return start, True
    # Without a header, only a lone cell is taken for a title: a row of data may have many gaps.
    is_data = [count >= min(2, filled.max()) or not is_title(row) for count, row in zip(filled, head, strict=True)]
    return is_data.index(True), False


def _is_header(row: list[str], body: pa.Table, names: Sequence[str]) -> bool:
    if row == [str(i) for i in range(len(row))] and (len(row) > 3 or set(row) <= set(names)):
        return True  # What pandas writes for columns that have no names.
    below = body.to_pydict().values()
    named = unnamed = 0
    for cell, column in zip(row, below, strict=True):
        if cell not in cells.MISSING:
            is_value = bool(cells.readings(cell)) or cell in map(str.strip, column)
            unnamed += is_value
            named += not is_value and any(map(cells.readings, column[:5]))
    # A name above numbers settles it. Otherwise a row of data is one that has numbers, or values that recur below.
    present = sum(cell not in cells.MISSING for cell in row)
    return named > 0 or unnamed < present / 4


def _refuse_totals(body: pa.Table, name: str) -> None:
    if body.num_rows <= 2:
        return
    for column in body.columns:
        last = column[-1].as_py()
        if cells.fold(last) in TOTALS and pc.sum(pc.equal(column, last)).as_py() == 1:
            raise DaframeError(f"{name} ends with a row of totals ({last!r}), which is no example. Remove it.")
