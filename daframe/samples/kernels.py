"""The Gaussian kernel on the unit sphere, and ridge regression with leave-one-out predictions.

scikit-learn's Nystroem takes 4 to 9 times as long as the Cholesky factor here, and its RidgeCV over twice as long as
`Ridge`. The two are most of a small fit's time.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import linalg

from daframe.arrays import Array
from daframe.samples.labelled import LabelledRows

#: Added to a kernel matrix's diagonal, so that equal centres leave it positive definite.
JITTER = 1e-6


def sphere(rows: Array) -> Array:
    """Centred rows of total variance 1 on the unit sphere, which bounds the pull of an outlier.

    One more coordinate keeps the map one-to-one. It fades with the dimension: in many dimensions a row's direction says
    more than its length, and shifts less.
    """
    lifted = np.column_stack([rows, np.full(len(rows), np.sqrt(2 / rows.shape[1]))])
    return lifted / np.linalg.norm(lifted, axis=1, keepdims=True)


def gaussian(A: Array, B: Array, gamma: float) -> Array:
    """exp(−γ‖a − b‖²) for rows of length 1."""
    values = A @ (2 * gamma * B.T)
    values -= 2 * gamma
    return np.exp(values, out=values)


def kernel_root(kernel: Array) -> Array:
    """Features whose inner products are the kernel matrix."""
    return linalg.cholesky(kernel + JITTER * np.eye(len(kernel)), lower=True, check_finite=False)


class Nystroem:
    """Features whose inner products approximate the Gaussian kernel, exactly so on the centres."""

    def __init__(self, centres: Array, gamma: float) -> None:
        self.centres, self.gamma = centres, gamma
        self.root = kernel_root(gaussian(centres, centres, gamma))

    def __call__(self, rows: Array) -> Array:
        similarities = gaussian(rows, self.centres, self.gamma)
        return linalg.solve_triangular(self.root, similarities.T, lower=True, check_finite=False).T

    def dual(self, coef: Array) -> Array:
        """The weights on the similarities to the centres that these weights on the features amount to."""
        return linalg.solve_triangular(self.root, coef, lower=True, trans="T", check_finite=False)


@dataclass(frozen=True)
class RidgeFit:
    """`held_out` is each row's prediction by the fit to all other rows, and `loss` their mean squared error."""

    coef: Array
    intercept: Array
    held_out: Array
    loss: float


class Ridge:
    """Ridge regression of the class indicators on `rows.X`. One eigendecomposition serves any penalty."""

    def __init__(self, rows: LabelledRows) -> None:
        self.rows, self.centre = rows, rows.mean(rows.X)
        centred = rows.X - self.centre
        rooted = centred * np.sqrt(rows.counts)[:, None]
        spectrum, self.basis = np.linalg.eigh(rooted.T @ rooted)
        self.spectrum = np.maximum(spectrum, 0)
        self.rotated = centred @ self.basis
        self.squares = self.rotated**2
        self.products = self.rotated.T @ ((rows.indicators - rows.shares) * rows.counts[:, None])

    def fit(self, penalties: Sequence[float]) -> RidgeFit:
        """The fit with the least leave-one-out loss."""
        return min(map(self._fit, penalties), key=lambda fit: fit.loss)

    def _fit(self, penalty: float) -> RidgeFit:
        rows, inverse = self.rows, 1 / (self.spectrum + penalty)
        coef = self.products * inverse[:, None]
        leverage = rows.counts * (self.squares @ inverse + 1 / rows.size)
        residuals = (rows.indicators - rows.shares - self.rotated @ coef) / np.maximum(1 - leverage, 1e-9)[:, None]
        held_out, coef = rows.indicators - residuals, self.basis @ coef
        return RidgeFit(coef, rows.shares - self.centre @ coef, held_out, rows.brier(held_out))
