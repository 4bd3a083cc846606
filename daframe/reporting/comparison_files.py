"""A comparison as text in each format, and as a folder of tables and figures."""

import textwrap
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from daframe.datasets.writing import write_csv
from daframe.files import write_text
from daframe.reporting.comparison import Comparison
from daframe.reporting.figures import COLOURS, new_figure, plain, save_figure
from daframe.reporting.headline import WIDTH
from daframe.reporting.page import embedded, fill
from daframe.reporting.runs import is_share
from daframe.reporting.tables import markdown_text, printable, render, save_table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_PLOTTED = 60


def as_text(comparison: Comparison, form: str, title: str = "Comparison", images: tuple[Path, ...] = ()) -> str:
    """Both tables and their notes as `text`, `md`, `tex` or `html`; as `csv`, the unrounded figures by task."""
    if form == "csv":
        return render(_numbers(comparison), form)
    if form == "html":
        return fill("comparison.html", title=title, comparison=comparison, images=list(map(embedded, images)))
    notes = " ".join(map(printable, comparison.notes))
    if form == "tex":
        notes = textwrap.fill(notes, WIDTH, initial_indent="% ", subsequent_indent="% ")
    else:
        notes = markdown_text(notes) if form == "md" else textwrap.fill(notes, WIDTH)
    return "\n\n".join([render(comparison.by_task, form), render(comparison.overall, form), notes])


def write_comparison(comparison: Comparison, folder: Path, title: str) -> Path:
    """Write by_task.* and overall.*, runs.csv, the figure comparison.*, and report.html, which is returned."""
    save_table(comparison.by_task, folder, "by_task")
    save_table(comparison.overall, folder, "overall")
    write_csv(comparison.scores.rename(columns={"value": comparison.metric}), folder / "runs.csv")
    png = save_figure(figure_of(comparison), folder, "comparison")[0]
    page = folder / "report.html"
    write_text(page, as_text(comparison, "html", title, (png,)))
    return page


def _numbers(comparison: Comparison) -> pd.DataFrame:
    groups = comparison.scores.groupby(["task", "setting", "oracle"], sort=False)["value"]
    return groups.agg(seeds="count", mean="mean", deviation="std").reset_index()


def figure_of(comparison: Comparison) -> "Figure":
    """A row a setting: a dot for each task, or for each seed of a single task, and a bar at their mean."""
    scores, share = comparison.scores, is_share(comparison.metric)
    unit = "task" if scores["task"].nunique() > 1 else "seed"
    values = scores.groupby(["setting", unit], sort=False)["value"].mean() * (100 if share else 1)
    means = values.groupby("setting").mean().nlargest(MAX_PLOTTED)
    oracles = set(scores.loc[scores["oracle"], "setting"])
    figure, ((axes,),) = new_figure(size=(8, 1.3 + 0.3 * len(means)))
    for place, (name, mean) in enumerate(means.items()):
        shade = "#8A94A0" if name in oracles else COLOURS[0]
        axes.plot(values[name], [place] * len(values[name]), "o", color=shade, alpha=0.45, markersize=5)
        axes.plot(mean, place, "|", color="black", markersize=14, markeredgewidth=2)
    axes.set_yticks(range(len(means)), [plain(name) for name in means.index])
    axes.set_ylim(len(means) - 0.5, -0.5)
    axes.set_xlabel(f"{plain(comparison.metric)}{' (%)' * share}: a dot for each {unit}, and their mean")
    return figure
