"""The config's `decision` section → the rule that turns scores into predictions."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from daframe import registry
from daframe.arrays import Array, sample_indices
from daframe.datasets import Domains
from daframe.diagnostics.decision import Decision, fit_unsure_below
from daframe.diagnostics.novelty import Novelty
from daframe.errors import DaframeError
from daframe.experiment.context import Run
from daframe.experiment.positive import positive_index
from daframe.methods import Method
from daframe.methods.labels import encode, read_by_class, read_shares
from daframe.probabilities import fit_class_weights, fit_sharpness
from daframe.task import NO_LABEL, Task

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
        costs = np.where(np.arange(2) == positive_index(config, classes), 1 - threshold, threshold)
    unsure_below = settings.get("unsure_below")
    return shares, costs, None if unsure_below is None else _share(unsure_below, "unsure_below")


def known_shares(config: Mapping[str, Any], data: Domains) -> dict[Any, float] | None:
    """`decision.class_shares` by label, if it is set. It checks the whole section, so call it before the fit."""
    classes = encode(data.y, data.y_labelled)[0]
    shares = read(config, classes)[0] if len(classes) > 1 else None
    if shares is None:
        return None
    own = _methods_shares(config)
    if own is not None and (
        own == "source" or not np.allclose(read_shares(own, classes, "method.class_shares"), shares)
    ):
        raise DaframeError("method.class_shares and decision.class_shares disagree. Set only one of them.")
    return dict(zip(classes.tolist(), shares.tolist(), strict=True))


def given_shares(config: Mapping[str, Any], task: Task) -> Array | None:
    """The target's class shares, if the user gave them to the decision rule or to the method."""
    shares, own = read(config, task.classes)[0], _methods_shares(config)
    if shares is not None or own is None:
        return shares
    if own == "source":
        return np.bincount(task.y, minlength=len(task.classes)) / len(task.y)
    return read_shares(own, task.classes, "method.class_shares")


def _methods_shares(config: Mapping[str, Any]) -> Any:
    method = config["method"]
    shares = method.get("class_shares")
    return shares if shares is not None and "class_shares" in registry.get("method", method["name"]).receives else None


def fit(config: Mapping[str, Any], method: Method, task: Task) -> Decision:
    """The rule for a fitted method."""
    shares, costs, unsure_below = read(config, task.classes)
    sample = task.target.sample(MAX_ROWS, task.seed)
    decision = Decision(_sharpness(method, task), costs=costs, novelty=_novelty(task))
    if shares is not None:
        decision = replace(decision, class_weights=fit_class_weights(decision.probabilities(method, sample), shares))
    if unsure_below is None:
        unsure_below = fit_unsure_below(decision.weighted(decision.probabilities(method, sample)))
    return replace(decision, unsure_below=unsure_below)


def _novelty(task: Task) -> Novelty | None:
    labelled = task.pooled()
    return Novelty.fit(labelled.X, labelled.y, task.X_target, task.seed)


def _describe(decision: Decision, classes: Array, positive: int | None) -> list[str]:
    said, costs = [], decision.costs
    if decision.class_weights is not None:
        said.append("The probabilities are rescaled to average to the given class shares on the target.")
    if costs is not None and positive is not None:
        threshold = costs[1 - positive] / costs.sum()
        said.append(f"The class {classes[positive]} is predicted when its probability is above {threshold:.3g}.")
    elif costs is not None:
        said.append("Each row gets the class with the least expected cost.")
    return said


def evaluate(run: Run) -> None:
    """Log the share of unsure rows and, where the target has labels, the accuracy on them and on the others."""
    result = run.result
    if said := _describe(run.decision, run.task.classes, run.positive):
        result.texts["decision"] = " ".join(said)
    unsure = run.predictions["unsure"].to_numpy(bool)
    result.log("unsure/share", unsure.mean())
    decision, where = run.decision, "In predictions.csv, " if "dataset" in run.config else ""
    why = f"their predicted class has a probability below {decision.unsure_below:.0%}"
    if decision.costs is not None:
        why = f"they are near the threshold, as {why} once weighted by the costs"
    if decision.novelty is not None:
        novel = run.novel
        result.log("unsure/novel", novel.mean())
        if novel.any():
            why += f" or, for {novel.sum():,}, they are unlike every class of the source"
    result.texts["unsure/share"] = f"{where}{unsure.sum():,} of {len(unsure):,} rows are flagged unsure: {why}."
    if (labels := run.y_target) is not None:
        for name, rows in (("sure", ~unsure), ("unsure", unsure)):
            if (scored := rows & (labels != NO_LABEL)).any():
                result.log(f"accuracy/target_{name}", np.mean(labels[scored] == run.predicted[scored]))


def _sharpness(method: Method, task: Task) -> float | None:
    if hasattr(method, "predict_proba"):
        return None
    if (held_out := getattr(method, "held_out_", None)) is not None:
        rows, scores = held_out
        return fit_sharpness(scores, task.pooled().y[rows])
    rows = sample_indices(len(task.y), MAX_ROWS, task.seed)
    return fit_sharpness(method.decision_function(task.source[rows]), task.y[rows])


def _share(value: Any, key: str) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value <= 1:
        raise DaframeError(f"decision.{key} must be a number from 0 to 1, not {value!r}.")
    return float(value)
