"""The accuracy of any method's predictions on the target, estimated without its labels."""

from dataclasses import replace

import numpy as np

from daframe.arrays import Array, array_output
from daframe.errors import DaframeError
from daframe.methods.adaptive import AdaptiveClassifier
from daframe.methods.adaptive.adaptation import Adaptation, adapt
from daframe.methods.adaptive.embedded_task import EmbeddedTask
from daframe.methods.adaptive.estimate import AccuracyEstimate, estimate
from daframe.methods.adaptive.recipe import Recipe
from daframe.probabilities import reweigh
from daframe.task import Task

__all__ = ["AccuracyEstimate", "estimate_accuracy"]

MAX_SOURCE_ROWS, MAX_TARGET_ROWS = 4000, 2000


def estimate_accuracy(task: Task, predictions: Array, shares: Array | None = None) -> AccuracyEstimate:
    """Estimate how many of a method's predictions are right.

    The predictions are scored against the class probabilities of the default method's vote. No unlabelled data
    can show that the classes have changed their meaning, so the estimate assumes that they haven't.

    Parameters
    ----------
    predictions
        One index into `task.classes` for each row of `task.X_target`.
    shares
        The target's class shares, if they are known.
    """
    predictions = np.asarray(predictions)
    if task.X_target is None or predictions.shape != task.X_target.shape[:1]:
        raise DaframeError("The accuracy estimate needs X_target, and one prediction for each of its rows.")
    if predictions.dtype.kind not in "iu" or not 0 <= predictions.min() <= predictions.max() < len(task.classes):
        raise DaframeError("The accuracy estimate takes predictions as indices into the task's classes.")
    adaptation = reference(task, shares)
    return estimate(adaptation, predictions[adaptation.task.target_rows])


def reference(task: Task, shares: Array | None = None) -> Adaptation:
    """The default recipe, fitted to a sample of each domain."""
    with array_output():
        embedded = EmbeddedTask.of(task, None if shares is None else reweigh(shares + 1e-9), MAX_TARGET_ROWS)
        embedded = replace(embedded, source=embedded.source.at_most(MAX_SOURCE_ROWS, task.seed))
        return adapt(embedded, Recipe.of(AdaptiveClassifier()))
