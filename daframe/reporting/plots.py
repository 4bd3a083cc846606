"""The figures of one run, each drawn from the Result's tables."""

from collections.abc import Iterator
from math import ceil
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from daframe.experiment.result import Result
from daframe.reporting.figures import COLOURS, DOMAIN_COLOURS, colour, fixed_panels, plain
from daframe.reporting.label_plots import MAX_TABULATED, calibration, confusion
from daframe.reporting.numbering import column_label

if TYPE_CHECKING:
    from matplotlib.figure import Figure

#: In inches. The labels of a figure this wide stay legible on a phone.
NARROW = 5.4
_ABOVE = {"frameon": False, "fontsize": 8, "ncols": 2, "loc": "lower center", "bbox_to_anchor": (0.46, 1)}


def run_figures(result: Result) -> Iterator[tuple[str, "Figure"]]:
    """Each figure for which the run has the evidence, with its name."""
    for name, table, draw in (
        ("domains", "projection", domains),
        ("columns", "shift_histograms", columns),
        ("calibration", "calibration", calibration),
        ("goodness", "curve/goodness", goodness),
        ("margins", "margins", margins),
    ):
        if len(result.tables.get(table, ())):
            yield name, draw(result)
    if len(result.tables.get("by_class", ())) > MAX_TABULATED:
        yield "confusion", confusion(result)


def domains(result: Result) -> "Figure":
    """The source by its labels and the target by its predictions, over the decision regions if there are any."""
    points, grid = result.tables["projection"], result.tables.get("boundary")
    classes = list(result.tables["classes"]["class"])
    figure, panels = fixed_panels(1, 2, (NARROW, 3.4), left=0.11, right=0.99, bottom=0.29, top=0.92, wspace=0.06)
    extent = points if grid is None else grid
    titles = {"source": "Source, by its labels", "target": "Target, by prediction"}
    for axes, (domain, heading) in zip(panels, titles.items(), strict=True):
        if grid is not None:
            _regions(axes, grid)
        own, other = points[points["domain"] == domain], points[~points["domain"].isin([domain, "landmark"])]
        axes.scatter(other["x"], other["y"], s=3, color="#B8BEC6", linewidths=0)
        axes.scatter(own["x"], own["y"], s=8, color=[colour(k) for k in own["class"]], linewidths=0)
        axes.update_datalim(extent[["x", "y"]].to_numpy())
        axes.margins(0.04 if grid is None else 0)
        axes.set_title(heading, fontsize=11, y=1)
        axes.set_xlabel(plain(result.texts["projection/x"]))
    marks = points[points["domain"] == "landmark"]
    panels[0].set_ylabel(plain(result.texts["projection/y"]))
    panels[1].tick_params(labelleft=False)
    if len(classes) <= len(COLOURS):  # More classes share colours, which a legend can't explain.
        for k, name in enumerate(classes):
            label = plain(f"class {name}" if name.isdecimal() else name, 24 if len(classes) < 4 else 12)
            panels[1].scatter([], [], s=20, color=colour(k), label=label)
    panels[1].scatter([], [], s=10, color="#B8BEC6", label="other domain")
    if len(marks):
        panels[1].scatter(marks["x"], marks["y"], s=45, facecolors="none", edgecolors="black", label="landmark")
    figure.legend(loc="lower center", ncols=4, frameon=False, fontsize=8, borderpad=0, labelspacing=0.2)
    return figure


def _regions(axes: Any, grid: pd.DataFrame) -> None:
    for k in grid["class"].unique():
        # Signing the lead over the runner-up puts the boundary between the grid's points, so that it is smooth.
        signed = grid.assign(z=np.where(grid["class"] == k, 1, -1) * (grid["lead"] + 1e-9))
        z = signed.pivot(index="y", columns="x", values="z")
        axes.contourf(z.columns, z.index, z, levels=[0, np.inf], colors=[colour(k)], alpha=0.13)


def columns(result: Result) -> "Figure":
    """Both domains' distributions of the columns that shifted most."""
    shown = list(result.tables["shift_histograms"].groupby("column", sort=False))
    across = min(2, len(shown))
    down = ceil(len(shown) / across)
    height = 1.6 * down + 0.55
    edges = {"left": 0.06, "right": 0.98, "bottom": 0.6 / height, "top": 1 - 0.6 / height}
    figure, panels = fixed_panels(down, across, (NARROW, height), hspace=0.9, wspace=0.12, **edges)
    for axes, (name, bins) in zip(panels, shown, strict=False):
        _histogram(axes, bins)
        axes.set_title(plain(column_label(result, name), 30), fontsize=10, y=1)
        axes.set_yticks([])
        axes.spines["left"].set_visible(False)
    for axes in panels[len(shown) :]:
        axes.remove()
    figure.legend(*panels[0].get_legend_handles_labels(), loc="upper center", ncols=2, frameon=False, borderpad=0)
    return figure


def _histogram(axes: Any, bins: pd.DataFrame) -> None:
    places = np.arange(len(bins))
    for start, domain in ((-0.42, "source"), (0, "target")):
        # One stepped outline for all the bars draws many times faster than a rectangle each.
        edges = np.column_stack([places + start, places + start + 0.42]).ravel()
        heights = np.column_stack([bins[domain], np.zeros(len(bins))]).ravel()[:-1]
        axes.stairs(heights, edges, fill=True, color=DOMAIN_COLOURS[domain], label=domain)
    named = np.flatnonzero(bins["tick"] != "")
    crowded = len(named) * max(bins["tick"].str.len()) > 42
    labels = [plain(text, 9) for text in bins["tick"].iloc[named]]
    axes.set_xticks(named, labels, fontsize=8, rotation=30 if crowded else 0)


def _single() -> tuple["Figure", Any]:
    figure, (axes,) = fixed_panels(1, 1, (4.2, 3.2), left=0.16, right=0.97, bottom=0.16, top=0.86)
    return figure, axes


def goodness(result: Result) -> "Figure":
    curves = result.tables["curve/goodness"]
    figure, axes = _single()
    for name in curves.columns[1:]:
        domain, _, loss = name.partition("_")
        style, meaning = ("-", "share below γ") if loss == "01" else ("--", "hinge loss")
        values = curves[name].astype(float)
        if values.notna().any():
            axes.plot(curves.iloc[:, 0], values, style, color=DOMAIN_COLOURS.get(domain), label=f"{domain}, {meaning}")
    axes.set(xlabel="margin γ", ylabel="goodness ε (lower is better)")
    axes.legend(**_ABOVE)
    return figure


def margins(result: Result) -> "Figure":
    table = result.tables["margins"]
    figure, axes = _single()
    edges = np.histogram_bin_edges(table["margin"], 30)
    for domain, rows in table.groupby("domain", sort=False):
        shares = np.histogram(rows["margin"], edges)[0] / len(rows)
        axes.stairs(shares, edges, fill=True, alpha=0.6, color=DOMAIN_COLOURS.get(domain), label=plain(domain))
    axes.axvline(0, color="black", linewidth=0.8)
    axes.set(xlabel="margin", ylabel="share of rows")
    axes.legend(**_ABOVE)
    return figure
