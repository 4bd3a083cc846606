"""A run's report.html: one file that needs no network and runs no script."""

import base64
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from daframe.experiment.flat import flatten
from daframe.experiment.result import Result
from daframe.files import write_text
from daframe.reporting.figures import save_figure
from daframe.reporting.headline import key_figures, sentences, title
from daframe.reporting.plots import run_figures
from daframe.reporting.tables import render

_SCORES = {"accuracy": "Accuracy", "balanced_accuracy": "Balanced accuracy", "f1": "F1", "auc": "AUC"}
_DOMAINS = {"source": "source (training rows)", "target": "target", "test": "held-out target"}


def write_report(result: Result, folder: Path | str, formats: Iterable[str] = ()) -> Path:
    """Write folder/report.html, and its figures in folder/figures as PNG and in any further formats."""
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
        scores=_scores(result),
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


def fill(template: str, **values: Any) -> str:
    """Fill a template, with everything escaped."""
    from jinja2 import Environment, PackageLoader, StrictUndefined
    from markupsafe import Markup

    pages = Environment(loader=PackageLoader("daframe.reporting"), autoescape=True, undefined=StrictUndefined)
    pages.filters["table"] = lambda frame: Markup(f'<div class="scroll">{render(frame, "html")}</div>')
    pages.filters["percent"] = lambda share: f"{share:.0%}"
    return pages.get_template(template).render(values)


def _scores(result: Result) -> pd.DataFrame:
    rows = [
        {"measured on": name}
        | {
            heading: f"{result.metrics[f'{score}/{domain}']:.1%}"
            for score, heading in _SCORES.items()
            if f"{score}/{domain}" in result.metrics
        }
        for domain, name in _DOMAINS.items()
    ]
    return pd.DataFrame([row for row in rows if len(row) > 1])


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
