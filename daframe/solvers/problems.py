"""The three linear programs, each with its objective and the lower bound that certifies a solution.

Throughout, A = diag(signs) · features, α is `coef`, and u is `dual`, with one number a row.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from daframe.arrays import Array
from daframe.errors import DaframeError

#: The least penalty weight, as a multiple of the mean positive cost. Below it, round-off swamps the certificate.
LAMBDA_FLOOR = 1e-4
#: The limit on ‖α‖₁ where α is otherwise free. Round-off leaves no sound bound over an unbounded set.
FREE_RADIUS = 1e5


def product(matrix: Array, vector: Array) -> Array:
    """matrix @ vector. A solution has few non-zeros, and then most of a large matrix needn't be read."""
    if matrix.size > 200_000 and len(used := np.flatnonzero(vector)) < len(vector) / 40:
        return matrix[:, used] @ vector[used]
    return matrix @ vector


@dataclass(frozen=True, eq=False)
class Problem(ABC):
    """A weighted hinge loss without intercept.

    Parameters
    ----------
    features : array of shape (n, m)
        The similarities φ to the landmarks. They are never modified.
    signs : array of shape (n,)
        The labels, as ±1.
    costs : array of shape (n,)
        Each row's weight in the loss. A row of cost 0 plays no part.
    """

    features: Array
    signs: Array
    costs: Array

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if name in ("features", "signs", "costs", "weights"):
                object.__setattr__(self, name, np.ascontiguousarray(value, dtype=np.float64))

    @cached_property
    def mean_cost(self) -> float:
        """The mean of the positive costs."""
        return float(self.costs.sum()) / max(1, int(np.count_nonzero(self.costs)))

    @property
    def unit(self) -> float:
        """The objective of one typical row with a loss of 1."""
        return self.mean_cost

    def losses(self, coef: Array) -> Array:
        """Each row's hinge loss, [1 − (Aα)_i]₊.

        Parameters
        ----------
        coef : array of shape (m,)

        Returns
        -------
        array of shape (n,)
        """
        return np.maximum(1 - self.signs * product(self.features, coef), 0)

    def correlations(self, dual: Array) -> Array:
        """Aᵀu: how fast each coefficient lowers the loss.

        Parameters
        ----------
        dual : array of shape (n,)

        Returns
        -------
        array of shape (m,)
        """
        return product(self.features.T, self.signs * dual)

    def certify(self, coef: Array, dual: Array) -> tuple[float, float]:
        """Measure how near to the optimum an answer is.

        Parameters
        ----------
        coef, dual
            A feasible α, and any multipliers.

        Returns
        -------
        objective, gap : float
            The objective at `coef`, and a bound on its error relative to max(objective, `unit`).
        """
        objective = self.objective(coef)
        return objective, abs(objective - self.lower_bound(dual)) / max(objective, self.unit)

    def check(self) -> None:
        """Raise DaframeError unless the problem is well formed."""
        if self.features.ndim != 2 or 0 in self.features.shape:
            raise DaframeError(f"A solver needs at least one row and one landmark, not shape {self.features.shape}.")
        if not self.signs.shape == self.costs.shape == self.features.shape[:1]:
            raise DaframeError(f"A solver needs one sign and one cost for each of the {len(self.features)} rows.")
        if not (np.abs(self.signs) == 1).all():
            raise DaframeError("A solver needs signs of −1 or +1.")
        if not (self.costs.min() >= 0 and 0 < self.mean_cost < np.inf):
            raise DaframeError("The rows' weights must be finite, not negative and not all zero.")
        # A product finds NaN and infinity in one pass, without a second matrix.
        with np.errstate(invalid="ignore", over="ignore"):
            if not np.isfinite(self.correlations(self.signs)).all():
                raise DaframeError("The similarities contain NaN or infinity.")

    def feasible(self, coef: Array) -> Array:
        """Move α into the feasible set, where round-off left it outside.

        Parameters
        ----------
        coef : array of shape (m,)

        Returns
        -------
        array of shape (m,)
        """
        return coef

    @abstractmethod
    def objective(self, coef: Array) -> float:
        """The value to minimise.

        Parameters
        ----------
        coef : array of shape (m,)

        Returns
        -------
        float
        """

    @abstractmethod
    def lower_bound(self, dual: Array) -> float:
        """A value that no feasible α beats, whatever `dual` is. It is tight at the optimal dual.

        Parameters
        ----------
        dual : array of shape (n,)

        Returns
        -------
        float
        """


@dataclass(frozen=True, eq=False)
class Penalised(Problem):
    """Problems 4 and 9 of Morvant et al.: minimise Σ c_i l_i + Σ w_j |α_j|.

    Parameters
    ----------
    weights : array of shape (m,)
        The penalty w of each landmark: at least `LAMBDA_FLOOR` times the mean positive cost.
    """

    weights: Array

    def check(self) -> None:
        super().check()
        if self.weights.shape != self.features.shape[1:] or not np.isfinite(self.weights).all():
            raise DaframeError(f"A solver needs a finite penalty for each of the {self.features.shape[1]} landmarks.")
        floor = LAMBDA_FLOOR * self.mean_cost
        if self.weights.min() < floor * (1 - 1e-9):
            raise DaframeError(
                f"A penalty of {self.weights.min():g} is too small for a certified solution. "
                f"Set lam to at least {floor:g} ({LAMBDA_FLOOR:g} times the mean weight of a row)."
            )

    def objective(self, coef: Array) -> float:
        return float(self.costs @ self.losses(coef) + self.weights @ np.abs(coef))

    def lower_bound(self, dual: Array) -> float:
        dual = np.minimum(np.maximum(dual, 0), self.costs)
        return float(dual.sum() / np.maximum(1, (np.abs(self.correlations(dual)) / self.weights).max()))


class Budgeted(Problem):
    """The common form of the problems without a penalty: minimise Σ c_i l_i + rho · max l_i with ‖α‖₁ ≤ budget."""

    @property
    @abstractmethod
    def budget(self) -> float:
        """The limit on ‖α‖₁."""

    @property
    def worst_cost(self) -> float:
        """The cost rho of the largest loss."""
        return 0.0

    @property
    def distribution(self) -> bool:
        """Whether α must be non-negative and spend the whole budget."""
        return False

    @property
    def unit(self) -> float:
        return self.mean_cost + self.worst_cost

    def check(self) -> None:
        super().check()
        if not 0 < self.budget < np.inf:
            raise DaframeError(f"The margin must be positive and finite, but its inverse is {self.budget:g}.")
        if not 0 <= self.worst_cost < np.inf:
            raise DaframeError(f"The cost of the worst margin must be finite and not negative: {self.worst_cost:g}.")

    def feasible(self, coef: Array) -> Array:
        if not self.distribution:
            return coef / max(1, np.abs(coef).sum() / self.budget)
        coef = np.maximum(coef, 0) if (coef > 0).any() else np.ones_like(coef)
        return coef * (self.budget / coef.sum())

    def objective(self, coef: Array) -> float:
        losses = self.losses(coef)
        return float(self.costs @ losses + self.worst_cost * losses[self.costs > 0].max())

    def lower_bound(self, dual: Array) -> float:
        # The rows share rho among them: together they may exceed their costs by that much.
        dual = np.maximum(dual, 0) * (self.costs > 0)
        excess = np.maximum(dual - self.costs, 0)
        if excess.sum() > self.worst_cost:
            dual = np.minimum(dual, self.costs) + excess * (self.worst_cost / excess.sum())
        correlations = self.correlations(dual)
        best = correlations.max() if self.distribution else np.abs(correlations).max()
        return float(np.maximum(dual.sum() - self.budget * best, 0))


@dataclass(frozen=True, eq=False)
class Constrained(Budgeted):
    """Problem 3 of Morvant et al.: minimise Σ c_i l_i subject to ‖α‖₁ ≤ radius.

    Parameters
    ----------
    radius : float
        The inverse of the margin γ.
    """

    radius: float

    @property
    def budget(self) -> float:
        return self.radius


@dataclass(frozen=True, eq=False)
class WorstMargin(Budgeted):
    """Problem 5 of Dhouib and Redko: minimise Σ c_i l_i + rho · max l_i, over α ≥ 0 with Σα = radius.

    Parameters
    ----------
    rho : float
        The cost of the largest loss among the rows of positive cost.
    radius : float or None
        The inverse of the margin γ. With None, α takes any sign, up to ‖α‖₁ = `FREE_RADIUS`.
    """

    rho: float
    radius: float | None

    @property
    def budget(self) -> float:
        return FREE_RADIUS if self.radius is None else self.radius

    @property
    def worst_cost(self) -> float:
        return self.rho

    @property
    def distribution(self) -> bool:
        return self.radius is not None
