"""Quoted cells of delimited text. A stray quote makes one cell of all the rows up to the next, and Arrow lets it."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from daframe.errors import DaframeError
from daframe.preparation import cells

ADVICE = "Close or remove it. Within a quoted cell, a quote is written twice."
#: The regular expression keeps a record of each repeat, so it takes only this many pieces at a time.
PIECES = 10_000


def without_quoted_cells(content: bytes, delimiter: str) -> bytes:
    """The text with each quoted cell cut to one letter, so that its line ends and delimiters are the table's own."""
    return re.sub(rf'(?<![^{re.escape(delimiter)}\r\n])"[^"]*(?:""[^"]*)*"?'.encode(), b"q", content)


def check_closed(content: bytes, delimiter: str, name: str) -> None:
    """Refuse a quote that opens a cell, unless it is closed on its line or at the end of a cell further down."""
    ends = rf"{re.escape(delimiter)}\r\n"
    pieces = [
        r'[^"]+',
        rf'(?<=[^{ends}])"',  # Within an unquoted cell, as in 5", it is a character like any other.
        r'"[^"\r\n]*(?:""[^"\r\n]*)*"(?!")',
        rf'"[^"]*(?:""[^"]*)*"(?= *(?:[{ends}]|\Z))',
    ]
    sound, position = re.compile(f"(?:{'|'.join(pieces)}){{1,{PIECES}}}".encode()), 0
    while found := sound.match(content, position):
        position = found.end()
    if position < len(content):
        line = len(content[: position + 1].splitlines())
        cell = content[position : position + 60].splitlines()[0].decode(errors="replace")
        raise DaframeError(f"{name}: line {line} opens a quote that is never closed: {cell!r}. {ADVICE}")


def check_not_joined(grid: pa.Table, delimiter: str, name: str) -> None:
    """Refuse a cell that is made of whole rows: two stray quotes in one column, such as ditto marks, are valid CSV."""
    if grid.num_columns == 1:
        return
    for index, column in enumerate(grid.columns):
        breaks = pc.count_substring(column, "\n").to_numpy()
        if not breaks.any():
            continue
        delimiters = pc.count_substring(column, delimiter).to_numpy()
        suspects = np.flatnonzero((breaks > 0) & (delimiters == breaks * (grid.num_columns - 1)))
        if not suspects.size:
            continue
        known = {place: set(pc.unique(other).to_pylist()) for place, other in enumerate(grid.columns) if place != index}
        for row in suspects:
            text = delimiter.join(other[row].as_py() for other in grid.columns)
            lines = [line.rstrip("\r").split(delimiter) for line in text.split("\n")]
            if _are_rows(lines, known):
                raise DaframeError(
                    f"{name}: a quote in the line {delimiter.join(lines[0])[:60]!r} is closed only {len(lines) - 1} "
                    f"lines further down, which makes one cell of the rows between. {ADVICE}"
                )


def _are_rows(lines: list[list[str]], known: dict[int, set[str]]) -> bool:
    """Whether the lines are as wide as the table, with numbers or values of its own in one of the other columns."""
    if any(len(line) != len(known) + 1 for line in lines):
        return False
    return any(
        all(cells.readings(line[place]) or (line[place] and line[place] in values) for line in lines)
        for place, values in known.items()
    )
