"""Settings against families of data: methods in a benchmark, or one method's parts in an ablation."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from daframe.experiment.result import Result
from daframe.registry import register
from daframe.reporting.runs import departures, label, marked, settings_of
from daframe.reporting.studies.base import Study
from daframe.reporting.tables import MISSING, best_cells, save_table

TITLES = {"target": "Accuracy (%) on the target rows adapted on", "test": "Accuracy (%) on held-out target rows"}


@register("study", "benchmark")
class BenchmarkTable(Study):
    """Mean accuracy, with a row a setting and a column a dataset."""

    def write(self, results: Sequence[Result], folder: Path) -> str:
        """Write benchmark_target and, if rows were held out, benchmark_test."""
        runs = pd.DataFrame(
            {"method": name, "dataset": result.config["dataset"]["name"], "split": split_of(result)}
            | {rows: result.metrics.get(f"accuracy/{rows}", float("nan")) for rows in TITLES}
            for result, name in zip(results, row_names(results), strict=True)
        )
        blocks = [
            f"{title}\n{save_means(by_dataset(runs, rows), folder, f'benchmark_{rows}')}"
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
            names[index] = marked(label({"method.name": method} | changed), run)
    return [names[index] for index in range(len(results))]


def split_of(result: Result) -> str:
    """Names the run's data, which the other settings' runs on it share."""
    data = sorted(item for item in settings_of(result).items() if item[0].startswith("dataset."))
    return f"{data} {result.config.get('seed')}"


def dataset_means(runs: pd.DataFrame, keys: list[str], value: str) -> pd.DataFrame:
    """In percent, a column a dataset. A mean that lacks one of the dataset's splits can't be compared, so it is NaN."""
    splits = runs.groupby("dataset", sort=False)["split"].nunique()
    groups = runs.groupby([*keys, "dataset"], sort=False)[value]
    means, counts = (each.unstack().reindex(columns=splits.index) for each in (groups.mean(), groups.count()))
    return 100 * means.where(counts >= splits)


def save_means(means: pd.DataFrame, folder: Path, name: str, lowest: bool = False) -> str:
    """Write a table with a row a method, and the best of each column in bold."""
    text = means.map(lambda value: MISSING if pd.isna(value) else f"{value:z.1f}")
    table = text.rename_axis(index="method", columns=None).reset_index()
    return save_table(table, folder, name, bold=best_cells(table, lowest=lowest))


def by_dataset(runs: pd.DataFrame, value: str) -> pd.DataFrame:
    means = dataset_means(runs, ["method"], value).reindex(runs["method"].unique())
    return means.assign(mean=means.mean(axis=1, skipna=False))


def _without_data(result: Result) -> dict[str, object]:
    return {key: value for key, value in settings_of(result).items() if not key.startswith("dataset.")}
