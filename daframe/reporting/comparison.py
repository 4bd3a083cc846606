"""An experiment's runs, compared: settings against tasks and datasets, mean ranks, and paired tests."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from daframe.errors import DaframeError, unknown
from daframe.experiment.result import Result
from daframe.reporting.evidence import PairedTests
from daframe.reporting.pairing import UNITS, pair, shared_runs
from daframe.reporting.run_table import BASELINE, Filter, renamed, run_table, select, with_everything
from daframe.reporting.runs import is_share, lower_is_better
from daframe.reporting.tables import MISSING, best_cells, mean_deviation, render
from daframe.wording import counted

TABLES = ("by_task", "by_dataset", "overall")
MAX_TASK_COLUMNS = 8


@dataclass
class Comparison:
    """What `compare` finds.

    Attributes
    ----------
    metric
        The name of the metric that was compared.
    by_task, by_dataset, overall, bold
        The tables, as text; and under each one's name, a mask of its best values.
    conclusion, notes
        One sentence on what the runs show; and others on the method and on what was left out.
    scores
        A row for each run in `by_task`: its `task`, `setting`, `seed`, `oracle` and `value`, and whether it `counted`
        towards the means.
    runs
        A row for every run, with a column for each key of the config and each metric.
    evidence
        The paired values, ranks and tests, unrounded.
    """

    metric: str
    scores: pd.DataFrame
    by_task: pd.DataFrame
    overall: pd.DataFrame
    notes: list[str]
    by_dataset: pd.DataFrame
    bold: dict[str, pd.DataFrame]
    conclusion: str
    runs: pd.DataFrame
    evidence: PairedTests

    def table(self, name: str, form: str = "text") -> str:
        """Write one of the tables.

        Parameters
        ----------
        name : {"by_task", "by_dataset", "overall"}
        form : {"text", "md", "csv", "tex", "html"}

        Returns
        -------
        str
        """
        if name not in TABLES:
            raise unknown("table", name, TABLES)
        return render(getattr(self, name), form, self.bold[name])


def compare(
    results: Sequence[Result],
    metric: str | None = None,
    baseline: str | None = None,
    *,
    unit: str = "task",
    only: Filter | None = None,
    exclude: Filter | None = None,
    names: Mapping[str, str] | None = None,
) -> Comparison:
    """Compare settings on the tasks and seeds that they share.

    A task is a dataset with its settings, and a setting is everything else but the seed.

    Parameters
    ----------
    results
        The runs, such as `daframe.sweep` or `load_results` returns them.
    metric
        By default the target's accuracy or, if no run has it, the estimate of it.
    baseline
        A setting, as the tables name it. By default it is that of the method `source_only`.
    unit
        What counts as one observation in means, ranks and tests: `task`, `dataset` or `seed`.
    only, exclude
        Keys of the config with the values to keep or to drop, such as `{"method": ["sf", "source_only"]}`.
    names
        Display names for settings, tasks, datasets, words in them and the metric, such as `{"sf": "Ours"}`.

    Returns
    -------
    Comparison
    """
    if unit not in UNITS:
        raise unknown("unit", unit, UNITS)
    results, names = select(results, only or {}, exclude or {}), names or {}
    metric = _metric(results, metric)
    named = run_table(results, metric)
    runs = renamed(named, names, metric)
    scores, notes = runs.dropna(subset="value"), []
    if len(scores) < len(runs):
        notes.append(f"{len(runs) - len(scores)} of {len(runs)} runs have no {metric} and are left out.")

    baselines = _baselines(scores, named["setting"], baseline)
    scores = scores.assign(counted=shared_runs(scores, baselines, unit == "seed", notes))
    shared = scores[scores["counted"]]
    if shared.groupby(["task", "seed"])["data"].nunique().max() > 1:
        notes.append("Some runs of one task and seed had different rows or labels: see the column `data` of runs.csv.")
    pairs = pair(shared, unit, notes)
    usable = next((name for name in baselines if name in pairs.values), None)
    if baseline is not None and usable is None:
        raise DaframeError(f"The baseline {baseline!r} lacks the tasks and seeds that the other settings share.")
    evidence = PairedTests(pairs, metric, names.get(metric, metric), usable)

    # A cell of the table by task has the runs that count or, if none does, all of its runs.
    scores = scores[scores["counted"] == scores.groupby(["task", "setting"])["counted"].transform("any")]
    tables = {"by_task": _by_task(scores, metric), "by_dataset": _by_dataset(evidence)}
    tables["overall"] = _overall(scores, evidence)
    return Comparison(
        metric=metric,
        scores=scores.reset_index(drop=True),
        **{name: table for name, (table, _) in tables.items()},
        bold={name: mask for name, (_, mask) in tables.items()},
        notes=[*notes, *_method(scores, evidence)],
        conclusion=evidence.conclusion(),
        runs=with_everything(runs.assign(counted=runs.index.isin(shared.index)), results),
        evidence=evidence,
    )


def _metric(results: Sequence[Result], metric: str | None) -> str:
    present = sorted({name for result in results for name in result.metrics})
    if metric is None:
        metric = "accuracy/target" if "accuracy/target" in present else "accuracy/target_estimate"
    if metric not in present:
        raise unknown("metric", metric, present)
    return metric


def _baselines(scores: pd.DataFrame, own_names: pd.Series, baseline: str | None) -> list[str]:
    """The settings that may be the baseline, which can be given by its own name or by its display name."""
    if baseline is None:
        return list(scores.loc[(scores["method"] == BASELINE) & ~scores["oracle"], "setting"].unique())
    for column in scores["setting"], own_names[scores.index]:
        if (column == baseline).any():
            return [scores.loc[column == baseline, "setting"].iloc[0]]
    raise unknown("baseline", baseline, scores["setting"].unique())


def _method(scores: pd.DataFrame, evidence: PairedTests) -> list[str]:
    pairs = evidence.pairs
    unit = " in percent" if is_share(evidence.metric) else ""
    notes = [
        f"{evidence.heading}{unit}: by task, the mean ± deviation over seeds; "
        f"overall, the mean over {counted(len(pairs.values), pairs.unit)}.",
        *evidence.notes(),
    ]
    if evidence.baseline is None:
        notes.append(f"There are no paired tests: add runs with method={BASELINE}, or name a baseline.")
    if scores["oracle"].any():
        notes.append("Oracles use knowledge of the target that a real run lacks, and are neither ranked nor tested.")
    return notes


def _by_task(scores: pd.DataFrame, metric: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    def cells(runs: pd.DataFrame) -> pd.DataFrame:
        texts = runs.groupby(["setting", "task"])["value"].agg(mean_deviation, percent=is_share(metric)).astype(object)
        order = {"index": scores["setting"].unique(), "columns": scores["task"].unique()}
        return texts.unstack().reindex(**order).fillna(MISSING)

    table = cells(scores)
    bold = best_cells(cells(scores[scores["counted"]]).reset_index(), lowest=lower_is_better(metric))
    bold = bold.iloc[:, 1:].set_axis(table.index)
    if table.shape[1] > max(MAX_TASK_COLUMNS, len(table)):
        table, bold = table.T, bold.T
    table = table.reset_index().rename_axis(columns=None)
    return table, bold.reset_index(drop=True).reindex(columns=table.columns, fill_value=False)


def _by_dataset(evidence: PairedTests) -> tuple[pd.DataFrame, pd.DataFrame]:
    means = evidence.pairs.by_dataset.T.assign(mean=evidence.pairs.values.mean())
    table = means.map(evidence.as_value).rename_axis(index="setting", columns=None).reset_index()
    return table, best_cells(table, lowest=lower_is_better(evidence.metric))


def _overall(scores: pd.DataFrame, evidence: PairedTests) -> tuple[pd.DataFrame, pd.DataFrame]:
    shared = scores[scores["counted"]].groupby("setting")
    counts = pd.DataFrame({"tasks": shared["task"].nunique(), "runs": shared.size()})
    table = counts.reindex(scores["setting"].unique(), fill_value=0).join(evidence.columns())
    table = table.rename_axis("setting").reset_index()
    bold = best_cells(table, ["mean"], lower_is_better(evidence.metric))
    return table, bold | best_cells(table, table.columns.intersection(["mean rank"]), lowest=True)
