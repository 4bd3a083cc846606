"""Table 1, Figure 2 and Figure 3 of Morvant et al.: the rotated moons."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from daframe.experiment.result import Result
from daframe.registry import make, register
from daframe.reporting.figures import colour, new_figure, save_figure
from daframe.reporting.studies import morvant
from daframe.reporting.studies.base import Study
from daframe.reporting.tables import MISSING, mean_deviation, save_table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

#: The paper's own figures, shown beside ours.
PAPER_ANGLES: tuple[float, ...] = (20, 30, 40, 50, 60, 70, 80, 90)
PAPER = {
    "d_H": (0.58, 1.16, 1.31, 1.34, 1.34, 1.32, 1.33, 1.31),
    "Problem 4, K": (88, 70, 59, 47, 34, 23, 21, 19),
    "Problem 4, K_ST": (79, 56, 56, 43, 41, 37, 36, 40),
    "Problem 9, K": (98, 92, 83, 70, 54, 43, 38, 35),
    "Problem 9, K_ST": (93, 86, 72, 72, 69, 67, 63, 58),
    "perfect pairs, K (oracle)": (99, 96, 86, 73, 65, 56, 47, 39),
    "perfect pairs, K_ST (oracle)": (97, 92, 83, 75, 73, 73, 69, 60),
}
FIGURE3_ANGLE = 50
CAPTION = "Accuracy on the held-out target sample in percent: mean ± deviation over seeds."


@register("study", "morvant_table1")
class MorvantTable1(Study):
    """Table 1, Figure 2 and Figure 3 of Morvant et al."""

    def write(self, results: Sequence[Result], folder: Path) -> str:
        """Write table1, figure2 and figure3, and return the table's text."""
        results = sorted((result for result in results if result.config["dataset"]["name"] == "moons"), key=_angle)
        if not results:
            return "Table 1 needs runs of dataset=moons."
        if figure := morvant.goodness_figure(results, _title, columns=4):
            save_figure(figure, folder, "figure2")
        save_figure(
            samples_figure(min(results, key=lambda result: abs(_angle(result) - FIGURE3_ANGLE))), folder, "figure3"
        )
        return "\n".join(["Table 1", save_table(table(results), folder, "table1"), CAPTION])


def table(results: Sequence[Result]) -> pd.DataFrame:
    """A column an angle, and their mean; each row of ours above the paper's."""
    titles = {_angle(result): _title(result) for result in results}
    values: dict[str, dict[float, list[float]]] = {}
    for result, name in zip(results, morvant.row_names(results, own_key="dataset.angle"), strict=True):
        for row, metric in ("d_H", "divergence/h"), (name, "accuracy/test"):
            values.setdefault(row, {angle: [] for angle in titles})[_angle(result)].append(
                result.metrics.get(metric, np.nan)
            )
    rows = []
    in_paper = [name for name in PAPER if name in values]
    for name in in_paper + [name for name in values if name not in PAPER]:
        means = [pd.Series(each, dtype=float).mean() for each in values[name].values()]
        if name == "d_H":
            rows.append([name, *(_fixed(mean, 2) for mean in (*means, np.mean(means)))])
        else:
            rows.append([name, *map(mean_deviation, values[name].values()), _fixed(100 * np.mean(means), 1)])
        printed = [dict(zip(PAPER_ANGLES, PAPER.get(name, ()), strict=False)).get(angle, np.nan) for angle in titles]
        if not np.isnan(printed).all():
            cells = (_fixed(value, 2 if name == "d_H" else 0) for value in printed)
            rows.append(["(the paper)", *cells, _fixed(float(np.mean(printed)), 2 if name == "d_H" else 1)])
    return pd.DataFrame(rows, columns=["Rotation", *titles.values(), "Mean"])


def samples_figure(result: Result) -> "Figure":
    data = make("dataset", result.config["dataset"]).load(result.config["seed"])
    figure, grid = new_figure(1, 2, size=(8, 4))
    panels = ("Source", data.X, data.y), (f"Target, rotated by {_title(result)}", data.X_target, data.y_target)
    for axes, (title, X, y) in zip(grid.flat, panels, strict=True):
        for label, marker in enumerate("_+"):
            axes.scatter(*X[y == label].T, color=colour(label), marker=marker, linewidths=1)
        axes.set(title=title, aspect="equal", xlim=(-1.3, 2.3), ylim=(-1.55, 2.05))
    return figure


def _angle(result: Result) -> float:
    return result.config["dataset"]["angle"]


def _title(result: Result) -> str:
    return f"{_angle(result):g}°"


def _fixed(value: float, decimals: int) -> str:
    return MISSING if np.isnan(value) else f"{value:.{decimals}f}"
