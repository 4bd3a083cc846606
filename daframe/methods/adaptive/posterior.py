"""What is believed of the target rows' classes, and how much there is to doubt it."""

from dataclasses import dataclass

import numpy as np

from daframe.arrays import Array
from daframe.methods.adaptive.adaptation import Adaptation
from daframe.methods.adaptive.calibration import Calibration


@dataclass(frozen=True)
class Posterior:
    """Classes are in the task's order.

    Attributes
    ----------
    probabilities
        Of each row's true class, times the row's weight.
    doubt
        Scales the part of an interval that more rows wouldn't narrow.
    source_cv, source_size
        The accuracy on held-out rows of the source, and their number.
    size
        The number of rows that has the sampling noise of those and the target's together.
    unadapted
        Each row's class without adapting, if anything was adapted.
    """

    probabilities: Array
    doubt: float
    shares: Array
    source_cv: float
    source_size: float
    size: float
    unadapted: Array | None = None


def from_source(adaptation: Adaptation) -> Posterior:
    """The labels of the held-out source rows, for a model that has no target."""
    held_out, in_order = adaptation.held_out, np.argsort(adaptation.task.class_order)
    labels = (held_out.indicators * held_out.counts[:, None])[:, in_order]
    return Posterior(labels, 0.0, adaptation.shares[in_order], _source_cv(adaptation), held_out.size, held_out.size)


def from_adaptation(adaptation: Adaptation) -> Posterior:
    """For the unlabelled rows of the adaptation's target sample."""
    held_out, n, order = adaptation.held_out, len(adaptation.task.target_rows), adaptation.task.class_order
    voted, best = adaptation.voted[:n], adaptation.refined[:n].argmax(axis=1)
    if len(adaptation.task.y_labelled):
        voted = (voted + adaptation.refined[:n]) / 2
    confidence, backing = voted.max(axis=1).mean(), voted[np.arange(n), best].mean()
    part = (confidence - backing) / (1 - backing + 1e-12)
    believed = part * np.eye(len(order))[best] + (1 - part) * voted
    unadapted = adaptation.unadapted[:n].argmax(axis=1)
    doubt = np.mean(unadapted != best) + abs(held_out.mean(held_out.X.max(axis=1)) - confidence)
    if adaptation.shifted:
        doubt += adaptation.model.vote.weights @ (adaptation.ballots[:, :n].argmax(axis=2) != best).mean(axis=1)
    in_order, size = np.argsort(order), 1 / (1 / held_out.size + 1 / n)
    return Posterior(
        believed[:, in_order],
        0.22 * float(np.sqrt(doubt)),
        adaptation.shares[in_order],
        _source_cv(adaptation),
        held_out.size,
        size,
        order[unadapted],
    )


def from_scores(
    calibration: Calibration, probabilities: Array, source_cv: float, source_size: float, doubt: float, drifted: bool
) -> Posterior:
    """From a model's calibrated probabilities alone. `doubt` is that of the rows that it was calibrated on."""
    believed, size = calibration(probabilities), 1 / (1 / source_size + 1 / len(probabilities))
    doubt = float(np.hypot(doubt, calibration.movement(probabilities) + 0.05 * drifted))
    return Posterior(believed, doubt, believed.mean(axis=0), source_cv, source_size, size)


def _source_cv(adaptation: Adaptation) -> float:
    held_out = adaptation.held_out
    return float(held_out.mean(held_out.X.argmax(axis=1) == held_out.y))
