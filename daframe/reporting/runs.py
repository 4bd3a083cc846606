"""Many Results as one table, and short names for what differs between them."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pandas as pd

from daframe.experiment.result import Result

#: Settings that don't change what is learnt or measured, and the seed, over which tables average.
INCIDENTAL = {"seed", "name", "output_dir", "n_jobs", "study", "diagnostics", "rerun", "sweep", "experiment"}
ORACLE_MARK = " (oracle)"
_SHARES = ("accuracy", "balanced_accuracy", "f1", "auc", "agreement", "unsure")


def is_share(metric: str) -> bool:
    """Whether the metric is a fraction, higher being better, that tables give in percent."""
    return metric.split("/")[0] in _SHARES


def flatten(config: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in config.items():
        if isinstance(value, Mapping):
            yield from flatten(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", str(value) if isinstance(value, list) else value


def runs_frame(results: Sequence[Result]) -> pd.DataFrame:
    """One row a run: its settings under dotted keys, its metrics, and `oracle`."""
    return pd.DataFrame(
        [dict(flatten(result.config)) | result.metrics | {"oracle": result.oracle} for result in results]
    )


def settings_of(result: Result) -> dict[str, Any]:
    return {key: value for key, value in flatten(result.config) if key.split(".")[0] not in INCIDENTAL}


def differences(settings: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """For each run, only the settings needed to tell it from the others.

    A method brings its own parts and parameters, so most keys that differ say nothing new. The runs are split by one
    key after another, names first, and a key is kept only where it splits a group further.
    """
    keys = dict.fromkeys(key for each in settings for key in each)
    kept: list[dict[str, Any]] = [{} for _ in settings]
    groups = [list(range(len(settings)))]
    for key in sorted(keys, key=lambda key: (key != "dataset.name", key != "method.name", not key.endswith(".name"))):
        split = []
        for group in groups:
            parts: dict[Any, list[int]] = {}
            for run in group:
                parts.setdefault(settings[run].get(key), []).append(run)
            split += parts.values()
            for run in group if len(parts) > 1 else ():
                kept[run][key] = settings[run].get(key)
        groups = split
    # Where dataset.source alone tells two tasks apart, its partner still belongs in their names.
    for own, every in zip(kept, settings, strict=True):
        for key in ("dataset.source", "dataset.target"):
            if key in every and len({each.get(key) for each in settings}) > 1:
                own[key] = every[key]
    return [{key: own[key] for key in sorted(own, key=lambda key: not key.endswith(".name"))} for own in kept]


def label(settings: Mapping[str, Any]) -> str:
    """As in "sf similarity=cosine lam=0.1"."""
    words = []
    for key, value in settings.items():
        short = key.removeprefix("dataset.").removeprefix("method.").removesuffix(".name")
        words.append(str(value) if short == "name" else f"{short}={value}")
    return " ".join(words)
