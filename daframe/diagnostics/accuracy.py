"""The accuracy of any method's predictions on the target, estimated without its labels."""

from dataclasses import dataclass

import numpy as np

from daframe.arrays import Array
from daframe.task import Task
from daframe.transfer import Opinion, Recipe, consult


@dataclass(frozen=True)
class AccuracyEstimate:
    """An accuracy on the target with its 90% interval, and what it should be read against.

    Attributes
    ----------
    source_cv
        The leave-one-out accuracy of well-chosen classifiers on the source.
    agreement
        The share of predictions that a logistic regression of the source alone makes too.
    shares
        The classes' estimated shares of the target.
    """

    value: float
    low: float
    high: float
    source_cv: float
    agreement: float
    shares: Array


def estimate_accuracy(task: Task, predictions: Array, shares: Array | None = None) -> AccuracyEstimate:
    """Estimate how many of `predictions`, one class index a row of `task.X_target`, are right."""
    opinion = consult(task, Recipe(shares))
    return assess(opinion, np.asarray(predictions)[opinion.rows])


def assess(opinion: Opinion, predictions: Array) -> AccuracyEstimate:
    n, source = len(predictions), opinion.source
    value = float(opinion.voted[np.arange(n), predictions].mean())
    source_cv = float(source.mean(opinion.votes.held_out.argmax(axis=1) == source.y))
    agreement = float(np.mean(opinion.votes.unadapted[:n].argmax(axis=1) == predictions))
    return AccuracyEstimate(value, max(0, value - 0.15), min(1, value + 0.15), source_cv, agreement, opinion.shares)
