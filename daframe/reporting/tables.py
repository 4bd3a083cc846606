"""One table in five formats, in each of which a user's text stays text."""

import re
from collections.abc import Callable, Iterable
from html import escape
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from rich.cells import cell_len

from daframe.datasets.writing import csv_text, write_csv
from daframe.files import write_text

MISSING = "–"
_LATEX = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[*"}  # After a line break they would be read as its options.
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "±": r"$\pm$", "–": "--", "−": "$-$", "→": r"$\to$"}
)
_NUMBER = re.compile(r"[-+−]?\d[\d,.e+–-]*%?( ± \S+)?|" + MISSING)


def printable(text: object) -> str:
    """Text on one line, without the control characters that a terminal would obey."""
    return "".join(character if character.isprintable() else " " for character in str(text))


def cell(value: Any) -> str:
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return MISSING
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, float | np.floating):
        return f"{value:.0f}" if 1e4 <= abs(float(value)) < 1e15 else f"{value:.4g}"
    return printable(value)


def mean_deviation(values: Iterable[float], percent: bool = True) -> str:
    """The mean and the sample deviation of the values that are there, as in "93.1 ± 1.2"."""
    known = pd.Series(list(values), dtype=float).dropna()
    figures = [known.mean(), known.std()][: len(known)]
    return " ± ".join(f"{100 * figure:.1f}" if percent else cell(figure) for figure in figures) or MISSING


def render(frame: pd.DataFrame, form: str = "text") -> str:
    """The table, without its index, as `text`, `md`, `csv`, `tex` or `html`."""
    if form == "csv":
        return csv_text(frame)
    return _WRITERS[form](*cells_of(frame))


def cells_of(frame: pd.DataFrame) -> tuple[list[list[str]], list[bool]]:
    """The headings and then each row as text, and for each column whether it holds only numbers."""
    rows = [[cell(value) for value in row] for row in (frame.columns, *frame.itertuples(index=False))]
    return rows, [all(_NUMBER.fullmatch(text) for text in column[1:]) for column in zip(*rows, strict=True)]


def save_table(frame: pd.DataFrame, folder: Path | str, name: str) -> str:
    """Write folder/name.md, .csv, .tex and .html, and return the table as text."""
    Path(folder).mkdir(parents=True, exist_ok=True)
    write_csv(frame, Path(folder) / f"{name}.csv")
    for form in ("md", "tex", "html"):
        head = '<meta charset="utf-8">\n' if form == "html" else ""
        write_text(Path(folder) / f"{name}.{form}", head + render(frame, form) + "\n")
    return render(frame)


def _padded(rows: list[list[str]], numeric: list[bool]) -> list[list[str]]:
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]

    def pad(text: str, width: int, right: bool) -> str:
        space = " " * (width - cell_len(text))
        return space + text if right else text + space

    return [list(map(pad, row, widths, numeric)) for row in rows]


def _text(rows: list[list[str]], numeric: list[bool]) -> str:
    return "\n".join("  ".join(row).rstrip() for row in _padded(rows, numeric))


def markdown_text(text: str) -> str:
    return re.sub(r"([\\`*\[\]<>|&$~]|(?<!\w)_|_(?!\w))", r"\\\1", text)


def latex_text(text: str) -> str:
    return text.translate(_LATEX)


def _markdown(rows: list[list[str]], numeric: list[bool]) -> str:
    head, *body = _padded([list(map(markdown_text, row)) for row in rows], numeric)
    rule = ["-" * max(2, len(text) - 1) + (":" if right else "-") for text, right in zip(head, numeric, strict=True)]
    return "\n".join(f"| {' | '.join(row)} |" for row in (head, rule, *body))


def _latex(rows: list[list[str]], numeric: list[bool]) -> str:
    head, *body = (" & ".join(map(latex_text, row)) + r" \\" for row in rows)
    alignment = "".join("r" if right else "l" for right in numeric)
    return "\n".join(
        [rf"\begin{{tabular}}{{{alignment}}}", r"\hline", head, r"\hline", *body, r"\hline", r"\end{tabular}"]
    )


def _html(rows: list[list[str]], numeric: list[bool]) -> str:
    def line(row: list[str], tag: str) -> str:
        marks = (' class="number"' if right else "" for right in numeric)
        return (
            "<tr>" + "".join(f"<{tag}{m}>{escape(text)}</{tag}>" for m, text in zip(marks, row, strict=True)) + "</tr>"
        )

    return "\n".join(["<table>", line(rows[0], "th"), *(line(row, "td") for row in rows[1:]), "</table>"])


_WRITERS: dict[str, Callable[[list[list[str]], list[bool]], str]] = {
    "text": _text,
    "md": _markdown,
    "tex": _latex,
    "html": _html,
}
