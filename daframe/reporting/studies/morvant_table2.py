"""Table 2 and Figure 4 of Morvant et al.: the F-measure of each concept, and the similarities' goodness."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from daframe.experiment.result import Result
from daframe.reporting.figures import colour, new_figure, plain, save_figure
from daframe.reporting.runs import ORACLE_MARK, differences, label, settings_of
from daframe.reporting.tables import MISSING, printable, save_table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

METHODS = {"sf": "SF without distance regularisation", "sf_pairs": "SF with distance regularisation"}
SIMILARITIES = {"gaussian": "K", "gaussian_st": "K_ST"}
MAX_PANELS = 20
CAPTION = (
    "F-measure on the target, averaged over seeds. With two negatives a positive, always answering yes scores 0.5."
)


def write(results: Sequence[Result], folder: Path) -> str:
    """Write table2 and figure4, numbered if the runs cover several pairs of corpora, and return the tables' text."""
    results = [result for result in results if result.config["dataset"]["name"] == "concepts"]
    datasets = [{**result.config["dataset"], "concept": None} for result in results]
    distinct = [each for index, each in enumerate(datasets) if each not in datasets[:index]]
    blocks = []
    for number, dataset in enumerate(distinct, start=1):
        own = [result for result, each in zip(results, datasets, strict=True) if each == dataset]
        suffix = f"_{number}" if len(distinct) > 1 else ""
        if curves := [result for result in own if "target_01" in result.tables.get("curve/goodness", ())]:
            save_figure(goodness_figure(curves), folder, f"figure4{suffix}")
        title = printable(f"Table 2{suffix.replace('_', '.')}: {dataset['source']} → {dataset['target']}")
        blocks.append("\n".join([title, save_table(table(own), folder, f"table2{suffix}"), CAPTION]))
    return "\n\n".join(blocks) or "Table 2 needs runs of dataset=concepts."


def table(results: Sequence[Result]) -> pd.DataFrame:
    """d_H, then a row for each method and similarity; a column for each concept, and their average."""
    records = []
    for result, name in zip(results, _row_names(results), strict=True):
        records.append(("d_H", _concept(result), result.metrics.get("divergence/h")))
        records.append((name, _concept(result), result.metrics.get("f1/target")))
    values = pd.DataFrame(records, columns=["row", "concept", "value"]).astype({"value": float})
    means = values.groupby(["row", "concept"])["value"].mean().unstack()
    order = ["d_H", *(f"{method}, {similarity}" for method in METHODS.values() for similarity in SIMILARITIES.values())]
    means = means.loc[sorted(means.index, key=lambda row: order.index(row) if row in order else len(order))]
    # An average over fewer concepts than the other rows have would mislead.
    means.insert(means.shape[1], "Average", means.mean(axis=1, skipna=False), allow_duplicates=True)
    text = means.map(lambda value: MISSING if pd.isna(value) else f"{value:.3f}")
    return text.rename_axis(index="Concept", columns=None).reset_index()


def goodness_figure(results: Sequence[Result]) -> "Figure":
    """ε on the target over γ: a panel for each concept, and a line for each similarity."""
    # Each method tunes its own width, so compare the similarities without the regulariser.
    results = [result for result in results if result.config["method"]["name"] == "sf"] or results
    curves = pd.concat(
        result.tables["curve/goodness"].assign(concept=_concept(result), similarity=_similarity(result))
        for result in results
    )
    concepts, similarities = sorted(set(curves["concept"]))[:MAX_PANELS], sorted(set(curves["similarity"]))
    columns = min(5, len(concepts))
    rows = -(-len(concepts) // columns)
    figure, grid = new_figure(rows, columns, size=(max(4, 2.3 * columns), 2.3 * rows))
    for concept, axes in zip(concepts, grid.flat, strict=False):
        for name, lines in curves[curves["concept"] == concept].groupby("similarity"):
            mean = lines.groupby("gamma")["target_01"].mean()
            axes.plot(mean.index, mean, color=colour(similarities.index(name)), label=plain(name))
        axes.set(title=plain(concept), xlabel="γ", xlim=(0, 1), ylim=(-0.02, 1.02))
    for axes in grid.flat[len(concepts) :]:
        axes.set_visible(False)
    for axes in grid[:, 0]:
        axes.set_ylabel("ε on the target")
    grid[0, 0].legend(frameon=False, fontsize=8, loc="lower right")
    return figure


def _concept(result: Result) -> str:
    concept = result.config["dataset"].get("concept")
    return "first shared" if concept is None else str(concept)


def _similarity(result: Result) -> str:
    name = (result.config.get("similarity") or {}).get("name", "")
    return SIMILARITIES.get(name, name)


def _row_names(results: Sequence[Result]) -> list[str]:
    """The paper's names, followed by any other setting that the runs differ in."""
    settings = [{k: v for k, v in settings_of(result).items() if not k.startswith("dataset.")} for result in results]
    names = []
    for result, own in zip(results, differences(settings), strict=True):
        method = result.config["method"]["name"]
        rest = label({key: value for key, value in own.items() if key not in ("method.name", "similarity.name")})
        words = filter(None, (METHODS.get(method, method), _similarity(result), rest))
        names.append(", ".join(words) + (ORACLE_MARK if result.oracle else ""))
    return names
