"""A run's report.html: one file that needs no network and runs no script."""

import base64
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from daframe.experiment.flat import flatten
from daframe.experiment.result import Result
from daframe.files import write_text
from daframe.reporting import score_tables
from daframe.reporting.figures import save_figure
from daframe.reporting.headline import handled_heading, key_figures, score_remarks, sentences, title
from daframe.reporting.label_plots import confusion_matrix
from daframe.reporting.numbering import column_label, with_places
from daframe.reporting.plots import run_figures
from daframe.reporting.tables import cells_of

#: On a phone, a table with more columns than this shows each row as a block of labelled values.
MAX_NARROW_COLUMNS = 3


def write_report(result: Result, folder: Path | str, formats: Iterable[str] = ()) -> Path:
    """Write folder/report.html, and its figures in folder/figures.

    Parameters
    ----------
    result : Result
    folder
        It is made if need be.
    formats
        The figures' formats beside PNG, such as `pdf`.

    Returns
    -------
    Path
        The report's.
    """
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    images = {
        name: embedded(save_figure(figure, folder / "figures", name, dict.fromkeys(["png", *formats]))[0])
        for name, figure in run_figures(result)
    }
    page = fill(
        "report.html",
        title=title(result),
        result=result,
        images=images,
        key_figures=key_figures(result),
        findings=sentences(result, "findings"),
        handled=sentences(result, "handled"),
        handled_heading=handled_heading(result),
        reasons=sentences(result, "verdict"),
        scores=score_tables.scores(result),
        score_remarks=score_remarks(result),
        labelled_rows=score_tables.DOMAINS.get(result.texts.get("confusion", "")),
        by_class=partial(score_tables.by_class, result),
        estimated_by_class=partial(score_tables.estimated_by_class, result),
        confusion_matrix=partial(confusion_matrix, result),
        column_label=partial(column_label, result),
        with_places=partial(with_places, result),
        bound_terms=lambda terms: terms.pivot_table("value", "bound", "term", sort=False).reset_index(),
        explained=lambda *groups: _explained(result, groups),
        settings=pd.DataFrame([(key, str(value)) for key, value in flatten(result.config)], columns=["key", "value"]),
        metrics=pd.DataFrame(sorted(result.metrics.items()), columns=["metric", "value"]),
        absent=pd.DataFrame(sorted(result.absent.items()), columns=["metric", "why it is absent"]),
    )
    write_text(folder / "report.html", page)
    return folder / "report.html"


def embedded(png: Path) -> str:
    return "data:image/png;base64," + base64.b64encode(png.read_bytes()).decode()


def table_values(frame: pd.DataFrame, max_narrow_columns: int = MAX_NARROW_COLUMNS) -> dict[str, Any]:
    """What the template table.html takes."""
    (headings, *rows), numeric = cells_of(frame)
    return {"headings": headings, "rows": rows, "numeric": numeric, "stacked": len(headings) > max_narrow_columns}


def fill(template: str, **values: Any) -> str:
    """Fill a template, with everything escaped."""
    from jinja2 import Environment, PackageLoader, StrictUndefined
    from markupsafe import Markup

    pages = Environment(loader=PackageLoader("daframe.reporting"), autoescape=True, undefined=StrictUndefined)

    def table(frame: pd.DataFrame, max_narrow_columns: int = MAX_NARROW_COLUMNS) -> Markup:
        return Markup(pages.get_template("table.html").render(table_values(frame, max_narrow_columns)))

    pages.filters["table"] = table
    pages.filters["percent"] = lambda share: f"{share:.0%}"
    return pages.get_template(template).render(values)


def _explained(result: Result, groups: tuple[str, ...]) -> pd.DataFrame:
    """The metrics of these groups, each with its meaning or the reason for its absence."""
    rows = [(name, value, result.texts.get(name, "")) for name, value in result.metrics.items()]
    by_reason: dict[str, list[str]] = {}
    for name, reason in result.absent.items():
        if name.split("/")[0] in groups:
            by_reason.setdefault(reason, []).append(name)
    rows = [row for row in rows if row[0].split("/")[0] in groups]
    absent = [(", ".join(names), None, reason) for reason, names in by_reason.items()]
    return pd.DataFrame([*rows, *absent], columns=["measure", "value", "meaning"])
