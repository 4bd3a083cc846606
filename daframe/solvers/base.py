"""The contract of a solver."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from sklearn.base import BaseEstimator

from daframe.arrays import Array
from daframe.errors import DaframeError, SolverError
from daframe.registry import name_of
from daframe.solvers.problems import Penalised, Problem
from daframe.stored import stored
from daframe.threads import one_blas_thread

#: The largest relative duality gap that counts as solved.
GAP_TOLERANCE = 1e-6


@stored("solution")
@dataclass(frozen=True, eq=False)
class Solution:
    """A certified optimum.

    Attributes
    ----------
    coef : array of shape (m,)
        α, with exact zeros.
    dual : array of shape (n,)
        The multiplier of each row's margin.
    objective : float
        The problem's objective at `coef`.
    gap : float
        The duality gap, relative to the objective or, if that is larger, to the cost of one row.
    """

    coef: Array
    dual: Array
    objective: float
    gap: float


class Solver(BaseEstimator, ABC):
    """A back end for the linear programs. A subclass writes `_solve` and lists its problem types in `supports`.

    A solver keeps no state and is deterministic: several threads call it at once.
    """

    supports: ClassVar[tuple[type[Problem], ...]] = (Penalised,)

    def require(self, kind: type[Problem], partner: str = "This fit") -> None:
        """Raise DaframeError unless problems of a type are supported.

        Parameters
        ----------
        kind
            The class of the problems.
        partner
            What needs them, for the message.
        """
        if not issubclass(kind, self.supports):
            known = ", ".join(supported.__name__ for supported in self.supports)
            raise DaframeError(
                f"{partner} needs {kind.__name__} problems, and {name_of(self)} solves only {known}. Set solver=auto."
            )

    def solve(self, problem: Problem, start: Solution | None = None) -> Solution:
        """Solve a problem and certify the answer.

        Parameters
        ----------
        problem : Penalised, Constrained or WorstMargin
        start : Solution, optional
            The solution of a neighbouring problem on the same features. It is only a hint.

        Returns
        -------
        Solution

        Raises
        ------
        SolverError
            If the duality gap exceeds `GAP_TOLERANCE`, whatever the back end claims.
        """
        self.require(type(problem))
        if start is not None and (len(start.dual), len(start.coef)) != problem.features.shape:
            start = None
        # Even a large program is solved in thousands of small steps. Callers solve several at once instead.
        with one_blas_thread():
            problem.check()
            return self._certified(problem, *self._solve(problem, start))

    def _certified(self, problem: Problem, coef: Array, dual: Array) -> Solution:
        coef, dual = np.asarray(coef, dtype=np.float64), np.asarray(dual, dtype=np.float64)
        if (*dual.shape, *coef.shape) != problem.features.shape:
            raise SolverError(f"{name_of(self)} must return one coefficient a landmark and one multiplier a row.")
        coef = problem.feasible(coef) + 0.0  # Adding zero turns −0 into 0.
        objective, gap = problem.certify(coef, dual)
        if not gap <= GAP_TOLERANCE:
            raise SolverError(
                f"{name_of(self)} could not certify its answer: the duality gap is {gap:.1e}, above "
                f"{GAP_TOLERANCE:g}. Try a larger lam or margin, similarities within [−1, 1], or another solver."
            )
        return Solution(coef, dual, objective, gap)

    @abstractmethod
    def _solve(self, problem: Problem, start: Solution | None) -> tuple[Array, Array]:
        """The optimal coefficients (m,), and the multipliers (n,) of the constraints l_i ≥ 1 − y_i (φα)_i."""
