"""One table in five formats, in each of which a user's text stays text."""

import re
from collections.abc import Callable, Iterable
from functools import partial
from html import escape
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from rich.cells import cell_len

from daframe.datasets.writing import csv_text, write_csv
from daframe.errors import unknown
from daframe.files import write_text
from daframe.reporting.latex import tabular
from daframe.reporting.runs import ORACLE_MARK
from daframe.wording import printable

MISSING = "–"
_NUMBER = re.compile(r"[-+−]?\d[\d,.e+–-]*%?( (?:±|to) \S+)?|" + MISSING)


def cell(value: Any) -> str:
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return MISSING
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, float | np.floating):
        return f"{value:.0f}" if 1e4 <= abs(float(value)) < 1e15 else f"{value:z.4g}"
    return printable(value)


def mean_deviation(values: Iterable[float], percent: bool = True) -> str:
    """The mean and the sample deviation of the values that are there, as in "93.1 ± 1.2"."""
    known = pd.Series(list(values), dtype=float).dropna()
    if known.empty:
        return MISSING
    figures = [known.mean(), known.std()] if len(known) > 1 else [known.mean()]
    return " ± ".join(f"{100 * figure:z.1f}" if percent else cell(figure) for figure in figures)


def best_cells(frame: pd.DataFrame, columns: Iterable[Any] | None = None, lowest: bool = False) -> pd.DataFrame:
    """Find the best value in each column.

    Cells are compared by the number that they start with, as printed, so that two which read alike are both marked.
    A row or column whose name ends in "(oracle)" never is, nor a value that has no rival.

    Parameters
    ----------
    frame
        A table whose first column names the rows.
    columns
        Those to look at; by default all but the first.
    lowest
        Whether lower is better.

    Returns
    -------
    DataFrame
        A mask of the frame's shape.
    """
    fair = ~frame.iloc[:, 0].astype(str).str.endswith(ORACLE_MARK)
    mask = pd.DataFrame(False, frame.index, frame.columns)
    for column in frame.columns[1:] if columns is None else columns:
        values = pd.to_numeric(frame[column].map(lambda value: cell(value).partition(" ")[0]), errors="coerce")[fair]
        if values.count() > 1 and not str(column).endswith(ORACLE_MARK):
            mask.loc[fair, column] = values == (values.min() if lowest else values.max())
    return mask


def render(frame: pd.DataFrame, form: str = "text", bold: pd.DataFrame | None = None) -> str:
    """The table, without its index, as `text`, `md`, `csv`, `tex` or `html`.

    `bold` is a mask of the frame's shape, such as `best_cells(frame)`. Text and CSV have no bold.
    """
    if form == "csv":
        return csv_text(frame)
    if form not in _WRITERS:
        raise unknown("format", form, [*_WRITERS, "csv"])
    marks = np.zeros(frame.shape, dtype=bool) if bold is None else bold.to_numpy(dtype=bool)
    return _WRITERS[form](*cells_of(frame), [[False] * frame.shape[1], *marks.tolist()])


def cells_of(frame: pd.DataFrame) -> tuple[list[list[str]], list[bool]]:
    """The headings and then each row as text, and for each column whether it holds only numbers."""
    rows = [[cell(value) for value in row] for row in (frame.columns, *frame.itertuples(index=False))]
    return rows, [all(_NUMBER.fullmatch(text) for text in column[1:]) for column in zip(*rows, strict=True)]


def save_table(frame: pd.DataFrame, folder: Path | str, name: str, bold: pd.DataFrame | None = None) -> str:
    """Write a table as folder/name.md, .csv, .tex and .html.

    Parameters
    ----------
    frame
        The table. Its index is left out.
    folder, name
        The folder is made if need be.
    bold
        A mask of the cells to print in bold, such as `best_cells(frame)`.

    Returns
    -------
    str
        The table as text.
    """
    Path(folder).mkdir(parents=True, exist_ok=True)
    write_csv(frame, Path(folder) / f"{name}.csv")
    for form in ("md", "tex", "html"):
        head = '<meta charset="utf-8">\n' if form == "html" else ""
        write_text(Path(folder) / f"{name}.{form}", head + render(frame, form, bold) + "\n")
    return render(frame)


def _padded(rows: list[list[str]], numeric: list[bool]) -> list[list[str]]:
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]

    def pad(text: str, width: int, right: bool) -> str:
        space = " " * (width - cell_len(text))
        return space + text if right else text + space

    return [list(map(pad, row, widths, numeric)) for row in rows]


def _text(rows: list[list[str]], numeric: list[bool], bold: list[list[bool]]) -> str:
    return "\n".join("  ".join(row).rstrip() for row in _padded(rows, numeric))


def markdown_text(text: str) -> str:
    return re.sub(r"([\\`*\[\]<>|&$~]|(?<!\w)_|_(?!\w))", r"\\\1", text)


def _markdown(rows: list[list[str]], numeric: list[bool], bold: list[list[bool]]) -> str:
    def entry(text: str, strong: bool) -> str:
        return f"**{markdown_text(text)}**" if strong else markdown_text(text)

    head, *body = _padded([list(map(entry, *row)) for row in zip(rows, bold, strict=True)], numeric)
    rule = ["-" * max(2, len(text) - 1) + (":" if right else "-") for text, right in zip(head, numeric, strict=True)]
    return "\n".join(f"| {' | '.join(row)} |" for row in (head, rule, *body))


def _html(rows: list[list[str]], numeric: list[bool], bold: list[list[bool]]) -> str:
    def entry(tag: str, text: str, right: bool, strong: bool) -> str:
        opening = f'<{tag} class="number">' if right else f"<{tag}>"
        return opening + (f"<strong>{escape(text)}</strong>" if strong else escape(text)) + f"</{tag}>"

    tags = ["th", *["td"] * (len(rows) - 1)]
    lines = (
        "".join(map(partial(entry, tag), row, numeric, marks)) for tag, row, marks in zip(tags, rows, bold, strict=True)
    )
    return "\n".join(["<table>", *(f"<tr>{line}</tr>" for line in lines), "</table>"])


_WRITERS: dict[str, Callable[[list[list[str]], list[bool], list[list[bool]]], str]] = {
    "text": _text,
    "md": _markdown,
    "tex": tabular,
    "html": _html,
}
