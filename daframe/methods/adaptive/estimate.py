"""The accuracy of predictions on the target, estimated from an adaptation's probabilities."""

from dataclasses import dataclass

import numpy as np

from daframe.arrays import Array
from daframe.methods.adaptive.adaptation import Adaptation
from daframe.stored import stored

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
        The accuracy of the learners on held-out rows of the source.
    agreement
        The share of the predictions that those learners make without adapting too.
    shares
        The classes' shares of the target, as given or estimated.
    """

    value: float
    low: float
    high: float
    source_cv: float
    agreement: float
    shares: Array


def estimate(adaptation: Adaptation, predictions: Array, spread: float = SPREAD) -> AccuracyEstimate:
    """The estimate for predictions of the sample's unlabelled target rows or, if it has none, for the source.

    `predictions` index the task's classes.
    """
    held_out, n, renumbered = adaptation.held_out, len(predictions), np.argsort(adaptation.task.class_order)
    predictions = renumbered[predictions]
    source_cv = float(held_out.mean(held_out.X.argmax(axis=1) == held_out.y))
    value, doubt, agreement = source_cv, 0.0, 1.0
    if n:
        value, doubt = _on_target(adaptation, predictions, source_cv)
        agreement = float(np.mean(adaptation.unadapted[:n].argmax(axis=1) == predictions))
    value = float(np.clip(value, 0, 1))
    # Agresti and Coull's two successes and two failures keep a small or faultless sample from looking certain.
    inverse_size = 1 / held_out.size + (1 / n if n else 0)
    rate = (value + 2 * inverse_size) / (1 + 4 * inverse_size)
    half = float(np.sqrt(spread**2 * doubt + NORMAL_90**2 * rate * (1 - rate) * inverse_size))
    low, high = max(0.0, value - half), min(1.0, value + half)
    return AccuracyEstimate(value, low, high, source_cv, agreement, adaptation.shares[renumbered])


def _on_target(adaptation: Adaptation, predictions: Array, source_cv: float) -> tuple[float, float]:
    """The expected accuracy, and how much there is to doubt it."""
    held_out, n = adaptation.held_out, len(predictions)
    rows, voted, best = np.arange(n), adaptation.voted[:n], adaptation.refined[:n].argmax(axis=1)
    if len(adaptation.task.y_labelled):  # Labels are evidence, where propagation only makes the rows agree.
        voted = (voted + adaptation.refined[:n]) / 2
    confidence, backing = voted.max(axis=1).mean(), voted[rows, best].mean()
    source_confidence = held_out.mean(held_out.X.max(axis=1))
    # The truth is taken as the mixture of vote and final classes under which those have the confidence of the vote.
    final_part = (confidence - backing) / (1 - backing + 1e-12)
    value = final_part * np.mean(predictions == best) + (1 - final_part) * voted[rows, predictions].mean()
    # Three signs of trouble: adaptation changed the classes, confidence changed, and the voters disagree.
    doubt = np.mean(adaptation.unadapted[:n].argmax(axis=1) != best) + abs(source_confidence - confidence)
    if adaptation.shifted:
        dissent = (adaptation.ballots[:, :n].argmax(axis=2) != best).mean(axis=1)
        return value, doubt + adaptation.model.vote.weights @ dissent
    # The source shows by what factor confidence misjudges the error, and without a shift that carries over.
    factor = (1 - source_cv + 1 / held_out.size) / (1 - source_confidence + 1 / held_out.size)
    return value * max(0, 1 - (1 - confidence) * factor) / confidence, doubt
