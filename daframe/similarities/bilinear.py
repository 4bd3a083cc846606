"""The learned bilinear similarity."""

from typing import ClassVar, Self

import numpy as np
from scipy.optimize import minimize

from daframe.arrays import Array, Matrix, varying_columns
from daframe.errors import SolverError
from daframe.registry import register
from daframe.settings import require_number
from daframe.similarities.base import Similarity
from daframe.similarities.products import ball_factors, radius_of
from daframe.task import Task

#: Below this norm, the mean of y x is rounding error and has no direction.
NO_MEAN = 1e-12
#: The duality gap aimed at, and the largest accepted when the rounds run out. The objective is at most 1.
GAP, MAX_GAP = 1e-5, 1e-3
#: The multipliers' step in each round. It stops growing before the inner problem becomes ill-conditioned.
STEPS = np.minimum(3.0 ** np.arange(30), 1e3)


@register("similarity", "bilinear")
class Bilinear(Similarity):
    """⟨x, A x′⟩ on rows scaled into the unit ball, with A learnt for goodness: the K_A of Dhouib and Redko.

    A minimises mean [1 − y xᵀAμ/γ]₊ + β‖A‖²_F subject to ‖A‖₂ ≤ 1, where μ is the mean of y x. Only Aμ enters the
    loss, so the optimum has rank one, and learning it is a linear SVM without intercept. For μ = 0 it is A = 0.

    Parameters
    ----------
    margin
        γ. None takes the deviation over the source of g(x) for A = I.
    beta
        The penalty β.

    Attributes
    ----------
    left_, right_ : arrays of shape (d,)
        A is their outer product.
    columns_ : array or None
        If some columns were constant in both domains, a mask of the others, to which A applies.
    """

    supervised: ClassVar[bool] = True
    columns_: Array | None = None

    def __init__(self, margin: float | None = None, beta: float = 0.01) -> None:
        self.margin = margin
        self.beta = beta

    def fit(self, task: Task, landmarks: Matrix) -> Self:
        require_number("similarity.beta", self.beta)
        if self.margin is not None:
            require_number("similarity.margin", self.margin)
        varying = varying_columns(task.X, task.X_target)
        self.columns_ = None if varying.all() else varying
        X = self.used(task.X)
        self.radius_ = radius_of(X)
        costs, signs = task.weights / task.weights.sum(), np.where(task.y > 0, 1.0, -1.0)
        mean = X.T @ (costs * signs) / self.radius_
        norm = float(np.linalg.norm(mean))
        self.left_ = self.right_ = np.zeros_like(mean)
        if norm > NO_MEAN:
            margin = self.margin or natural_margin(X @ mean / self.radius_, costs)
            self.left_ = _svm_in_ball(X, signs * norm / (self.radius_ * margin), costs, self.beta)
            self.right_ = mean / norm
        return self

    def __call__(self, X: Matrix, landmarks: Matrix) -> Matrix:
        return np.outer(self._along(X, self.left_), self._along(landmarks, self.right_))

    def used(self, X: Matrix) -> Matrix:
        """Drop the constant columns, which would act as an intercept and change the radius.

        Parameters
        ----------
        X : matrix

        Returns
        -------
        matrix
            The columns to which A applies.
        """
        return X if self.columns_ is None else X[:, self.columns_]

    def _along(self, X: Matrix, direction: Array) -> Array:
        X = self.used(X)
        return X @ direction * ball_factors(X, self.radius_)


def natural_margin(g: Array, weights: Array) -> float:
    """A γ on the scale of the data: the deviation of g(x), within [10⁻⁴, 1]."""
    return float(np.clip(np.sqrt(np.cov(g, aweights=weights, ddof=0)), 1e-4, 1))


def _svm_in_ball(X: Matrix, factors: Array, costs: Array, beta: float) -> Array:
    """Minimise Σ c_i [1 − f_i ⟨x_i, u⟩]₊ + β‖u‖² over ‖u‖ ≤ 1 by the method of multipliers, to a duality gap."""
    # One multiplier for each row's hinge, and a last one for the ball.
    limits, weights = np.r_[np.ones(len(costs)), np.inf], np.r_[costs, 1]

    def excesses(u: Array) -> Array:
        return np.r_[1 - factors * (X @ u), u @ u - 1]

    def lagrangian(u: Array, multipliers: Array, step: float) -> tuple[float, Array]:
        excess = excesses(u)
        new = np.clip(multipliers + step * excess, 0, limits)
        value = weights @ (new * excess - (new - multipliers) ** 2 / (2 * step)) + beta * u @ u
        return value, 2 * (beta + new[-1]) * u - X.T @ (new[:-1] * costs * factors)

    u, multipliers = np.zeros(X.shape[1]), np.zeros(len(limits))
    options = {"ftol": 0, "gtol": 1e-7, "maxiter": 500}
    for step in STEPS:
        u = minimize(lagrangian, u, (multipliers, step), jac=True, method="L-BFGS-B", options=options).x
        multipliers = np.clip(multipliers + step * excesses(u), 0, limits)
        u /= max(1, np.linalg.norm(u))
        pull = np.linalg.norm(X.T @ (multipliers[:-1] * costs * factors))
        length = min(1, pull / (2 * beta))
        dual = costs @ multipliers[:-1] - length * (pull - beta * length)
        gap = costs @ np.maximum(excesses(u)[:-1], 0) + beta * u @ u - dual
        if gap <= GAP:
            break
    if not gap <= MAX_GAP:
        raise SolverError(f"similarity=bilinear stopped at a duality gap of {gap:.1e}. Raise its margin or beta.")
    return u
