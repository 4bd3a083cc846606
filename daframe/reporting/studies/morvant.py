"""What the two experiments of Morvant et al. share: the names of their rows, and the goodness curves."""

from collections.abc import Callable, Sequence
from math import ceil
from typing import TYPE_CHECKING

import pandas as pd

from daframe.experiment.result import Result
from daframe.reporting.figures import colour, new_figure, plain
from daframe.reporting.runs import differences, label, marked, settings_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PROGRAMS = {("sf", ""): "Problem 4", ("sf_pairs", "hungarian"): "Problem 9", ("sf_pairs", "perfect"): "perfect pairs"}
SIMILARITIES = {"gaussian": "K", "gaussian_st": "K_ST"}
MAX_PANELS = 20


def row_names(results: Sequence[Result], own_key: str) -> list[str]:
    """The paper's names, followed by any setting but the columns' `own_key` in which runs of one name differ."""
    names = []
    for result in results:
        parts = _part(result, "method"), _part(result, "matcher")
        names.append(", ".join(filter(None, (PROGRAMS.get(parts, " ".join(parts).strip()), _similarity(result)))))
    settings = [
        {"dataset.name": name}
        | {key: value for key, value in settings_of(result).items() if key not in (own_key, "dataset.name")}
        for result, name in zip(results, names, strict=True)
    ]
    rests = (
        label({key: value for key, value in own.items() if key != "dataset.name"}) for own in differences(settings)
    )
    return [
        marked(", ".join(filter(None, (name, rest))), result)
        for result, name, rest in zip(results, names, rests, strict=True)
    ]


def goodness_figure(results: Sequence[Result], panel_of: Callable[[Result], str], columns: int) -> "Figure | None":
    """ε on the target over γ, averaged over runs: a line for each similarity. None if no run has the curve."""
    results = [result for result in results if "target_01" in result.tables.get("curve/goodness", ())]
    if not results:
        return None
    # Each method tunes its own width, so compare the similarities without the regulariser.
    results = [result for result in results if _part(result, "method") == "sf"] or results
    curves = pd.concat(
        result.tables["curve/goodness"].assign(panel=panel_of(result), similarity=_similarity(result))
        for result in results
    )
    panels, similarities = curves["panel"].unique()[:MAX_PANELS], sorted(set(curves["similarity"]))
    columns = min(columns, len(panels))
    rows = ceil(len(panels) / columns)
    figure, grid = new_figure(rows, columns, size=(max(4, 2.3 * columns), 2.3 * rows))
    for panel, axes in zip(panels, grid.flat, strict=False):
        for name, lines in curves[curves["panel"] == panel].groupby("similarity"):
            mean = lines.groupby("gamma")["target_01"].mean()
            axes.plot(mean.index, mean, color=colour(similarities.index(name)), label=plain(name))
        axes.set(title=plain(panel), xlabel="γ", xlim=(0, 1), ylim=(-0.02, 1.02))
    for axes in grid.flat[len(panels) :]:
        axes.set_visible(False)
    for axes in grid[:, 0]:
        axes.set_ylabel("ε on the target")
    grid[0, 0].legend(frameon=False, fontsize=8, loc="lower right")
    return figure


def _part(result: Result, kind: str) -> str:
    return (result.config.get(kind) or {}).get("name", "")


def _similarity(result: Result) -> str:
    return SIMILARITIES.get(_part(result, "similarity"), _part(result, "similarity"))
