"""The accuracy of any method's predictions on the target, estimated without its labels."""

from dataclasses import replace

import numpy as np

from daframe.arrays import Array, array_output, sample_indices
from daframe.errors import DaframeError
from daframe.methods.adaptive import AdaptiveClassifier
from daframe.methods.adaptive.adaptation import Adaptation, adapt
from daframe.methods.adaptive.calibration import Calibration
from daframe.methods.adaptive.embedded_task import EmbeddedTask
from daframe.methods.adaptive.estimate import MAX_SCORED_ROWS, AccuracyEstimate, estimate
from daframe.methods.adaptive.posterior import Accounts, from_scores
from daframe.methods.adaptive.recipe import Recipe
from daframe.probabilities import reweigh
from daframe.samples import LabelledRows
from daframe.task import Task

__all__ = ["AccuracyEstimate", "estimate_accuracy", "estimate_classifier"]

MAX_SOURCE_ROWS, MAX_TARGET_ROWS = 4000, 2000


def estimate_accuracy(
    task: Task,
    predictions: Array,
    shares: Array | None = None,
    probabilities: Array | None = None,
    costs: Array | None = None,
    n_jobs: int | None = None,
) -> AccuracyEstimate:
    """Estimate how many of a method's predictions are right.

    The predictions are scored against the class probabilities of the default method's vote. No unlabelled data
    can show that the classes have changed their meaning, so the estimate assumes that they haven't.

    Parameters
    ----------
    task
        The prepared rows of both domains.
    predictions
        One index into `task.classes` for each row of `task.X_target`.
    shares
        The target's class shares, if they are known.
    probabilities
        The method's, for the same rows. Without them, the AUC and the Brier score are those of its classes.
    costs
        Of missing a row of each class.
    n_jobs
        Threads for fitting that vote.

    Returns
    -------
    AccuracyEstimate
        Its `value`, `low` and `high` are the accuracy's, and `metrics()` has the other scores.
    """
    predictions = np.asarray(predictions)
    if task.X_target is None or predictions.shape != task.X_target.shape[:1]:
        raise DaframeError("The accuracy estimate needs X_target, and one prediction for each of its rows.")
    if predictions.dtype.kind not in "iu" or not 0 <= predictions.min() <= predictions.max() < len(task.classes):
        raise DaframeError("The accuracy estimate takes predictions as indices into the task's classes.")
    adaptation = reference(task, shares, n_jobs)
    rows = adaptation.task.target_rows
    probabilities = np.eye(len(task.classes))[predictions[rows]] if probabilities is None else probabilities[rows]
    return estimate(Accounts.of(adaptation).posterior(), probabilities, predictions[rows], costs)


def estimate_classifier(
    held_out: LabelledRows,
    probabilities: Array,
    predictions: Array,
    task: Task | None = None,
    costs: Array | None = None,
) -> AccuracyEstimate:
    """Estimate the target's metrics of a classifier that daframe didn't train.

    Parameters
    ----------
    held_out
        Its probabilities of labelled rows that it wasn't trained on, as `X`, with their class indices.
    probabilities, predictions
        Its probabilities of the target's rows, and its class indices.
    task
        The features of the same rows of both domains, if there are any.
    costs
        As for `estimate_accuracy`.
    """
    labels = np.eye(probabilities.shape[1])[held_out.y] * held_out.counts[:, None]
    calibration = Calibration.fit(held_out.X, labels)
    source_cv = float(held_out.mean(held_out.X.argmax(axis=1) == held_out.y))
    # A vote can't learn a class that no held-out row has.
    adaptation = reference(task) if task is not None and labels.any(axis=0).all() else None
    rows = sample_indices(len(predictions), MAX_SCORED_ROWS, 0) if adaptation is None else adaptation.task.target_rows
    posterior = from_scores(calibration, probabilities[rows], source_cv, held_out.size)
    if adaptation is not None:
        posterior = Accounts.of(adaptation).combined(posterior)
    return estimate(posterior, probabilities[rows], predictions[rows], costs)


def reference(task: Task, shares: Array | None = None, n_jobs: int | None = None) -> Adaptation:
    """The default recipe, fitted to a sample of each domain."""
    with array_output():
        embedded = EmbeddedTask.of(task, None if shares is None else reweigh(shares + 1e-9), MAX_TARGET_ROWS)
        embedded = replace(embedded, source=embedded.source.at_most(MAX_SOURCE_ROWS, task.seed))
        return adapt(embedded, Recipe.of(AdaptiveClassifier(n_jobs=n_jobs)))
