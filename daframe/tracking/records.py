"""Configs and Results as MLflow's parameters, metrics and datasets, within the limits that it sets."""

import json
import re
from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import TYPE_CHECKING, Any

import numpy as np
from mlflow.entities import Dataset, DatasetInput, InputTag, Metric, Param

from daframe.experiment.flat import as_overrides
from daframe.tracking.digests import INCIDENTAL, digest

if TYPE_CHECKING:
    import pandas as pd

    from daframe.experiment.result import Result

MAX_KEY, MAX_VALUE = 240, 6000
#: A longer curve is thinned for MLflow, which takes a row for each point; its table keeps them all.
MAX_STEPS = 25
MODEL_METRICS = ("accuracy/target", "accuracy/target_estimate", "accuracy/test", "accuracy/audit", "verdict/level")


def safe_key(name: str) -> str:
    """One bad key would lose its whole batch. A changed key ends in a hash, so that two never become one."""
    parts = [part for part in re.sub(r"[^\w./ -]", "_", name).split("/") if part.strip(".")]
    key = re.sub(r"^\.+", "_", "/".join(parts))[:MAX_KEY]
    return key if key == name and key else f"{key}-{digest(name)[:6]}"


def parameters(config: Mapping[str, Any]) -> list[Param]:
    flat = as_overrides({key: value for key, value in config.items() if key not in INCIDENTAL})
    return [Param(safe_key(key), _text(value)) for key, value in flat.items()]


def metrics(result: "Result", finished: datetime, model_id: str | None = None) -> list[Metric]:
    """The logged model shares those that tell whether it is any good."""
    time = int(finished.timestamp() * 1000)
    points = [(name, value, 0) for name, value in result.metrics.items()]
    for name, table in result.tables.items():
        if name.startswith("curve/"):
            points += _curves(name, table)
    # MLflow would store infinity as 1.8e308.
    return [
        Metric(safe_key(name), float(value), time, step, model_id if name in MODEL_METRICS else None)
        for name, value, step in points
        if np.isfinite(value)
    ]


def datasets(result: "Result") -> list[DatasetInput]:
    """With daframe's digests, which cover every row; MLflow's own look at the first rows only."""
    # Runs with other settings share an entry if its rows are the same, so it can't hold the settings.
    source = json.dumps({"tags": {"dataset": result.config["dataset"]["name"]}})
    return [
        DatasetInput(
            Dataset(f"{result.config['dataset']['name']} {part}", value[:36], "code", source),
            [InputTag("mlflow.data.context", part)],
        )
        for part, value in result.digests.items()
    ]


def _curves(name: str, table: "pd.DataFrame") -> Iterator[tuple[str, float, int]]:
    """Steps are whole numbers, so the step is the row and the x column is a metric too, to plot the others against."""
    steps = np.unique(np.linspace(0, len(table) - 1, min(len(table), MAX_STEPS)).round().astype(int))
    for column, values in table.select_dtypes("number").items():
        numbers = values.to_numpy(float, na_value=np.nan)
        yield from ((f"{name}/{column}", numbers[step], int(step)) for step in steps)


def _text(value: Any) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text if len(text) <= MAX_VALUE else f"{text[: MAX_VALUE - 40]}… {digest(text)}"
