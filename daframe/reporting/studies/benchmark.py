"""The comparison of methods: a row a method and a column a dataset, on the rows adapted on and on held-out ones."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from daframe.experiment.result import Result
from daframe.reporting.runs import ORACLE_MARK, differences, label, settings_of
from daframe.reporting.tables import MISSING, save_table

TITLES = {"target": "Accuracy (%) on the target rows adapted on", "test": "Accuracy (%) on held-out target rows"}


def write(results: Sequence[Result], folder: Path) -> str:
    """Write benchmark_target and benchmark_test, and return their text."""
    settings = [{k: v for k, v in settings_of(result).items() if not k.startswith("dataset.")} for result in results]
    runs = pd.DataFrame(
        {
            "method": (label(own) or result.config["method"]["name"]) + ORACLE_MARK * result.oracle,
            "dataset": result.config["dataset"]["name"],
        }
        | {rows: result.metrics.get(f"accuracy/{rows}", float("nan")) for rows in TITLES}
        for result, own in zip(results, differences(settings), strict=True)
    )
    blocks = []
    for rows, title in TITLES.items():
        groups = runs.groupby(["method", "dataset"], sort=False)[rows]
        means, counts = 100 * groups.mean().unstack(), groups.count().unstack()
        # A mean over fewer tasks than the other methods finished can't be compared with theirs.
        means = means.where(counts == counts.max())
        means["mean"] = means.mean(axis=1, skipna=False)
        text = means.map(lambda value: MISSING if pd.isna(value) else f"{value:.1f}").rename_axis(columns=None)
        blocks.append(f"{title}\n{save_table(text.reset_index(), folder, f'benchmark_{rows}')}")
    return "\n\n".join(blocks)
