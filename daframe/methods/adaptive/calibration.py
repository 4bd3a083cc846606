"""From decision values to probabilities."""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import softmax

from daframe.arrays import Array


def probabilities(scores: Array, sharpness: float) -> Array:
    """The softmax of the decision values, whose greatest is always the predicted class's."""
    return softmax(sharpness * (np.hstack([-scores, scores]) if scores.shape[1] == 1 else scores), axis=1)


def fit_sharpness(scores: Array, accuracy: float) -> float:
    """The factor that makes the mean probability of the predicted class equal the expected accuracy."""

    def miss(log_factor: float) -> float:
        return abs(probabilities(scores, np.exp(log_factor)).max(axis=1).mean() - accuracy)

    return float(np.exp(minimize_scalar(miss, bounds=(-3, 3), options={"xatol": 1e-3}).x))
