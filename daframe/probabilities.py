"""Class probabilities: calibrating them, and correcting them for other class shares."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from daframe.arrays import Array

#: Keeps every class possible, so that a weight can still move a row that a classifier is certain of.
FLOOR = 1e-12
MAX_SINKHORN_STEPS = 1000


def class_scores(scores: Array) -> Array:
    """One column a class, also from the single decision value of two classes."""
    scores = scores.reshape(len(scores), -1)
    return np.column_stack([np.zeros(len(scores)), scores]) if scores.shape[1] == 1 else scores


def scale_scores(scores: Array, loss: Callable[[Array], float]) -> float:
    """Temperature scaling: the factor on the scores whose log-softmax has the least `loss`."""
    scores = class_scores(scores)
    spread = float(np.ptp(scores, axis=1).mean())
    if spread < np.finfo(float).tiny:
        return 1.0
    found = minimize_scalar(
        lambda log_factor: loss(log_softmax(np.exp(log_factor) / spread * scores, axis=1)),
        bounds=(-5, 8),
        options={"xatol": 1e-3},
    )
    return float(np.exp(found.x) / spread)


def fit_sharpness(scores: Array, y: Array, counts: Array | None = None) -> float:
    """Fit a temperature, which never changes a row's best class.

    Parameters
    ----------
    scores, y
        Decision values, and each row's true class index.
    counts
        How many observations each row stands for.

    Returns
    -------
    float
        The factor on the scores whose softmax best predicts `y`.
    """
    counts = np.ones(len(y)) if counts is None else counts
    n, n_classes = counts.sum(), class_scores(scores).shape[1]
    # Platt's smoothed labels: n rows without an error show an error rate of about 1/n, not certainty.
    wanted = counts[:, None] * (np.eye(n_classes)[y] * n + 2 / n_classes) / (n + 2)
    return scale_scores(scores, lambda logs: -float(np.sum(wanted * logs)))


def reweigh(probabilities: Array, weights: Array | float = 1.0) -> Array:
    """Prior correction: Bayes' rule for classes that are `weights` times as common.

    Parameters
    ----------
    probabilities
        The classes are along the last axis.
    weights
        One factor a class. The default only scales each row to a sum of 1.

    Returns
    -------
    array
        The corrected probabilities.
    """
    weighted = np.maximum(probabilities, FLOOR) * weights
    return weighted / weighted.sum(axis=-1, keepdims=True)


def fit_class_weights(probabilities: Array, shares: Array, strength: float = 1.0) -> Array:
    """Fit a prior correction by Sinkhorn's iteration.

    Parameters
    ----------
    probabilities, shares
        Some rows' class probabilities, and the share that each class should have of them.
    strength
        Below 1 it goes only part of the way, as in unbalanced transport; 0 changes nothing.

    Returns
    -------
    array of shape (n_classes,)
        The weights for `reweigh` that make the rows' mean probabilities equal the shares.
    """
    probabilities, weights = reweigh(probabilities), (shares > 0).astype(float)
    for _ in range(MAX_SINKHORN_STEPS):
        means_per_weight = probabilities.T @ (1 / (probabilities @ weights)) / len(probabilities)
        previous, weights = weights, (shares / means_per_weight) ** strength
        weights /= weights.max()
        if np.allclose(weights, previous, rtol=1e-5, atol=0):
            break
    return weights
