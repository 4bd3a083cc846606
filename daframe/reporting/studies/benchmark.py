"""Settings against families of data: methods in a benchmark, or one method's parts in an ablation."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from daframe.experiment.result import Result
from daframe.registry import register
from daframe.reporting.runs import ORACLE_MARK, departures, label, settings_of
from daframe.reporting.studies.base import Study
from daframe.reporting.tables import MISSING, save_table

TITLES = {"target": "Accuracy (%) on the target rows adapted on", "test": "Accuracy (%) on held-out target rows"}


@register("study", "benchmark")
class Benchmark(Study):
    """Mean accuracy, with a row a setting and a column a dataset."""

    def write(self, results: Sequence[Result], folder: Path) -> str:
        """Write benchmark_target and, if rows were held out, benchmark_test."""
        runs = pd.DataFrame(
            {"method": name, "dataset": result.config["dataset"]["name"]}
            | {rows: result.metrics.get(f"accuracy/{rows}", float("nan")) for rows in TITLES}
            for result, name in zip(results, row_names(results), strict=True)
        )
        blocks = [
            f"{title}\n{save_table(_table(runs, rows), folder, f'benchmark_{rows}')}"
            for rows, title in TITLES.items()
            if runs[rows].notna().any()
        ]
        return "\n\n".join(blocks) or "The table of datasets needs runs with target labels."


def row_names(results: Sequence[Result]) -> list[str]:
    """The method, and what sets the run apart from that method's other runs."""
    names = {}
    for method in {result.config["method"]["name"] for result in results}:
        own = {index: run for index, run in enumerate(results) if run.config["method"]["name"] == method}
        for (index, run), changed in zip(own.items(), departures(list(map(_without_data, own.values()))), strict=True):
            names[index] = label({"method.name": method} | changed) + (ORACLE_MARK if run.oracle else "")
    return [names[index] for index in range(len(results))]


def _without_data(result: Result) -> dict[str, object]:
    return {key: value for key, value in settings_of(result).items() if not key.startswith("dataset.")}


def _table(runs: pd.DataFrame, rows: str) -> pd.DataFrame:
    groups = runs.groupby(["method", "dataset"], sort=False)[rows]
    order = {"index": runs["method"].unique(), "columns": runs["dataset"].unique()}
    means, counts = 100 * groups.mean().unstack().reindex(**order), groups.count().unstack().reindex(**order)
    # A mean over fewer tasks than the other settings finished can't be compared with theirs.
    means = means.where(counts == counts.max())
    means["mean"] = means.mean(axis=1, skipna=False)
    text = means.map(lambda value: MISSING if pd.isna(value) else f"{value:.1f}")
    return text.rename_axis(columns=None).reset_index()
