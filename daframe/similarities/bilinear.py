"""The learned bilinear similarity."""

from numbers import Real
from typing import ClassVar, Self

import numpy as np
from scipy.optimize import minimize

from daframe.arrays import Array, Matrix
from daframe.errors import DaframeError
from daframe.registry import register
from daframe.similarities.base import Similarity
from daframe.similarities.products import ball_factors, radius_of
from daframe.task import Task

#: Below this norm, the mean of y x is rounding error and has no direction.
NO_MEAN = 1e-12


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
    """

    supervised: ClassVar[bool] = True

    def __init__(self, margin: float | None = None, beta: float = 0.01) -> None:
        self.margin = margin
        self.beta = beta

    def fit(self, task: Task, landmarks: Matrix) -> Self:
        for name, value in ("beta", self.beta), ("margin", 1 if self.margin is None else self.margin):
            if not (isinstance(value, Real) and 0 < float(value) < np.inf):
                raise DaframeError(f"similarity.{name} must be a positive number, not {value!r}.")
        self.radius_ = radius_of(task.X)
        costs, signs = task.weights / task.weights.sum(), np.where(task.y > 0, 1.0, -1.0)
        mean = task.X.T @ (costs * signs) / self.radius_
        norm = float(np.linalg.norm(mean))
        self.left_ = self.right_ = np.zeros_like(mean)
        if norm > NO_MEAN:
            margin = self.margin or natural_margin(task.X @ mean / self.radius_, costs)
            self.left_ = _svm_in_ball(task.X, signs * norm / (self.radius_ * margin), costs, self.beta)
            self.right_ = mean / norm
        return self

    def __call__(self, X: Matrix, landmarks: Matrix) -> Matrix:
        return np.outer(self._along(X, self.left_), self._along(landmarks, self.right_))

    def _along(self, X: Matrix, direction: Array) -> Array:
        return X @ direction * ball_factors(X, self.radius_)


def natural_margin(g: Array, weights: Array) -> float:
    """A γ on the scale of the data: the deviation of g(x), within [10⁻⁴, 1]."""
    return float(np.clip(np.sqrt(np.cov(g, aweights=weights, ddof=0)), 1e-4, 1))


def _svm_in_ball(X: Matrix, factors: Array, costs: Array, beta: float) -> Array:
    """Minimise Σ c_i [1 − f_i ⟨x_i, u⟩]₊ + β‖u‖² over ‖u‖ ≤ 1, by its dual, which is smooth on a box."""

    def direction(shares: Array) -> Array:
        pull = X.T @ (shares * costs * factors)
        return pull / max(2 * beta, np.linalg.norm(pull))

    def negated_dual(shares: Array) -> tuple[float, Array]:
        u = direction(shares)
        slopes = costs * (factors * (X @ u) - 1)
        return n * (shares @ slopes - beta * u @ u), n * slopes

    n = len(costs)
    options = {"ftol": 1e-14, "gtol": 1e-7, "maxiter": 2000}
    return direction(
        minimize(negated_dual, np.ones(n), jac=True, method="L-BFGS-B", bounds=[(0, 1)] * n, options=options).x
    )
