"""A config as flat keys, and the names of runs."""

import json
from collections.abc import Mapping, Sequence
from pathlib import PurePath
from typing import Any

from daframe.registry import GROUPS


def flatten(config: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """The keys as they are written on the command line: `method` for the name, and `method.lam`."""
    flat: dict[str, Any] = {}
    for key, value in config.items():
        if isinstance(value, Mapping) and value:
            flat |= flatten(value, f"{prefix}{key}.")
        else:
            flat[prefix[:-1] if key == "name" and prefix[:-1] in GROUPS else f"{prefix}{key}"] = value
    return flat


def run_name(config: Mapping[str, Any], keys: Sequence[str]) -> str:
    """Such as `method=sf angle=30 seed=1`: those of the keys that the config has, as short as stays clear."""
    flat = flatten(config)
    keys = [key for key in keys if flat.get(key) is not None]
    ends = [key.rpartition(".")[2] for key in keys]
    named = ((end if ends.count(end) == 1 else key, flat[key]) for key, end in zip(keys, ends, strict=True))
    return " ".join(f"{key}={_short(value)}" for key, value in named)[:240]


def _short(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.10g}"
    if isinstance(value, str):
        return "/".join(PurePath(value).parts[-2:]) if PurePath(value).is_absolute() else value
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
