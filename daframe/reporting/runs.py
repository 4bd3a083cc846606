"""Short names for what differs between Results."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from os.path import commonpath, sep
from pathlib import PurePath
from typing import Any

from daframe.experiment.flat import compact, flatten
from daframe.experiment.result import Result

#: Settings that don't change what is learnt or measured, and the seed, over which tables average.
INCIDENTAL = {"seed", "name", "output_dir", "n_jobs", "study", "diagnostics", "rerun", "sweep", "experiment"}
DOMAINS = ("dataset.source", "dataset.target")
ORACLE_MARK = " (oracle)"
_SHARES = ("accuracy", "balanced_accuracy", "f1", "auc", "precision", "recall", "agreement", "unsure")
_LOWER_IS_BETTER = (
    *("seconds", "goodness", "bound", "divergence", "shift", "solver", "model", "unsure"),
    *("loss", "error", "brier", "log_loss", "cost", "regret"),
)


def is_share(metric: str) -> bool:
    """Whether the metric is a fraction that tables give in percent."""
    return metric.split("/")[0] in _SHARES


def lower_is_better(metric: str) -> bool:
    return metric.split("/")[0] in _LOWER_IS_BETTER


def settings_of(result: Result) -> dict[str, Any]:
    """The flat settings that can tell runs apart. Lists become text, so that every value can be hashed."""
    settings = {
        key: compact(value) if isinstance(value, list | tuple | Mapping) else value
        for key, value in flatten(result.config)
        if key.split(".")[0] not in INCIDENTAL
    }
    return settings | {f"{kind}.code": f"earlier-{version}" for kind, version in result.earlier_code.items()}


def without_repeats(results: Sequence[Result]) -> list[Result]:
    """Of the runs with the same settings and seed, such as those before and after an edit of the data, the last."""

    def job(result: Result) -> frozenset[tuple[str, Any]]:
        """A key that is null is the same as one that an earlier release didn't have."""
        settings = settings_of(result) | {"seed": result.config.get("seed")}
        return frozenset((key, value) for key, value in settings.items() if value is not None)

    return list({job(result): result for result in results}.values())


def marked(name: str, result: Result) -> str:
    """The name, with an oracle's mark if the run is one."""
    return name + ORACLE_MARK if result.oracle else name


def origin(result: Result) -> str:
    """As in "run 1a2b…: method=sf, fitted on old.csv for new.csv"."""
    dataset, method = result.config["dataset"], result.config["method"]["name"]
    if "assessed" in result.texts:
        return f"run {result.run_id}: an assessment on {dataset['source']} for {dataset['target']}"
    data = [] if dataset["name"] == "files" else [f"dataset={dataset['name']}"]
    if dataset.get("source") is not None:
        data.append(compact(dataset["source"]))
    if dataset.get("target") is not None:
        data.append(f"for {compact(dataset['target'])}")
    return f"run {result.run_id}: method={marked(method, result)}, fitted on {' '.join(data)}"


def differences(settings: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """For each run, only the settings needed to tell the runs apart.

    A method brings its own parts and parameters, so most keys that differ say nothing new. The runs are split by one
    key after another, names first, and a key is kept only if it splits some group further.
    """
    keys = dict.fromkeys(key for each in settings for key in each)
    kept: list[str] = []
    groups: list[tuple[Any, ...]] = [()] * len(settings)
    for key in sorted(keys, key=lambda key: (key != "dataset.name", key != "method.name", not key.endswith(".name"))):
        finer = [(*group, each.get(key)) for group, each in zip(groups, settings, strict=True)]
        if len(set(finer)) > len(set(groups)):
            kept, groups = [*kept, key], finer
    # One of the two may tell the tasks apart, but it takes both to name them.
    if set(kept) & set(DOMAINS):
        kept += [key for key in DOMAINS if key not in kept]
    paths = [str(each[key]) for each in settings for key in DOMAINS if PurePath(str(each.get(key))).is_absolute()]
    folder = commonpath([PurePath(path).parent for path in paths]) + sep if paths else ""
    return [
        {
            key: str(each[key]).removeprefix(folder) if key in DOMAINS else each[key]
            for key in kept
            if each.get(key) is not None
        }
        for each in settings
    ]


def departures(settings: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """As `differences`, but without the values that most of the distinct settings share.

    So where one setting is changed at a time, as in an ablation, each run is named by its own change alone.
    """
    own = differences(settings)
    distinct = {frozenset(each.items()) for each in own}
    counts = Counter(item for each in distinct for item in each)
    usual = {key: value for (key, value), count in sorted(counts.items(), key=str) if count > len(distinct) / 2}
    return [
        {key: each.get(key) for key in (*each, *usual) if key not in usual or each.get(key) != usual[key]}
        for each in own
    ]


def label(settings: Mapping[str, Any]) -> str:
    """As in "sf similarity=cosine lam=0.1" or "wine_quality red→white"."""
    words, paired = [], all(key in settings for key in DOMAINS)
    for key, value in settings.items():
        short = key.removeprefix("dataset.").removeprefix("method.").removesuffix(".name")
        if paired and key in DOMAINS:
            words.append("→".join(settings[domain] for domain in DOMAINS))
        else:
            words.append(value if short == "name" else f"{short}={compact(value)}")
    return " ".join(dict.fromkeys(map(str, words)))


def natural_order(name: str) -> list[Any]:
    """A sort key under which angle=90 comes before angle=120."""
    return [
        float(part) if place % 2 else part for place, part in enumerate(re.split(r"(\d+\.?\d*(?:e[-+]\d+)?)", name))
    ]
