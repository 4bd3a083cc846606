"""The look of every figure. Nothing here touches pyplot or matplotlib's global settings."""

import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from daframe.files import replacing
from daframe.wording import printable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

#: Okabe and Ito's palette, which colour-blind readers can tell apart, and three more.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#332288", "#999933", "#882255", "#555555")
DOMAIN_COLOURS = {"source": "#8A94A0", "target": "#5B3FA8"}
FORMATS = ("png", "pdf", "svg")
MAX_LABEL = 60


def colour(index: int) -> str:
    return COLOURS[index % len(COLOURS)]


def plain(text: object, limit: int = MAX_LABEL) -> str:
    """A user's text as a label: short, on one line, and never read as mathematics or hidden from a legend."""
    line = " ".join(printable(text).split())
    line = line if len(line) <= limit else line[: limit - 1] + "…"
    return (" " if line.startswith("_") else "") + line.replace("$", r"\$")


def new_figure(rows: int = 1, columns: int = 1, size: tuple[float, float] = (6.4, 4.0)) -> tuple["Figure", Any]:
    """Start a figure in daframe's style.

    Parameters
    ----------
    rows, columns
        Of its grid of axes.
    size
        Its width and height in inches.

    Returns
    -------
    figure : Figure
    axes : array of shape (rows, columns)
    """
    from matplotlib.figure import Figure

    figure = Figure(figsize=size, layout="tight")
    grid = figure.subplots(rows, columns, squeeze=False)
    for axes in grid.flat:
        axes.spines[["top", "right"]].set_visible(False)
        axes.tick_params(labelsize=9)
    return figure, grid


def fixed_panels(rows: int, count: int, size: tuple[float, float], **margins: float) -> tuple["Figure", Any]:
    """Fixed margins, because an automatic layout draws the figure twice and every run pays for it."""
    figure, grid = new_figure(rows, count, size)
    figure.set_layout_engine(None)
    figure.subplots_adjust(**margins)
    for axes in grid.flat:
        axes.locator_params(nbins=4)
    return figure, grid.ravel()


def save_figure(figure: "Figure", folder: Path | str, name: str, formats: Iterable[str] = FORMATS) -> list[Path]:
    """Write a figure as folder/name.png and so on.

    Parameters
    ----------
    figure : Figure
    folder, name
        The folder is made if need be.
    formats
        The files' suffixes.

    Returns
    -------
    list of Path
        One a format.
    """
    Path(folder).mkdir(parents=True, exist_ok=True)
    paths = [Path(folder) / f"{name}.{suffix}" for suffix in formats]
    with warnings.catch_warnings():
        # The bundled font lacks some scripts; the tables beside each figure give those names in full.
        warnings.filterwarnings("ignore", "Glyph .* missing from font|Matplotlib currently does not support")
        for path in paths:
            with replacing(path) as draft:
                figure.savefig(draft, dpi=130)
    return paths
