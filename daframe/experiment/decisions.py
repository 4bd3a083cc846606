"""The config's `decision` section → the rule that turns scores into predictions."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from daframe.arrays import Array, sample_indices, sample_rows
from daframe.datasets import Domains
from daframe.diagnostics.decision import Decision, fit_class_weights, fit_sharpness, fit_unsure_below
from daframe.errors import DaframeError
from daframe.experiment.context import NO_LABEL, Run
from daframe.methods.labels import encode, read_by_class, read_shares

MAX_ROWS = 5000


def read(config: Mapping[str, Any], classes: Array) -> tuple[Array | None, Array | None, float | None]:
    """The checked class shares, costs and `unsure_below`. A threshold is the same as a ratio of two costs."""
    settings = config.get("decision") or {}
    shares = costs = None
    if settings.get("class_shares") is not None:
        shares = read_shares(settings["class_shares"], classes, "decision.class_shares")
    if settings.get("costs") is not None:
        costs = np.nan_to_num(read_by_class(settings["costs"], classes, "decision.costs"), nan=1.0)
        if not costs.any():
            raise DaframeError("decision.costs must have a positive cost.")
    if settings.get("threshold") is not None:
        threshold = _share(settings["threshold"], "threshold")
        if costs is not None:
            raise DaframeError("Set decision.threshold or decision.costs, not both: each determines the other.")
        if len(classes) > 2:
            raise DaframeError(f"decision.threshold is for two classes, not {len(classes)}. Use decision.costs.")
        costs = np.array([threshold, 1 - threshold])
    unsure_below = settings.get("unsure_below")
    return shares, costs, None if unsure_below is None else _share(unsure_below, "unsure_below")


def known_shares(config: Mapping[str, Any], data: Domains) -> dict[Any, float] | None:
    """Each class's given share of the target, if any. It checks the whole section, so call it before the fit."""
    labels = data.y if data.y_labelled is None else np.concatenate([data.y, data.y_labelled])
    classes = encode(labels)[0]
    shares = read(config, classes)[0] if len(classes) > 1 else None
    return None if shares is None else dict(zip(classes.tolist(), shares.tolist(), strict=True))


def attach(run: Run) -> None:
    """Set `run.predictor.decision`."""
    task = run.task
    shares, costs, unsure_below = read(run.config, task.classes)
    decision, sample = Decision(_sharpness(run), costs=costs), sample_rows(task.X_target, MAX_ROWS, task.seed)
    said = []
    if shares is not None:
        probabilities = decision.probabilities(run.method, sample)
        decision = replace(decision, class_weights=fit_class_weights(probabilities, shares))
        said.append("The probabilities are rescaled to average to the given class shares on the target.")
    if costs is not None and len(costs) == 2:
        said.append(
            f"The class {task.classes[1]} is predicted when its probability is above {costs[0] / costs.sum():.3g}."
        )
    elif costs is not None:
        said.append("Each row gets the class with the least expected cost.")
    if said:
        run.result.texts["decision"] = " ".join(said)
    if unsure_below is None:
        unsure_below = fit_unsure_below(decision.probabilities(run.method, sample))
    run.predictor.decision = replace(decision, unsure_below=unsure_below)


def evaluate(run: Run) -> None:
    """Log the share of unsure rows and, where the target has labels, the accuracy on them and on the others."""
    result = run.result
    assert result.predictions is not None
    unsure = result.predictions["unsure"].to_numpy(bool)
    result.log("unsure/share", unsure.mean())
    result.texts["unsure/share"] = (
        f"In predictions.csv, {unsure.sum():,} of {len(unsure):,} rows are flagged unsure: their predicted class has a "
        f"probability below {run.predictor.decision.unsure_below:.0%}."
    )
    if (labels := run.y_target) is not None:
        for name, rows in (("sure", ~unsure), ("unsure", unsure)):
            if (scored := rows & (labels != NO_LABEL)).any():
                result.log(f"accuracy/target_{name}", np.mean(labels[scored] == run.predicted[scored]))


def _sharpness(run: Run) -> float | None:
    if hasattr(run.method, "predict_proba"):
        return None
    if (held_out := getattr(run.method, "held_out_", None)) is not None:
        rows, scores = held_out
    else:
        rows = sample_indices(len(run.task.y), MAX_ROWS, run.task.seed)
        scores = run.method.decision_function(run.task.X[rows])
    return fit_sharpness(scores, run.task.y[rows])


def _share(value: Any, key: str) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value <= 1:
        raise DaframeError(f"decision.{key} must be a number from 0 to 1, not {value!r}.")
    return float(value)
