"""Correcting the probabilities with a few labelled target rows."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from daframe.arrays import Array, chunks, sample_rows
from daframe.refiners.base import Refiner, TargetSample
from daframe.registry import register
from daframe.samples.kernels import Nystroem, gaussian, sphere
from daframe.settings import check_positive

CENTRES = 300
GAMMA = 1.0
#: Bounds the log odds that the vote can hold against the labels.
LEAST_PROBABILITY = 0.005


@register("refiner", "few_labels")
class FewLabels(Refiner):
    """A Bayesian logistic regression of the labelled target rows that starts from the vote's log odds.

    Each setting is a prior standard deviation. The labels take over as they grow many.

    Parameters
    ----------
    offset
        Of a term for each class, which corrects the class shares.
    slope
        Of the change of the factor on the log odds, which corrects their confidence.
    local
        Of a smooth function of the row, which corrects the rule itself.
    """

    def __init__(self, offset: float = 0.4, slope: float = 0.25, local: float = 1.0) -> None:
        self.offset = offset
        self.slope = slope
        self.local = local

    def check(self) -> None:
        check_positive(self, "offset", "slope", "local", zero=True)

    def fit(self, target: TargetSample) -> bool:
        if not len(target.y_labelled):
            return False
        rows, n_classes = sphere(target.X[target.labelled]), len(target.shares)
        nystroem = Nystroem(sample_rows(rows, CENTRES, target.seed), GAMMA)
        features = np.column_stack([np.full(len(rows), self.offset), self.local * nystroem(rows)])
        logs = np.log(target.probabilities[target.labelled] + LEAST_PROBABILITY)
        indicators = np.eye(n_classes)[target.y_labelled]

        def negative_log_posterior(parameters: Array) -> tuple[float, Array]:
            """With its gradient. The parameters are in units of their prior deviations, and the slope comes first."""
            scores = (1 + self.slope * parameters[0]) * logs + features @ parameters[1:].reshape(-1, n_classes)
            fitted = log_softmax(scores, axis=1)
            residuals = np.exp(fitted) - indicators
            gradient = np.append(self.slope * np.sum(residuals * logs), features.T @ residuals)
            return parameters @ parameters / 2 - np.sum(fitted * indicators), parameters + gradient

        start = np.zeros(1 + features.shape[1] * n_classes)
        found = minimize(negative_log_posterior, start, jac=True, method="L-BFGS-B").x
        coef = found[1:].reshape(-1, n_classes)
        self.slope_, self.offsets_ = float(1 + self.slope * found[0]), self.offset * coef[0]
        self.centres_, self.coef_ = nystroem.centres, self.local * nystroem.dual(coef[1:])
        return True

    def refine(self, probabilities: Array, X: Array) -> Array:
        scores = self.slope_ * np.log(probabilities + LEAST_PROBABILITY) + self.offsets_
        for rows in chunks(len(X), len(self.centres_)):
            scores[rows] += gaussian(sphere(X[rows]), self.centres_, GAMMA) @ self.coef_
        return softmax(scores, axis=1)
