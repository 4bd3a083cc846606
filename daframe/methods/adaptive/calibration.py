"""From a model's probabilities alone to the chances that its classes are right."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from daframe.arrays import Array
from daframe.stored import stored

#: A model that claims certainty is read as giving the other classes this much.
LEAST_PROBABILITY = 1e-4
QUANTILES = np.linspace(0.025, 0.975, 20)


@stored("calibration")
@dataclass(frozen=True)
class Calibration:
    """Temperature scaling with a bias for each class, and the rows' probabilities that it was fitted on.

    Attributes
    ----------
    quantiles
        Of each class's calibrated probability over those rows: `QUANTILES` × classes.
    """

    sharpness: float
    biases: Array
    quantiles: Array

    @classmethod
    def fit(cls, probabilities: Array, truth: Array) -> "Calibration":
        """`truth` is as for `expected_metrics`, in units of rows."""
        logs, weights = _logs(probabilities), truth.sum(axis=1, keepdims=True)
        start = np.append(1.0, np.zeros(truth.shape[1]))

        def loss(parameters: Array) -> tuple[float, Array]:
            """With a standard normal prior around no change, for rows that are few or have no error."""
            fitted, change = log_softmax(parameters[0] * logs + parameters[1:], axis=1), parameters - start
            residuals = weights * np.exp(fitted) - truth
            gradient = np.append(np.sum(residuals * logs), residuals.sum(axis=0))
            return change @ change / 2 - np.sum(truth * fitted), gradient + change

        sharpness, *biases = minimize(loss, start, jac=True, method="L-BFGS-B").x
        calibrated = softmax(sharpness * logs + biases, axis=1)
        return cls(float(sharpness), np.array(biases), np.quantile(calibrated, QUANTILES, axis=0))

    def __call__(self, probabilities: Array) -> Array:
        return softmax(self.sharpness * _logs(probabilities) + self.biases, axis=1)

    def movement(self, probabilities: Array) -> float:
        """How much probability must move for these rows' to be distributed as the fitted rows' were, from 0 to 1."""
        moved = np.quantile(self(probabilities), QUANTILES, axis=0) - self.quantiles
        return float(np.abs(moved).mean(axis=0).sum() / 2)


def _logs(probabilities: Array) -> Array:
    return np.log(probabilities + LEAST_PROBABILITY)
