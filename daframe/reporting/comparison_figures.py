"""A comparison's two figures: each setting's values, and the critical-difference diagram."""

from math import ceil
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from daframe.reporting.comparison import Comparison
from daframe.reporting.evidence import PairedTests
from daframe.reporting.figures import COLOURS, DOMAIN_COLOURS, new_figure, plain
from daframe.reporting.runs import ORACLE_MARK, is_share, lower_is_better
from daframe.reporting.significance import LEVEL, Friedman
from daframe.wording import counted

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_PLOTTED = 60
MAX_TICKS = 15
#: The diagram's measures in inches: its axis, a line of names, and a character of one, generously.
AXIS_WIDTH, LINE_HEIGHT, CHARACTER_WIDTH = 4.5, 0.22, 0.085
#: The distance between two bars, in lines.
BAR_STEP = 0.4


def values_figure(comparison: Comparison) -> "Figure":
    """A row a setting: a dot for each unit, or for each seed of a single task, and a bar at their mean."""
    pairs, share = comparison.evidence.pairs, is_share(comparison.metric)
    unit, values, shared = pairs.unit, pairs.values, comparison.scores.query("counted")
    if shared["task"].nunique() == 1 and unit != "seed":
        unit, values = "seed", shared.pivot(index="seed", columns="setting", values="value")
    values = values * (100 if share else 1)
    means = values.mean().sort_values(ascending=lower_is_better(comparison.metric))[:MAX_PLOTTED]
    figure, ((axes,),) = new_figure(size=(8, 1.3 + 0.3 * len(means)))
    for place, (name, mean) in enumerate(means.items()):
        shade = DOMAIN_COLOURS["source"] if name.endswith(ORACLE_MARK) else COLOURS[0]
        axes.plot(values[name], [place] * len(values), "o", color=shade, alpha=0.45, markersize=5)
        axes.plot(mean, place, "|", color="black", markersize=14, markeredgewidth=2)
    axes.set_yticks(range(len(means)), [_marked(name) for name in means.index])
    axes.set_ylim(len(means) - 0.5, -0.5)
    heading = plain(comparison.evidence.heading) + (" (%)" if share else "")
    axes.set_xlabel(f"{heading}: a dot for each {unit}, and their mean")
    return figure


def _marked(name: str) -> str:
    """A long name is cut before an oracle's mark."""
    bare = name.removesuffix(ORACLE_MARK)
    return plain(bare) + name.removeprefix(bare)


def not_told_apart(ranks: pd.Series, friedman: Friedman) -> list[tuple[float, float]]:
    """The lowest and highest mean rank of each largest group of settings with no significant difference in it."""
    ordered = np.sort(ranks.to_numpy())
    if friedman.p > LEVEL:
        return [(ordered[0], ordered[-1])]
    ends = np.searchsorted(ordered, ordered + friedman.critical_difference) - 1
    starts = [start for start, end in enumerate(ends) if end > start and (start == 0 or end > ends[start - 1])]
    return [(ordered[start], ordered[ends[start]]) for start in starts]


def critical_difference_figure(evidence: PairedTests, friedman: Friedman) -> "Figure":
    """The settings on an axis of mean ranks, the best on the left. A bar joins those that are not told apart."""
    count, ranks = len(evidence.ranks), evidence.ranks.sort_values(kind="stable")
    bars = not_told_apart(ranks[:MAX_PLOTTED], friedman)
    ranks = ranks[:MAX_PLOTTED]
    labels = [f"{plain(name)} ({rank:.2f})" for name, rank in ranks.items()]
    on_left = (len(ranks) + 1) // 2
    first_line = 1 + BAR_STEP * len(bars)
    bottom, top = first_line + on_left + 1, -3
    # Each side is as wide as its longest name needs.
    left, right = (CHARACTER_WIDTH * max(map(len, side)) + 0.3 for side in (labels[:on_left], labels[on_left:]))
    figure, ((axes,),) = new_figure(size=(left + AXIS_WIDTH + right, LINE_HEIGHT * (bottom - top)))
    figure.set_layout_engine(None)
    axes.set_position((0, 0, 1, 1))
    # With few units, the critical difference is longer than the range of ranks.
    inch = max(count - 1, friedman.critical_difference) / AXIS_WIDTH
    axes.set(xlim=(1 - left * inch, 1 + (AXIS_WIDTH + right) * inch), ylim=(bottom, top))
    axes.set_axis_off()
    thin = {"color": "black", "linewidth": 0.8}

    axes.plot([1, count], [0, 0], **thin)
    for tick in range(1, count + 1, ceil(count / MAX_TICKS)):
        axes.plot([tick, tick], [0, -0.25], **thin)
        axes.text(tick, -0.35, str(tick), ha="center", va="bottom", fontsize=9)
    axes.plot([1, 1 + friedman.critical_difference], [-1.7, -1.7], marker="|", **thin)
    axes.text(1, -2, f"critical difference {friedman.critical_difference:.2f}", va="bottom", fontsize=9)
    for place, (text, rank) in enumerate(zip(labels, ranks, strict=True)):
        # The outermost ranks take the top lines, so that no lines cross.
        line, edge, outward = (place, 1, -1) if place < on_left else (len(ranks) - 1 - place, count, 1)
        height = first_line + line
        axes.plot([rank, rank, edge + 0.1 * outward * inch], [0, height, height], **thin)
        side = "right" if outward < 0 else "left"
        axes.text(edge + 0.15 * outward * inch, height, text, ha=side, va="center", fontsize=9)
    for place, (low, high) in enumerate(bars):
        height = BAR_STEP * (place + 1.25)
        axes.plot([low - 0.03 * inch, high + 0.03 * inch], [height, height], color=COLOURS[0], linewidth=3)
    caption = f"Mean rank over {counted(len(evidence.fair), evidence.pairs.unit)}; Friedman's p ≈ {friedman.p:.2g}"
    axes.text(1 + AXIS_WIDTH * inch / 2, bottom - 0.7, caption, ha="center", va="center", fontsize=9)
    return figure
