"""A config as flat keys, and the names of runs."""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePath
from typing import Any

from daframe.registry import GROUPS

#: MLflow's limit on a run's name is a little above this.
MAX_NAME = 240


def flatten(config: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each value under its dotted key, such as `method.name` and `method.lam`."""
    for key, value in config.items():
        if isinstance(value, Mapping) and value:
            yield from flatten(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def as_overrides(config: Mapping[str, Any]) -> dict[str, Any]:
    """The values under the command line's keys, where a part's name is `method` and not `method.name`."""
    shorter = {f"{kind}.name": kind for kind in GROUPS}
    return {shorter.get(key, key): value for key, value in flatten(config)}


def compact(value: Any) -> str:
    """A value as it is typed on the command line, such as `[logistic,{name:kernel}]`."""
    if isinstance(value, Mapping):
        return "{" + ",".join(f"{key}:{compact(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ",".join(map(compact, value)) + "]"
    if isinstance(value, float):
        return f"{value:.15g}"
    return json.dumps(value) if value is None or isinstance(value, bool) else str(value)


def run_name(config: Mapping[str, Any], keys: Sequence[str]) -> str:
    """Such as `method=sf angle=30 seed=1`: those of the keys that the config has, as short as stays clear."""
    flat = as_overrides(config)
    keys = [key for key in keys if flat.get(key) is not None]
    if flat.get("dataset") == "files" and "dataset.source" in keys:  # The file's name says as much.
        keys = [key for key in keys if key != "dataset"]
    ends = [key.rpartition(".")[2] for key in keys]
    named = ((end if ends.count(end) == 1 else key, flat[key]) for key, end in zip(keys, ends, strict=True))
    return " ".join(f"{key}={_short(value)}" for key, value in named)[:MAX_NAME]


def _short(value: Any) -> str:
    if isinstance(value, str) and PurePath(value).is_absolute():
        return "/".join(PurePath(value).parts[-2:])
    return compact(value)
