"""The figures that need labels: the calibration of the probabilities, and the confusions of many classes."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from daframe.diagnostics.labelling import audit
from daframe.experiment.result import Result
from daframe.reporting.figures import DOMAIN_COLOURS, fixed_panels, plain

if TYPE_CHECKING:
    from matplotlib.figure import Figure

#: The confusions of up to this many classes fit a phone's screen as a table.
MAX_TABULATED = 4
#: Past these numbers of classes, a figure has no room for the counts, or for the names.
MAX_COUNTED, MAX_NAMED = 12, 30


def confusion_matrix(result: Result) -> pd.DataFrame:
    """Rows by true class, columns by predicted class."""
    classes = list(result.tables["by_class"]["class"])
    pairs = result.tables["confusion"]
    counts = pairs.pivot(index="class", columns="predicted", values="rows")
    true_classes = list(dict.fromkeys([*classes, *pairs["class"]]))
    return counts.reindex(index=true_classes, columns=classes).fillna(0).astype(int)


def confusion(result: Result) -> "Figure":
    """Each cell is shaded by its share of the true class."""
    matrix = confusion_matrix(result)
    counts = matrix.to_numpy()
    shares = counts / np.maximum(1, counts.sum(axis=1, keepdims=True))
    figure, (axes,) = fixed_panels(1, 1, (4.2, 4.2), left=0.27, right=0.98, bottom=0.27, top=0.98)
    axes.imshow(shares, cmap="Purples", vmin=0, vmax=1, aspect="auto", interpolation="nearest")
    axes.set(xlabel="predicted class", ylabel="true class")
    if len(matrix) <= MAX_NAMED:
        size = 8 if len(matrix) <= MAX_COUNTED else 6
        for axis, names, rotation in ((axes.xaxis, matrix.columns, 90), (axes.yaxis, matrix.index, 0)):
            axis.set_ticks(range(len(names)), [plain(name, 12) for name in names], fontsize=size, rotation=rotation)
    if len(matrix) <= MAX_COUNTED:
        for row, column in np.argwhere(counts):
            ink = "white" if shares[row, column] > 0.6 else "black"
            axes.text(column, row, counts[row, column], ha="center", va="center", fontsize=7, color=ink)
    return figure


def calibration(result: Result) -> "Figure":
    """How often a class is true against the probability given to it, with exact 90% intervals."""
    bins = result.tables["calibration"].astype(float)
    sizes, hits = bins["rows"].astype(int), (bins["observed"] * bins["rows"]).round().astype(int)
    audits = [audit(right, size - right, confidence=0.9) for right, size in zip(hits, sizes, strict=True)]
    _, low, high = np.array(audits).T
    figure, (axes,) = fixed_panels(1, 1, (4.2, 3.6), left=0.17, right=0.96, bottom=0.15, top=0.97)
    # The probabilities of a rare class would otherwise crowd into one corner.
    end = max(bins["probability"].max(), high.max())
    axes.plot([0, end], [0, end], "--", color=DOMAIN_COLOURS["source"], linewidth=1, label="perfect calibration")
    axes.vlines(bins["probability"], low, high, color=DOMAIN_COLOURS["target"], alpha=0.35)
    axes.plot(bins["probability"], bins["observed"], "o-", color=DOMAIN_COLOURS["target"], markersize=4)
    positive = result.texts.get("positive")
    subject = "the predicted class" if positive is None else f"class {plain(positive, 20)}"
    axes.set(xlabel=f"probability given to {subject}", ylabel="share of rows that have it")
    axes.legend(frameon=False, fontsize=8, loc="upper left")
    return figure
