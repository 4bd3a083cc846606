"""Ridge regression, whose leave-one-out predictions come in closed form."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from daframe.arrays import Array

PENALTIES = (0.01, 0.1, 1.0, 10.0)


@dataclass(frozen=True)
class RidgeFit:
    """`held_out` is each row's prediction by the fit to all other rows, and `loss` their mean squared error."""

    coef: Array
    intercept: Array
    held_out: Array
    loss: float

    def __call__(self, features: Array) -> Array:
        return features @ self.coef + self.intercept


class Ridge:
    """One eigendecomposition of the features, which serves any penalty. `left_out` is as in `Sample`."""

    def __init__(self, features: Array, targets: Array, weights: Array, left_out: Array) -> None:
        self.targets, self.weights, self.left_out = targets, weights, left_out
        self.centre, self.mean = (np.average(values, axis=0, weights=weights) for values in (features, targets))
        centred = features - self.centre
        rooted = centred * np.sqrt(weights)[:, None]
        spectrum, self.basis = np.linalg.eigh(rooted.T @ rooted)
        self.spectrum = np.maximum(spectrum, 0)
        self.rotated = centred @ self.basis
        self.products = self.rotated.T @ ((targets - self.mean) * weights[:, None])

    def fit(self, penalties: Sequence[float] = PENALTIES) -> RidgeFit:
        """The fit with the least leave-one-out loss."""
        return min(map(self._fit, penalties), key=lambda fit: fit.loss)

    def _fit(self, penalty: float) -> RidgeFit:
        inverse = 1 / (self.spectrum + penalty)
        coef = self.products * inverse[:, None]
        leverage = self.left_out * (self.rotated**2 @ inverse + 1 / self.weights.sum())
        residuals = (self.targets - self.mean - self.rotated @ coef) / np.maximum(1 - leverage, 1e-9)[:, None]
        loss = float(np.average((residuals**2).sum(axis=1), weights=self.weights))
        coef = self.basis @ coef
        return RidgeFit(coef, self.mean - self.centre @ coef, self.targets - residuals, loss)


def gaussian(A: Array, B: Array, gamma: float) -> Array:
    """exp(−γ‖a − b‖²) for rows of length 1."""
    values = A @ (2 * gamma * B.T)
    values -= 2 * gamma
    return np.exp(values, out=values)


class KernelFeatures:
    """Nyström features of the Gaussian kernel, for rows of length 1."""

    def __init__(self, centres: Array, gamma: float) -> None:
        self.centres, self.gamma = centres, gamma
        spectrum, basis = np.linalg.eigh(gaussian(centres, centres, gamma))
        kept = spectrum > 1e-7 * spectrum[-1]
        self.whitening = basis[:, kept] / np.sqrt(spectrum[kept])

    def __call__(self, rows: Array) -> Array:
        return gaussian(rows, self.centres, self.gamma) @ self.whitening
