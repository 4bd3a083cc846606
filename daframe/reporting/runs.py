"""Short names for what differs between Results."""

import re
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
_SHARES = ("accuracy", "balanced_accuracy", "f1", "auc", "agreement", "unsure")


def is_share(metric: str) -> bool:
    """Whether the metric is a fraction, higher being better, that tables give in percent."""
    return metric.split("/")[0] in _SHARES


def settings_of(result: Result) -> dict[str, Any]:
    """The flat settings that can tell runs apart. Lists become text, so that every value can be hashed."""
    return {
        key: compact(value) if isinstance(value, list | tuple | Mapping) else value
        for key, value in flatten(result.config)
        if key.split(".")[0] not in INCIDENTAL
    }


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
