"""What a sweep ends with: a table over seeds, and a plot over the swept variable."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from daframe import registry
from daframe.experiment.result import Result
from daframe.reporting.figures import COLOURS, colour, new_figure, plain, save_figure
from daframe.reporting.runs import differences, is_share, label, marked, settings_of, without_repeats
from daframe.reporting.tables import mean_deviation, save_table
from daframe.wording import printable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

#: Those that the runs have are shown, and the first of them is plotted.
METRICS = ("accuracy/target", "accuracy/test", "accuracy/target_estimate", "validation/score", "accuracy/source")
MAX_TERMINAL_ROWS = 60


def write_sweep(results: Sequence[Result], folder: Path | str, study: str | None = None) -> str:
    """Write sweep.csv, .md, .tex, .html, .png, .pdf and .svg.

    Parameters
    ----------
    results, folder
        The sweep's runs, and where to write.
    study
        The name of a study whose files to write too.

    Returns
    -------
    str
        The tables, as text to print.
    """
    if not results:
        return "No job finished, so there is no table."
    folder = Path(folder)
    metrics = [metric for metric in METRICS if any(metric in result.metrics for result in results)][:4]
    lines = save_table(sweep_table(results, metrics), folder, "sweep").splitlines()
    if len(lines) > MAX_TERMINAL_ROWS + 1:
        lines[MAX_TERMINAL_ROWS:] = [f"… and {len(lines) - MAX_TERMINAL_ROWS} more rows in sweep.csv."]
    blocks = ["\n".join(["Mean ± deviation over seeds; accuracies in percent.", *lines])]
    if metrics:
        save_figure(sweep_figure(results, metrics[0]), folder, "sweep")
    if study:
        blocks += write_studies(results, folder, study)
    return "\n\n".join(blocks)


def write_studies(results: Sequence[Result], folder: Path, study: str | None = None) -> list[str]:
    """Write the files of this study on all runs, or else of each study on the runs that name it; return their texts."""
    if study:
        return [registry.make("study", study).write(without_repeats(results), folder)]
    installed, texts = [plugin.name for plugin in registry.plugins("study")], []
    for name in dict.fromkeys(result.config["study"] for result in results if result.config.get("study")):
        if name in installed:
            texts += write_studies([result for result in results if result.config.get("study") == name], folder, name)
        else:
            texts.append(f"The tables of study={printable(name)} are left out: no plugin here has that name.")
    return texts


def sweep_table(results: Sequence[Result], metrics: Sequence[str]) -> pd.DataFrame:
    """One row for each combination of what varies, the seed apart."""
    groups: dict[str, list[Result]] = {}
    for result, own in zip(results, differences([settings_of(result) for result in results]), strict=True):
        groups.setdefault(_name(result, own), []).append(result)
    return pd.DataFrame(
        {"setting": name, "seeds": len(group)}
        | {key: mean_deviation((run.metrics.get(key, np.nan) for run in group), is_share(key)) for key in metrics}
        for name, group in groups.items()
    )


def sweep_figure(results: Sequence[Result], metric: str) -> "Figure":
    """The metric over the swept number with the most values, a line for each other setting; else a row a setting."""
    varying = differences([settings_of(result) for result in results])
    swept = _swept_number(varying)
    if not any(varying):
        swept, varying = "seed", [{"seed": result.config.get("seed", 0)} for result in results]
    points = pd.DataFrame(
        {
            "x": own.get(swept or ""),
            "line": _name(result, {key: value for key, value in own.items() if key != swept}),
            "whole": _name(result, own),
            "value": result.metrics.get(metric, np.nan) * (100 if is_share(metric) else 1),
        }
        for result, own in zip(results, varying, strict=True)
    )
    heading = plain(metric) + (" (%)" if is_share(metric) else "")
    if swept is None or points["line"].nunique() > 2 * len(COLOURS):
        return _rows(points, heading)
    return _lines(points, swept, heading)


def _name(result: Result, own: dict[str, Any]) -> str:
    method = (result.config.get("method") or {}).get("name", "all runs")
    return marked(label(own) or method, result)


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _swept_number(varying: list[dict[str, Any]]) -> str | None:
    values: dict[str, set[float]] = {}
    for own in varying:
        for key, value in own.items():
            if _is_number(value):
                values.setdefault(key, set()).add(value)
    return max((key for key in values if len(values[key]) > 1), key=lambda key: len(values[key]), default=None)


def _lines(points: pd.DataFrame, swept: str, heading: str) -> "Figure":
    figure, ((axes,),) = new_figure(size=(8, 4.2))
    on_axis = points["x"].map(_is_number) & points["x"].notna()
    for k, (name, rows) in enumerate(points[on_axis].groupby("line", sort=False)):
        stats = rows.groupby("x")["value"].agg(["mean", "std"]).fillna({"std": 0})
        x, style = stats.index.astype(float), "o-" if k < len(COLOURS) else "s-."
        axes.errorbar(x, stats["mean"], stats["std"], fmt=style, color=colour(k), capsize=3, ms=4, label=plain(name))
    # A setting that has no value of the swept variable, such as a baseline, is a level line.
    for k, (name, rows) in enumerate(points[~on_axis].groupby("whole", sort=False)):
        axes.axhline(rows["value"].mean(), linestyle="--", color=colour(-1 - k), label=plain(name))
    x = points["x"][on_axis].astype(float)
    if x.min() > 0 and x.max() >= 50 * x.min():
        axes.set_xscale("log")
    axes.set(xlabel=plain(swept), ylabel=heading)
    axes.legend(frameon=False, fontsize=8, loc="upper left", bbox_to_anchor=(1, 1))
    return figure


def _rows(points: pd.DataFrame, heading: str) -> "Figure":
    stats = points.groupby("whole", sort=False)["value"].agg(["mean", "std"]).fillna({"std": 0})
    if len(stats) > MAX_TERMINAL_ROWS:
        heading += f": the {MAX_TERMINAL_ROWS} highest of {len(stats)} settings"
        stats = stats.nlargest(MAX_TERMINAL_ROWS, "mean")
    figure, ((axes,),) = new_figure(size=(8, 1.2 + 0.26 * len(stats)))
    axes.errorbar(stats["mean"], range(len(stats)), xerr=stats["std"], fmt="o", color=COLOURS[0], capsize=3)
    axes.set_yticks(range(len(stats)), [plain(name) for name in stats.index])
    axes.set(xlabel=heading, ylim=(len(stats) - 0.5, -0.5))
    axes.grid(axis="y", color="#E6E9ED")
    return figure
