"""A comparison as text in each format, and as a folder of tables and figures."""

import textwrap
from pathlib import Path
from typing import Any

import pandas as pd

from daframe.datasets.writing import write_csv
from daframe.files import write_text
from daframe.reporting.comparison import TABLES, Comparison
from daframe.reporting.comparison_figures import critical_difference_figure, values_figure
from daframe.reporting.figures import save_figure
from daframe.reporting.headline import WIDTH
from daframe.reporting.page import embedded, fill, table_values
from daframe.reporting.tables import markdown_text, render, save_table
from daframe.wording import printable

#: The name of the figure that only a comparison with Friedman's test has.
DIAGRAM = "critical_difference"


def as_text(comparison: Comparison, form: str, title: str = "Comparison", images: tuple[Path, ...] = ()) -> str:
    """The tables, notes and conclusion as `text`, `md`, `tex` or `html`; as `csv`, the unrounded figures by task."""
    if form == "csv":
        return render(_numbers(comparison), form)
    if form == "html":
        shown = {image.stem: embedded(image) for image in images}
        cells = {name: _cells(getattr(comparison, name), comparison.bold[name]) for name in TABLES}
        return fill("comparison.html", title=title, comparison=comparison, tables=cells, images=shown)

    def paragraph(text: str) -> str:
        if form == "md":
            return markdown_text(printable(text))
        comment = "% " if form == "tex" else ""
        lines = textwrap.wrap(printable(text), WIDTH - len(comment), break_on_hyphens=False)
        return "\n".join(comment + line for line in lines)

    several_datasets = len(comparison.evidence.pairs.by_dataset) > 1
    tables = [comparison.table(name, form) for name in TABLES if name != "by_dataset" or several_datasets]
    return "\n\n".join([*tables, paragraph(" ".join(comparison.notes)), paragraph(comparison.conclusion)])


def write_comparison(comparison: Comparison, folder: Path | str, title: str = "Comparison") -> Path:
    """Write each table and figure in every format, runs.csv, and report.html, which is returned."""
    folder, evidence = Path(folder), comparison.evidence
    for name in TABLES:
        save_table(getattr(comparison, name), folder, name, comparison.bold[name])
    write_csv(comparison.runs, folder / "runs.csv")
    figures = {"comparison": values_figure(comparison)}
    if evidence.friedman:
        figures[DIAGRAM] = critical_difference_figure(evidence, evidence.friedman)
    images = tuple(save_figure(figure, folder, name)[0] for name, figure in figures.items())
    page = folder / "report.html"
    write_text(page, as_text(comparison, "html", title, images))
    return page


def _cells(table: pd.DataFrame, bold: pd.DataFrame) -> dict[str, Any]:
    return table_values(table) | {"bold": bold.to_numpy().tolist()}


def _numbers(comparison: Comparison) -> pd.DataFrame:
    groups = comparison.scores.groupby(["task", "setting", "oracle"], sort=False)
    numbers = groups["value"].agg(seeds="count", mean="mean", deviation="std")
    return numbers.assign(counted=groups["counted"].any()).reset_index()
