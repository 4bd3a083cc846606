"""Correcting the probabilities with a few labelled target rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from daframe.arrays import Array, chunks, sample_rows
from daframe.refiners.base import Refiner, TargetSample
from daframe.registry import register
from daframe.samples.kernels import Nystroem, gaussian, sphere
from daframe.settings import check_choices, check_positive

CENTRES = 300
GAMMA = 0.7
#: Bounds the log odds that the vote can hold against the labels.
LEAST_PROBABILITY = 0.005


@dataclass(frozen=True)
class Correction:
    """The most probable correction under one prior, and that prior's log marginal likelihood."""

    slope: float
    coef: Array
    log_evidence: float


@register("refiner", "few_labels")
class FewLabels(Refiner):
    """A Bayesian logistic regression of the labelled target rows that starts from the vote's log odds.

    The settings are prior standard deviations. The corrections under each pair of an `offset` and a `local` are
    averaged by their evidence, so a few labels change little unless they show that much is wrong.

    Parameters
    ----------
    offset
        Of a term for each class, which corrects the class shares.
    local
        Of a smooth function of the row, which corrects the rule itself.
    slope
        Of the change of the factor on the log odds, which corrects their confidence.
    """

    def __init__(
        self, offset: Sequence[float] = (0.3, 1.2), local: Sequence[float] = (0.2, 0.5, 2.5), slope: float = 0.4
    ) -> None:
        self.offset = offset
        self.local = local
        self.slope = slope

    def check(self) -> None:
        check_positive(self, "slope", zero=True)
        check_choices(self, "offset", "local", zero=True)

    def fit(self, target: TargetSample) -> bool:
        if not len(target.y_labelled):
            return False
        rows = sphere(target.X[target.labelled])
        nystroem = Nystroem(sample_rows(rows, CENTRES, target.seed), GAMMA)
        features = np.column_stack([np.ones(len(rows)), nystroem(rows)])
        logs = np.log(target.probabilities[target.labelled] + LEAST_PROBABILITY)
        indicators = np.eye(len(target.shares))[target.y_labelled]
        corrections = [
            self._correction(features, np.append(offset, np.full(len(nystroem.centres), local)), logs, indicators)
            for offset, local in product(np.ravel(self.offset), np.ravel(self.local))
        ]
        weights = softmax([each.log_evidence for each in corrections])
        coef = np.tensordot(weights, np.array([each.coef for each in corrections]), 1)
        self.slope_, self.offsets_ = float(weights @ [each.slope for each in corrections]), coef[0]
        self.centres_, self.coef_ = nystroem.centres, nystroem.dual(coef[1:])
        return True

    def refine(self, probabilities: Array, X: Array) -> Array:
        scores = self.slope_ * np.log(probabilities + LEAST_PROBABILITY) + self.offsets_
        for rows in chunks(len(X), len(self.centres_)):
            scores[rows] += gaussian(sphere(X[rows]), self.centres_, GAMMA) @ self.coef_
        return softmax(scores, axis=1)

    def _correction(self, features: Array, deviations: Array, logs: Array, indicators: Array) -> Correction:
        """The parameters are sought in units of their prior `deviations`, with the slope first."""
        features, n_classes = features * deviations, indicators.shape[1]

        def log_probabilities(parameters: Array) -> Array:
            scores = (1 + self.slope * parameters[0]) * logs + features @ parameters[1:].reshape(-1, n_classes)
            return log_softmax(scores, axis=1)

        def cost_and_gradient(parameters: Array) -> tuple[float, Array]:
            fitted = log_probabilities(parameters)
            residuals = np.exp(fitted) - indicators
            gradient = np.append(self.slope * np.sum(residuals * logs), features.T @ residuals)
            return parameters @ parameters / 2 - np.sum(fitted * indicators), parameters + gradient

        found = minimize(cost_and_gradient, np.zeros(1 + features.shape[1] * n_classes), jac=True, method="L-BFGS-B")
        # Laplace's approximation, with each row's curvature spread evenly over the contrasts between classes.
        curvature = (1 - np.exp(2 * log_probabilities(found.x)).sum(axis=1)) / (n_classes - 1)
        hessian = np.eye(features.shape[1]) + (features.T * curvature) @ features
        log_evidence = -found.fun - (n_classes - 1) * np.linalg.slogdet(hessian)[1] / 2
        coef = deviations[:, None] * found.x[1:].reshape(-1, n_classes)
        return Correction(1 + self.slope * found.x[0], coef, log_evidence)
