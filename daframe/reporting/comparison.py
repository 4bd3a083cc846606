"""An experiment's runs, compared: settings against tasks, mean ranks, and paired tests against no adaptation."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import wilcoxon

from daframe.arrays import Array
from daframe.errors import unknown
from daframe.experiment.result import Result
from daframe.reporting.runs import ORACLE_MARK, differences, is_share, label, natural_order, settings_of
from daframe.reporting.tables import MISSING, cell, mean_deviation

BASELINE = "source_only"
#: With fewer pairs, a two-sided signed-rank test can't reach 5%.
MIN_PAIRS = 6
MAX_TASK_COLUMNS = 8
_LOWER_IS_BETTER = (
    "seconds",
    "goodness",
    "bound",
    "divergence",
    "shift",
    "solver",
    "model",
    "unsure",
    "loss",
    "error",
    "brier",
    "log_loss",
    "cost",
)


@dataclass
class Comparison:
    """`scores` has a row a run: its `task`, `setting`, `seed`, `oracle` and `value`. The others are for reading."""

    metric: str
    scores: pd.DataFrame
    by_task: pd.DataFrame
    overall: pd.DataFrame
    notes: list[str]


def holm(p_values: Array) -> Array:
    """Holm's step-down adjustment, which holds the chance of any false finding at the chosen level."""
    order = np.argsort(p_values)
    adjusted = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(1, adjusted)[np.argsort(order)]


def compare(results: Sequence[Result], metric: str | None = None, baseline: str | None = None) -> Comparison:
    """Compare on a metric: by default the target's accuracy or, if no run has it, the estimate of it.

    A task is a dataset with its settings, and a setting is everything else but the seed. `baseline` is a setting, as
    the tables name it; by default it is that of the method `source_only`.
    """
    present = sorted({name for result in results for name in result.metrics})
    if metric is None:
        metric = "accuracy/target" if "accuracy/target" in present else "accuracy/target_estimate"
    if metric not in present:
        raise unknown("metric", metric, present)
    scores, notes = _scores(results, metric), []
    if lacking := scores["value"].isna().sum():
        notes.append(f"{lacking} of {len(scores)} runs have no {metric} and are left out.")
    scores = scores.dropna(subset="value")
    if scores.groupby(["task", "seed"])["data"].nunique().max() > 1:
        notes.append("Some runs of one task and seed had different rows or labels: see the column `data` of runs.csv.")
    settings = list(scores["setting"].unique())
    if baseline is None:
        baseline = next(iter(scores.loc[(scores["method"] == BASELINE) & ~scores["oracle"], "setting"]), None)
    elif baseline not in settings:
        raise unknown("baseline", baseline, settings)

    means = scores.pivot_table("value", "task", "setting", sort=False)[settings]
    fair = list(scores.loc[~scores["oracle"], "setting"].unique())
    overall = pd.DataFrame({"tasks": means.count(), "runs": scores["setting"].value_counts()}, index=settings)
    overall["mean"] = [mean_deviation([value], is_share(metric)) for value in means.mean()]
    notes.append(f"{metric}{' in percent' * is_share(metric)}: by task, the mean ± deviation over seeds.")
    if means.isna().any(axis=None):
        notes.append("Some settings lack some tasks, so their means are not comparable.")
    _add_ranks(overall, means[fair], metric, notes)
    if baseline is None:
        notes.append(f"There are no paired tests: add runs with method={BASELINE}, or name a baseline.")
    else:
        _add_tests(overall, scores, baseline, [name for name in fair if name != baseline], metric, notes)
    if len(fair) < len(settings):
        notes.append("Oracles use knowledge of the target that a real run lacks, and are neither ranked nor tested.")
    return Comparison(metric, scores, _by_task(scores, metric), overall.rename_axis("setting").reset_index(), notes)


def _scores(results: Sequence[Result], metric: str) -> pd.DataFrame:
    every = [settings_of(result) for result in results]

    def names(kind: str) -> list[str]:
        parts = [{k: v for k, v in each.items() if k.startswith("dataset.") == (kind == "dataset")} for each in every]
        key = f"{kind}.name"
        # A task of one dataset needs the dataset's name only if nothing else names it; a setting always has its method.
        return [
            label({key: part.get(key)} | own if kind == "method" or not own else own)
            for part, own in zip(parts, differences(parts), strict=True)
        ]

    scores = pd.DataFrame(
        {
            "task": task,
            "setting": setting + ORACLE_MARK * result.oracle,
            "method": own.get("method.name"),
            "seed": result.config.get("seed", 0),
            "oracle": result.oracle,
            "data": f"{result.digests.get('source', '')[:8]}-{result.digests.get('target', '')[:8]}",
            "value": result.metrics.get(metric, np.nan),
        }
        for result, own, task, setting in zip(results, every, names("dataset"), names("method"), strict=True)
    )
    # The same job run twice is not two samples.
    scores = scores.drop_duplicates(["task", "setting", "seed"], keep="last")

    def place(run: Any) -> tuple[Any, ...]:
        return run.oracle, run.method != BASELINE, natural_order(run.setting), natural_order(run.task), run.seed

    return pd.DataFrame(sorted(scores.itertuples(index=False), key=place))


def _by_task(scores: pd.DataFrame, metric: str) -> pd.DataFrame:
    cells = scores.groupby(["setting", "task"], sort=False)["value"].agg(mean_deviation, percent=is_share(metric))
    table = cells.unstack().reindex(index=scores["setting"].unique(), columns=scores["task"].unique()).fillna(MISSING)
    return (table if table.shape[1] <= max(MAX_TASK_COLUMNS, len(table)) else table.T).reset_index()


def _add_ranks(overall: pd.DataFrame, means: pd.DataFrame, metric: str, notes: list[str]) -> None:
    complete = means.dropna().round(12)
    if complete.shape[1] < 2:
        return
    if not len(complete):
        notes.append("There are no ranks, because no task was run with every setting.")
        return
    lower = metric.split("/")[0] in _LOWER_IS_BETTER
    overall["mean rank"] = complete.rank(axis=1, ascending=lower).mean().map("{:.2f}".format)
    notes.append(
        f"Rank 1 is the {'lowest' if lower else 'highest'} value; ranks are averaged over the tasks that every setting "
        f"has ({len(complete)})."
    )


def _add_tests(
    overall: pd.DataFrame, scores: pd.DataFrame, baseline: str, others: list[str], metric: str, notes: list[str]
) -> None:
    runs = scores.pivot_table("value", ["task", "seed"], "setting")
    # Seeds of one task are not independent evidence about other tasks, so tasks are the unit wherever there are enough.
    by_task = scores.loc[scores["setting"] == baseline, "task"].nunique() >= MIN_PAIRS
    found, p_values = {}, {}
    for name in others:
        gains = (runs[name] - runs[baseline]).dropna()
        gains = (gains.groupby("task").mean() if by_task else gains).round(12)
        if len(gains):
            mean = f"{100 * gains.mean():+.1f}" if is_share(metric) else cell(gains.mean())
            found[name] = mean, f"{(gains > 0).sum()}/{(gains == 0).sum()}/{(gains < 0).sum()}"
            p_values[name] = wilcoxon(gains[gains != 0]).pvalue if gains.any() else 1.0
    if not found:
        return
    overall[["difference", "higher/tied/lower"]] = pd.DataFrame(found).T
    adjusted = pd.Series(holm(np.array(list(p_values.values()))), list(p_values))
    overall["p (Holm)"] = adjusted.map("{:.2g}".format)
    unit = "task, averaged over seeds" if by_task else "task and seed, so it speaks only of these tasks"
    notes.append(
        f"Differences are from {baseline}. p is from Wilcoxon's two-sided signed-rank test, paired by {unit}, with "
        f"Holm's correction for {len(found)} test{'s' * (len(found) > 1)}. Under {MIN_PAIRS} pairs it can't reach 0.05."
    )
