"""From a model's probabilities alone to the chances of each class, and to the class shares of new rows."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize, nnls
from scipy.special import log_softmax, softmax

from daframe.arrays import Array
from daframe.probabilities import FLOOR, reweigh
from daframe.stored import stored

QUANTILES = np.linspace(0.025, 0.975, 20)
#: Classes whose rows of the confusion matrix differ by much less than this can't be told apart by counting.
SHARES_RIDGE = 0.25
LEAST_SHARE = 1e-3


@stored("calibration")
@dataclass(frozen=True)
class Calibration:
    """Temperature scaling with a bias for each class, and a summary of the rows that it was fitted on.

    Attributes
    ----------
    floor
        Added to each probability. A model that counts votes, or whose output was rounded, has zeros for less than its
        least other value.
    shares, quantiles
        The classes' shares of those rows, and the `QUANTILES` of each one's calibrated probability.
    confusion
        For each true class, the shares of its rows that each class is the likeliest for, were all equally common.
    """

    sharpness: float
    biases: Array
    floor: float
    shares: Array
    quantiles: Array
    confusion: Array

    @classmethod
    def fit(cls, probabilities: Array, truth: Array) -> "Calibration":
        """`truth` is as for `expected_metrics`, in units of rows."""
        floor = max(FLOOR, float(probabilities[probabilities > 0].min()) / 2)
        logs, weights = np.log(probabilities + floor), truth.sum(axis=1, keepdims=True)
        start = np.append(1.0, np.zeros(truth.shape[1]))

        def loss(parameters: Array) -> tuple[float, Array]:
            """With a standard normal prior around no change, for rows that are few or have no error."""
            fitted, change = log_softmax(parameters[0] * logs + parameters[1:], axis=1), parameters - start
            residuals = weights * np.exp(fitted) - truth
            gradient = np.append(np.sum(residuals * logs), residuals.sum(axis=0))
            return change @ change / 2 - np.sum(truth * fitted), gradient + change

        sharpness, *biases = minimize(loss, start, jac=True, method="L-BFGS-B").x
        calibrated, shares = softmax(sharpness * logs + biases, axis=1), reweigh(truth.sum(axis=0))
        confusion = reweigh(truth.T @ _likeliest(calibrated, shares))
        quantiles = np.quantile(calibrated, QUANTILES, axis=0)
        return cls(float(sharpness), np.array(biases), floor, shares, quantiles, confusion)

    def __call__(self, probabilities: Array) -> Array:
        return softmax(self.sharpness * np.log(probabilities + self.floor) + self.biases, axis=1)

    def movement(self, probabilities: Array) -> float:
        """How much probability must move for these rows' to be distributed as the fitted rows' were, from 0 to 1."""
        moved = np.quantile(self(probabilities), QUANTILES, axis=0) - self.quantiles
        return float(np.abs(moved).mean(axis=0).sum() / 2)

    def label_shift(self, probabilities: Array, prior: Array) -> Array:
        """These rows' class shares if only those changed: black-box shift estimation, with a ridge towards `prior`.

        It counts classes rather than averaging probabilities, as a shift that only lowers confidence moves no class.
        """
        counted = _likeliest(self(probabilities), self.shares).mean(axis=0)
        design = np.vstack([self.confusion.T, SHARES_RIDGE * np.eye(len(prior))])
        return reweigh(nnls(design, np.append(counted, SHARES_RIDGE * prior))[0] + LEAST_SHARE)


def _likeliest(probabilities: Array, shares: Array) -> Array:
    return np.eye(len(shares))[(probabilities / shares).argmax(axis=1)]
