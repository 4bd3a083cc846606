"""Which runs can be set against each other, and which of them are separate evidence."""

from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd
from scipy.sparse.csgraph import connected_components

from daframe.datasets.resampling import USUAL_SHARE
from daframe.errors import DaframeError
from daframe.wording import counted, named

UNITS = ("task", "dataset", "seed")
#: A note names more settings or tasks than a finding names columns.
MAX_NAMED = 6
_NO_DIGESTS = "-"


@dataclass(frozen=True)
class PairedValues:
    """The values that means, ranks and tests are taken over.

    Attributes
    ----------
    unit
        One of `UNITS`.
    values
        A row for each unit, and a column for each setting. There are no gaps.
    overlaps
        For each unit, the share of its rows that another has too; 0 unless the units are seeds.
    by_dataset
        As `values`, with a row for each dataset.
    """

    unit: str
    values: pd.DataFrame
    overlaps: pd.Series
    by_dataset: pd.DataFrame


def some_of(names: Iterable[object]) -> str:
    return named(names, MAX_NAMED)


def shared_runs(runs: pd.DataFrame, baselines: list[str], same_seeds: bool, notes: list[str]) -> pd.Series:
    """A mask of the runs on the tasks and seeds that all settings have. With `same_seeds`, all tasks must have them.

    An oracle takes no task away from the others. If the settings share nothing, those with the most runs in common
    are compared, for choice with one of `baselines` among them.
    """
    present = runs.groupby(["task", "seed", "setting"], sort=False).size().unstack(sort=False).notna()
    fair = list(runs.loc[~runs["oracle"], "setting"].unique()) or list(present)
    compared = _comparable(present[fair], baselines)
    shared = present[compared].all(axis=1)
    if apart := [name for name in fair if name not in compared]:
        notes.append(f"No task and seed was run with every setting, so there is no mean for {some_of(apart)}.")
    notes += _left_out(present[compared], shared)
    if same_seeds:
        shared = _on_every_task(shared[shared], notes).reindex(shared.index, fill_value=False)
    complete = present[shared].all()
    if partial := [name for name in present if name not in fair and not complete[name]]:
        notes.append(f"There is no mean for {some_of(partial)}, for lack of some of the others' runs.")
    in_shared = pd.MultiIndex.from_frame(runs[["task", "seed"]]).isin(shared.index[shared])
    return runs["setting"].map(complete) & in_shared


def _comparable(present: pd.DataFrame, baselines: list[str]) -> list[str]:
    def merit(settings: list[str]) -> tuple[bool, bool, bool, int]:
        runs = len(settings) * present[settings].all(axis=1).sum()
        return len(settings) == present.shape[1], len(settings) > 1, bool(set(settings) & set(baselines)), runs

    return max((list(present.columns[row]) for row in present.drop_duplicates().to_numpy()), key=merit)


def _left_out(present: pd.DataFrame, shared: pd.Series) -> list[str]:
    """Sentences on the tasks, and the seeds of the other tasks, that some settings lack."""
    missing = present[~shared]
    whole_task = ~missing.index.get_level_values("task").isin(shared.index[shared].get_level_values("task"))
    notes = []
    if len(lost := missing[whole_task]):
        tasks = lost.index.unique("task")
        notes.append(
            f"Left out of the means, tests and figures: {counted(len(tasks), 'task')} ({some_of(tasks)}), for lack of "
            f"runs of {some_of(lost.columns[~lost.all()])}."
        )
    lost = missing[~whole_task & missing.any(axis=1)]
    if len(lost):
        seeds = some_of(f"seed {seed} of {task}" for task, seed in lost.index)
        notes.append(f"Left out for lack of runs of {some_of(lost.columns[~lost.all()])}: {seeds}.")
    return notes


def _on_every_task(shared: pd.Series, notes: list[str]) -> pd.Series:
    everywhere = shared.unstack().notna().all()
    if not everywhere.any():
        raise DaframeError("With seeds as the unit, the tasks need a seed in common. Compare one task at a time.")
    if not everywhere.all():
        notes.append(f"Left out, as some tasks lack them: the seeds {some_of(everywhere.index[~everywhere])}.")
    return shared[shared.index.get_level_values("seed").isin(everywhere.index[everywhere])]


def pair(runs: pd.DataFrame, unit: str, notes: list[str]) -> PairedValues:
    """The shared runs, averaged so that each unit is there once."""
    settings = list(runs["setting"].unique())
    runs = runs.assign(same_as=runs["task"].map(_first_with_same_rows(runs, notes)))

    def means(*keys: str) -> pd.DataFrame:
        """Each task has the same weight among those with its rows, however many seeds it has."""
        by_task = runs.groupby([*keys, "task", "setting"], sort=False)["value"].mean().unstack(sort=False)
        return by_task.groupby(list(keys), sort=False).mean()[settings]

    by_task = means("same_as")
    by_dataset = by_task.groupby(runs.groupby("task")["dataset"].first(), sort=False).mean()
    if unit == "seed":
        return PairedValues(unit, *_draws(means("same_as", "seed").groupby("seed").mean(), runs, notes), by_dataset)
    values = by_task if unit == "task" else by_dataset
    return PairedValues(unit, values, pd.Series(0.0, values.index), by_dataset)


def _first_with_same_rows(runs: pd.DataFrame, notes: list[str]) -> pd.Series:
    """For each task, the first that has its rows or is drawn from the same ones, directly or by way of another."""
    tasks = runs["task"].unique()
    marks = pd.concat([runs["origin"], runs["data"][runs["data"] != _NO_DIGESTS]])
    has_mark = pd.crosstab(runs["task"][marks.index].to_numpy(), marks.to_numpy()).loc[tasks].to_numpy(float)
    groups = pd.Series(tasks, tasks).groupby(connected_components(has_mark @ has_mark.T)[1])
    if repeats := [" = ".join(names) for _, names in groups if len(names) > 1]:
        notes.append(f"Tasks on the same rows are averaged and count once: {some_of(repeats)}.")
    return groups.transform("first")


def _draws(by_seed: pd.DataFrame, runs: pd.DataFrame, notes: list[str]) -> tuple[pd.DataFrame, pd.Series]:
    """The values and the overlap of each distinct draw of the data."""
    seeds = runs.groupby("seed")
    draw = seeds["data"].agg(lambda digests: " ".join(sorted(set(digests))))
    draw = draw.where(draw != _NO_DIGESTS, draw.index.astype(str))
    if len(silent := runs.loc[runs["overlap"].isna(), "dataset"].unique()):
        notes.append(
            f"It is assumed that seeds share {USUAL_SHARE:.0%} of the rows of {some_of(silent)}; a dataset can give "
            "the true share as Domains.overlap."
        )
        # Its seeds may only shuffle the rows, which changes their digest, so the results must tell.
        results = by_seed.astype(str).agg(" ".join, axis=1)
        draw = draw.groupby(results).transform("first")
    overlaps = runs["overlap"].fillna(USUAL_SHARE).groupby(runs["seed"]).max().groupby(draw, sort=False).max()
    if len(overlaps) < len(by_seed):
        notes.append(f"The {len(by_seed)} seeds are {counted(len(overlaps), 'draw')} of the data: repeats count once.")
    if (overlaps < 1).sum() < 2:
        notes.append(
            f"A test across seeds needs several that draw other rows. For files, add dataset.resample={USUAL_SHARE}."
        )
    return by_seed.groupby(draw, sort=False).mean(), overlaps
