"""What a method, a matcher or a validator may know. There is no field for the target's labels."""

from dataclasses import dataclass

import numpy as np

from daframe.arrays import Array, Matrix


@dataclass(frozen=True)
class Task:
    """Checked, numeric rows of both domains.

    Attributes
    ----------
    X, y, weights
        Labelled rows, their classes as indices into `classes`, and their weights, all positive.
    classes
        The user's own labels, sorted.
    X_target
        Unlabelled target rows, if any were given.
    seed
        The source of all randomness in a fit.
    sources
        For each labelled row, the index of the source that it came from, or `LABELLED_TARGET` for a target row whose
        label the user supplied for fitting. None where there is one source and nothing else.
    """

    LABELLED_TARGET = -1

    X: Matrix
    y: Array
    weights: Array
    classes: Array
    X_target: Matrix | None = None
    seed: int = 0
    sources: Array | None = None


def signs(y: Array, n_classes: int) -> Array:
    """One-vs-rest labels ±1, one row a binary problem. Two classes make one problem, whose +1 is the second class."""
    positives = np.arange(n_classes) if n_classes > 2 else np.array([1])
    return np.where(y == positives[:, None], 1.0, -1.0)


def decide(scores: Array) -> Array:
    """Class indices from decision values, which have one column a binary problem."""
    return (scores[:, 0] > 0).astype(np.intp) if scores.shape[1] == 1 else scores.argmax(axis=1)
