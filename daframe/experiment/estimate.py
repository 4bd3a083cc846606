"""The label-free estimate of the target's metrics and class shares."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from daframe.diagnostics.accuracy import AccuracyEstimate, estimate_accuracy
from daframe.diagnostics.decision import Decision, probability_columns
from daframe.experiment import decisions
from daframe.experiment.context import Run
from daframe.experiment.predictor import Predictor
from daframe.methods.adaptive.expected import BY_CLASS
from daframe.methods.labels import encode_as
from daframe.task import Task


def fit(config: Mapping[str, Any], predictor: Predictor, task: Task, decided: pd.DataFrame) -> AccuracyEstimate:
    """The estimate for what the predictor decided on the task's target."""
    found, decision = getattr(predictor.method, "estimate_", None), predictor.decision or Decision()
    # Costs or known shares change the predictions after the method has estimated the accuracy of its own.
    if not isinstance(found, AccuracyEstimate) or decision.adjusted:
        probabilities = decided[probability_columns(task.classes)].to_numpy(float)
        predicted = encode_as(decided["prediction"], task.classes)
        shares = decisions.given_shares(config, task)
        found = estimate_accuracy(task, predicted, shares, probabilities, decision.costs, config.get("n_jobs"))
    return found if decision.novelty is None else found.with_novel_rows(decision.novelty.of(task.target).mean())


def evaluate(run: Run) -> None:
    """Log the estimates, what they should be read against, and the tables `class_shares` and `class_estimates`."""
    task, result, estimate = run.task, run.result, run.predictor.estimate
    assert estimate is not None
    for name, values in estimate.metrics(run.positive).items():
        for suffix, value in zip(("", "_low", "_high"), values, strict=True):
            result.log(f"{name}/target_estimate{suffix}", value)
    result.tables["class_estimates"] = pd.DataFrame(
        [(label, name, *estimate.metrics(k)[name]) for k, label in enumerate(task.classes) for name in BY_CLASS],
        columns=["class", "metric", "value", "low", "high"],
    )
    if (costs := run.decision.costs) is not None:
        at_stake = costs * estimate.shares
        result.log("cost/constant_estimate", at_stake.sum() - at_stake.max())
    result.log("accuracy/source_cv", estimate.source_cv)
    result.log("accuracy/constant_estimate", estimate.shares.max())
    result.log("agreement/no_adaptation", estimate.agreement)
    result.texts["accuracy/source_cv"] = (
        "The accuracy of the default learners on held-out source rows: what could be expected without a shift."
    )
    result.texts["agreement/no_adaptation"] = "The share of the predictions that the default learners make unadapted."
    counts = np.bincount(task.y, minlength=len(task.classes))
    result.tables["class_shares"] = pd.DataFrame(
        {"class": task.classes, "source": counts / counts.sum(), "target_estimate": estimate.shares}
    )
