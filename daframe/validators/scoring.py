"""Scores of predicted classes, higher being better.

They are computed from one confusion count, because validation calls them thousands of times and scikit-learn's spend
longer checking their input than a small solve takes.
"""

from collections.abc import Callable

import numpy as np

from daframe.arrays import Array

#: A function of true classes, predicted classes, row weights and the number of the source's classes.
Scoring = Callable[[Array, Array, Array, int], float]


def accuracy(y: Array, predicted: Array, weights: Array, n_classes: int) -> float:
    return float(weights[y == predicted].sum() / weights.sum())


def balanced_accuracy(y: Array, predicted: Array, weights: Array, n_classes: int) -> float:
    """The mean recall of the classes that occur."""
    hits, actual, _ = _counts(y, predicted, weights, n_classes)
    return float(np.mean(hits[actual > 0] / actual[actual > 0]))


def f1(y: Array, predicted: Array, weights: Array, n_classes: int) -> float:
    """The F-measure of the second of two classes; for more, the mean over those that occur.

    It is 1 for a class that neither occurs nor is predicted.
    """
    hits, actual, claimed = _counts(y, predicted, weights, n_classes)
    total = actual + claimed
    measures = np.divide(2 * hits, total, out=np.ones(len(hits)), where=total > 0)
    return float(measures[1] if n_classes == 2 else measures[actual > 0].mean())


def _counts(y: Array, predicted: Array, weights: Array, n_classes: int) -> tuple[Array, Array, Array]:
    size = max(n_classes, y.max() + 1)
    return (
        np.bincount(y, weights * (y == predicted), size),
        np.bincount(y, weights, size),
        np.bincount(predicted, weights, size),
    )


SCORINGS: dict[str, Scoring] = {"accuracy": accuracy, "balanced_accuracy": balanced_accuracy, "f1": f1}
