"""The estimates for a file of new rows: as text, and by period as a figure."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from daframe.datasets.writing import write_csv
from daframe.errors import DaframeError
from daframe.reporting.figures import COLOURS, DOMAIN_COLOURS, new_figure, save_figure
from daframe.reporting.score_tables import NAMES, interval_text, written
from daframe.reporting.tables import render

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SHOWN = ("accuracy", "balanced_accuracy", "auc", "f1")


def estimates_text(estimates: Mapping[str, tuple[float, float, float]]) -> str:
    rows = [
        (NAMES[name], written(name, estimates[name][0]), interval_text(name, *estimates[name][1:]))
        for name in NAMES
        if name in estimates
    ]
    return render(pd.DataFrame(rows, columns=["score", "estimated", "90% interval"]))


def periods_text(periods: pd.DataFrame) -> str:
    table = periods[["period", "rows"]].copy()
    for name in SHOWN:
        table[NAMES[name]] = [written(name, value) for value in periods[name]]
        if name == "accuracy":
            ends = zip(periods["accuracy_low"], periods["accuracy_high"], strict=True)
            table["90% interval"] = [interval_text(name, *pair) for pair in ends]
    return render(table.assign(**{"drifted in": periods["drifted_in"].replace("", None)}))


def write_periods(
    periods: pd.DataFrame, at_fit: Mapping[str, tuple[float, float, float]], predictions: Path, force: bool
) -> list[Path]:
    """Write the table and its figure beside the file of predictions, as NAME_periods.csv and NAME_periods.png."""
    name = f"{predictions.stem}_periods"
    table, picture = (predictions.with_name(f"{name}.{suffix}") for suffix in ("csv", "png"))
    if not force and (table.exists() or picture.exists()) and not _is_earlier_table(table):
        raise DaframeError(f"{table if table.exists() else picture} exists. Choose another --out, or add --force.")
    save_figure(periods_figure(periods, at_fit), predictions.parent, name, ["png"])
    write_csv(periods, table)
    return [table, picture]


def _is_earlier_table(path: Path) -> bool:
    if not path.is_file():
        return False
    header = rf"period,start,rows,drifted(,({'|'.join(NAMES)})(_low|_high)?)+(,drifted_in)?\s*"
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return re.fullmatch(header, file.readline()) is not None


def periods_figure(periods: pd.DataFrame, at_fit: Mapping[str, tuple[float, float, float]]) -> "Figure":
    """Each of `SHOWN` over time, against its estimate for the target that the model was fitted for."""
    from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

    starts, drifted = pd.to_datetime(periods["start"]), periods["drifted"].to_numpy(bool)
    figure, grid = new_figure(len(SHOWN), 1, (5.6, 7.0))
    ink = DOMAIN_COLOURS["target"]
    for axes, name in zip(grid.flat, SHOWN, strict=True):
        value, low, high = (100 * periods[name + end] for end in ("", "_low", "_high"))
        axes.vlines(starts, low, high, color=ink, alpha=0.3, linewidth=3, label="90% interval")
        axes.plot(starts, value, "o-", color=ink, markersize=4, label="estimate")
        axes.axhline(100 * at_fit[name][0], color=DOMAIN_COLOURS["source"], linestyle="--", label="the run's target")
        if drifted.any():
            axes.plot(starts[drifted], value[drifted], "s", color=COLOURS[1], markersize=6, label="drifted")
        axes.set_title(f"{NAMES[name]} (%)", fontsize=10, loc="left")
        axes.xaxis.set_major_locator(locator := AutoDateLocator(minticks=3, maxticks=8))
        axes.xaxis.set_major_formatter(ConciseDateFormatter(locator))
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="lower center", ncols=4, frameon=False, fontsize=8)
    figure.set_layout_engine("tight", rect=(0, 0.03, 1, 1))
    return figure
