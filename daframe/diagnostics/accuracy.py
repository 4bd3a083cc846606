"""The accuracy of any method's predictions on the target, estimated without its labels."""

from dataclasses import dataclass

import numpy as np

from daframe.arrays import Array
from daframe.errors import DaframeError
from daframe.stored import stored
from daframe.task import Task
from daframe.transfer import Opinion, Recipe, consult

#: The interval's half-width, before sampling noise, for a doubt of 1. It is the one fitted constant, and
#: `python benchmarks/adaptive.py estimate` fits it again with each family of tasks left out in turn.
SPREAD = 0.2
NORMAL_90 = 1.645


@stored("accuracy_estimate")
@dataclass(frozen=True)
class AccuracyEstimate:
    """An accuracy on the target with its 90% interval, and what it should be read against.

    Attributes
    ----------
    source_cv
        The leave-one-out accuracy of the reference classifiers on the source.
    agreement
        The share of the predictions that a logistic regression of the source alone makes too.
    shares
        The classes' shares of the target, as given or estimated.
    """

    value: float
    low: float
    high: float
    source_cv: float
    agreement: float
    shares: Array


def estimate_accuracy(task: Task, predictions: Array, shares: Array | None = None) -> AccuracyEstimate:
    """Estimate how many of a method's predictions are right.

    The predictions are scored against the class probabilities of a committee of unlike classifiers. No unlabelled data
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
    opinion = consult(task, Recipe(shares, max_source_rows=4000, max_target_rows=2000))
    return assess(opinion, predictions[opinion.rows])


def assess(opinion: Opinion, predictions: Array, spread: float = SPREAD) -> AccuracyEstimate:
    """The estimate for predictions of the opinion's unlabelled target rows or, if it has none, for the source."""
    source, votes, n = opinion.source, opinion.votes, len(opinion.rows)
    source_cv = float(source.mean(votes.held_out.argmax(axis=1) == source.y))
    agreement = float(np.mean(votes.unadapted[: len(predictions)].argmax(axis=1) == predictions))
    value, doubt = source_cv, 0.0
    if n:
        rows, voted, best = np.arange(n), opinion.voted[:n], opinion.beliefs[:n].argmax(axis=1)
        confidence, backing = voted.max(axis=1).mean(), voted[rows, best].mean()
        source_confidence = source.mean(votes.held_out.max(axis=1))
        # The truth is taken as the mixture of vote and final classes under which those have the confidence of the vote.
        final_part = (confidence - backing) / (1 - backing + 1e-12)
        value = final_part * np.mean(predictions == best) + (1 - final_part) * voted[rows, predictions].mean()
        # Three signs of trouble: adaptation changed the classes, confidence changed, and the experts disagree.
        doubt = np.mean(votes.unadapted[:n].argmax(axis=1) != best) + abs(source_confidence - confidence)
        if votes.shifted:
            doubt += votes.weights @ (votes.probabilities[:, :n].argmax(axis=2) != best).mean(axis=1)
        else:
            # The source shows by what factor confidence misjudges the error, and without a shift that carries over.
            factor = (1 - source_cv + 1 / source.size) / (1 - source_confidence + 1 / source.size)
            value *= max(0, 1 - (1 - confidence) * factor) / confidence
    value = float(np.clip(value, 0, 1))
    # Agresti and Coull's two successes and two failures keep a small or faultless sample from looking certain.
    inverse_size = 1 / source.size + (1 / n if n else 0)
    rate = (value + 2 * inverse_size) / (1 + 4 * inverse_size)
    half = float(np.sqrt(spread**2 * doubt + NORMAL_90**2 * rate * (1 - rate) * inverse_size))
    return AccuracyEstimate(value, max(0.0, value - half), min(1.0, value + half), source_cv, agreement, opinion.shares)
