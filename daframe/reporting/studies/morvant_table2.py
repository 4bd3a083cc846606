"""Table 2 and Figure 4 of Morvant et al.: the F-measure of each concept, and the similarities' goodness."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from daframe.experiment.result import Result
from daframe.registry import register
from daframe.reporting.figures import save_figure
from daframe.reporting.studies.base import Study
from daframe.reporting.studies.morvant import SIMILARITIES, goodness_figure, row_names
from daframe.reporting.tables import MISSING, save_table
from daframe.wording import printable

METHODS = {"Problem 4": "SF without distance regularisation", "Problem 9": "SF with distance regularisation"}
CAPTION = (
    "F-measure on the target, averaged over seeds. With two negatives a positive, always answering yes scores 0.5."
)


@register("study", "morvant_table2")
class MorvantTable2(Study):
    """Table 2 and Figure 4 of Morvant et al."""

    def write(self, results: Sequence[Result], folder: Path) -> str:
        """Write table2 and figure4, numbered if the runs cover several pairs of corpora or encoders."""
        results = [result for result in results if result.config["dataset"]["name"] == "concepts"]
        datasets = [
            {**result.config["dataset"], "concept": None, "encoder": result.config.get("encoder")} for result in results
        ]
        distinct = [each for index, each in enumerate(datasets) if each not in datasets[:index]]
        blocks = []
        for number, dataset in enumerate(distinct, start=1):
            own = [result for result, each in zip(results, datasets, strict=True) if each == dataset]
            suffix = f"_{number}" if len(distinct) > 1 else ""
            if figure := goodness_figure(sorted(own, key=_concept), _concept, columns=5):
                save_figure(figure, folder, f"figure4{suffix}")
            title = printable(f"Table 2{suffix.replace('_', '.')}: {dataset['source']} → {dataset['target']}")
            if encoder := dataset["encoder"]:
                title += printable(f", encoder={encoder['name']} {encoder.get('model') or ''}".rstrip())
            blocks.append("\n".join([title, save_table(table(own), folder, f"table2{suffix}"), CAPTION]))
        return "\n\n".join(blocks) or "Table 2 needs runs of dataset=concepts."


def table(results: Sequence[Result]) -> pd.DataFrame:
    """d_H, then a row for each method and similarity; a column for each concept, and their average."""
    records = []
    for result, name in zip(results, row_names(results, "dataset.concept"), strict=True):
        program, comma, rest = name.partition(",")
        records.append(("d_H", _concept(result), result.metrics.get("divergence/h")))
        records.append(
            (METHODS.get(program, program) + comma + rest, _concept(result), result.metrics.get("f1/target"))
        )
    values = pd.DataFrame(records, columns=["row", "concept", "value"]).astype({"value": float})
    means = values.groupby(["row", "concept"])["value"].mean().unstack()
    order = ["d_H", *(f"{method}, {similarity}" for method in METHODS.values() for similarity in SIMILARITIES.values())]
    means = means.loc[sorted(means.index, key=lambda row: order.index(row) if row in order else len(order))]
    # An average over fewer concepts than the other rows have would mislead.
    means.insert(means.shape[1], "Average", means.mean(axis=1, skipna=False), allow_duplicates=True)
    text = means.map(lambda value: MISSING if pd.isna(value) else f"{value:.3f}")
    return text.rename_axis(index="Concept", columns=None).reset_index()


def _concept(result: Result) -> str:
    concept = result.config["dataset"].get("concept")
    return "first shared" if concept is None else str(concept)
