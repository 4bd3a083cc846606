"""The runs of a comparison: which to take, what to call them, and a row for each."""

import re
from collections.abc import Mapping, Sequence
from pathlib import PurePath
from typing import Any

import pandas as pd

from daframe.datasets.resampling import OVERLAP
from daframe.errors import DaframeError, unknown
from daframe.experiment.flat import as_overrides, compact
from daframe.experiment.result import Result
from daframe.reporting.runs import ORACLE_MARK, differences, label, marked, natural_order, settings_of

BASELINE = "source_only"
#: Keys of the config, each with one value or a list of them.
Filter = Mapping[str, Any]
#: Tasks that differ only in these settings have the same rows, or samples of them.
_SAME_ROWS = ("max_rows", "held_out", "resample", "scaling", "drop", "categorical", "numeric", "id")
_OWN_FILES = ("files", "logged")
_HEADINGS = ("setting", "task", "mean")


def select(results: Sequence[Result], only: Filter, exclude: Filter) -> list[Result]:
    """The runs that have one of the values of each key of `only`, and none of `exclude`.

    A run stays if its method has no such key, so `similarity=cosine` keeps the baseline.
    """
    configs = [as_overrides(result.config) for result in results]
    kept = [True] * len(results)
    for wanted, filters in (True, only), (False, exclude):
        for key, values in filters.items():
            matches = _matches(configs, key, values)
            if_lacking = not (wanted and key.startswith("dataset."))
            kept = [
                keep and (if_lacking if match is None else match == wanted)
                for keep, match in zip(kept, matches, strict=True)
            ]
    if not any(kept):
        raise DaframeError("No run is left to compare.")
    return [result for result, keep in zip(results, kept, strict=True) if keep]


def _matches(configs: list[dict[str, Any]], key: str, values: Any) -> list[bool | None]:
    """For each config, whether it has one of the values; None if it lacks the key."""
    own = [_spelling(config[key]) if key in config else None for config in configs]
    present = sorted({text for text in own if text is not None}, key=natural_order)
    if not present:
        raise unknown("key to filter by:", key, sorted({name for config in configs for name in config}))
    wanted = [_spelling(value) for value in (values if isinstance(values, list | tuple | set | range) else [values])]
    for text in wanted:
        if text not in present:
            raise unknown(f"value of {key}:", text, present)
    # A method that takes no similarity, say, has null in its place.
    lacks = None if "null" in wanted or "." in key else "null"
    return [None if text in (None, lacks) else text in wanted for text in own]


def _spelling(value: Any) -> str:
    """One text for 20, 20.0 and "2e1"."""
    try:
        return compact(float(compact(value)))
    except ValueError:
        return compact(value)


def run_table(results: Sequence[Result], metric: str) -> pd.DataFrame:
    """A row for each task, setting and seed, in the order of the tables. The index is the run's place in `results`."""
    every = [settings_of(result) for result in results]

    def names(kind: str) -> list[str]:
        parts = [{k: v for k, v in each.items() if k.startswith("dataset.") == (kind == "dataset")} for each in every]
        key = f"{kind}.name"
        # A task of one dataset needs the dataset's name only if nothing else names it; a setting always has its method.
        return [
            label({key: part.get(key)} | own if kind == "method" or not own else own)
            for part, own in zip(parts, differences(parts), strict=True)
        ]

    runs = pd.DataFrame(
        {
            "task": task,
            "setting": marked(setting, result),
            "method": own.get("method.name"),
            "seed": result.config.get("seed", 0),
            "oracle": result.oracle,
            "data": f"{result.digests.get('source', '')[:8]}-{result.digests.get('target', '')[:8]}",
            "value": result.metrics.get(metric, float("nan")),
            "dataset": _dataset(result),
            "origin": _origin(own),
            "overlap": _overlap(result),
        }
        for result, own, task, setting in zip(results, every, names("dataset"), names("method"), strict=True)
    )
    # The same job run twice is not two samples.
    runs = runs.drop_duplicates(["task", "setting", "seed"], keep="last")

    def place(run: Any) -> tuple[Any, ...]:
        return run.oracle, run.method != BASELINE, natural_order(run.setting), natural_order(run.task), run.seed

    return runs.loc[[run.Index for run in sorted(runs.itertuples(), key=place)]]


def _dataset(result: Result) -> str:
    """A user's files have no name but their source's."""
    dataset = result.config["dataset"]
    own_source = dataset["name"] in _OWN_FILES and isinstance(dataset.get("source"), str)
    return PurePath(dataset["source"]).name if own_source else dataset["name"]


def _origin(settings: Mapping[str, Any]) -> str:
    """The settings that say where the rows come from."""
    own = {key.removeprefix("dataset."): value for key, value in settings.items() if key.startswith("dataset.")}
    return compact({key: own[key] for key in sorted(own) if key not in _SAME_ROWS and own[key] is not None})


def _overlap(result: Result) -> float:
    """As the run records it, or as is known of a built-in dataset where it doesn't; else NaN."""
    dataset = result.config["dataset"]
    if OVERLAP in result.metrics:
        return result.metrics[OVERLAP]
    if dataset["name"] in ("moons", "gaussians"):
        return 0.0
    return 1.0 if dataset["name"] in (*_OWN_FILES, "concepts") or "held_out" in dataset else float("nan")


def renamed(runs: pd.DataFrame, names: Mapping[str, str], metric: str) -> pd.DataFrame:
    """With display names for whole settings, tasks and datasets, or for words in them. Oracles keep their mark."""
    names = {old.removesuffix(ORACLE_MARK): new.removesuffix(ORACLE_MARK) for old, new in names.items()}
    known = {metric}

    def display(name: str) -> str:
        bare = name.removesuffix(ORACLE_MARK)
        words = re.split("([ →])", bare)
        known.update([bare, *words[::2]])
        return names.get(bare, "".join(names.get(word, word) for word in words)) + name.removeprefix(bare)

    shown = runs.assign(**{column: runs[column].map(display) for column in ("setting", "task", "dataset")})
    for old, new in names.items():
        if old not in known:
            raise unknown("name to replace:", old, sorted(known))
        if new.strip() in ("", *_HEADINGS):
            raise DaframeError(f"{old!r} can't be shown as {new!r}: choose another name.")
    for column in ("setting", "task", "dataset"):
        originals = runs[column].groupby(shown[column]).unique()
        for new, olds in originals.items():
            if len(olds) > 1:
                raise DaframeError(f"{' and '.join(map(repr, olds))} would both be shown as {new!r}.")
    return shown


def with_everything(runs: pd.DataFrame, results: Sequence[Result]) -> pd.DataFrame:
    """The runs with a column for each key of their configs and for each metric."""
    own = [results[place] for place in runs.index]
    # As objects, whole numbers stay whole in a column that has gaps.
    settings = pd.DataFrame([_plain_settings(result) for result in own], runs.index, dtype=object)
    metrics = pd.DataFrame([result.metrics for result in own], runs.index).sort_index(axis=1)
    first = runs[["task", "setting", "method", "seed", "oracle", "data", "counted"]]
    first = first.assign(run_id=[result.run_id for result in own])
    table = pd.concat([first, settings.dropna(axis=1, how="all"), metrics], axis=1)
    return table.loc[:, ~table.columns.duplicated()].reset_index(drop=True)


def _plain_settings(result: Result) -> dict[str, Any]:
    flat = as_overrides(result.config)
    return {key: compact(value) if isinstance(value, list | tuple | Mapping) else value for key, value in flat.items()}
