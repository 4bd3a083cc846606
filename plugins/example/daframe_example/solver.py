"""A solver for two of the three problem types: the pattern for wrapping any LP library."""

from typing import Literal

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

from daframe import register
from daframe.arrays import Array
from daframe.errors import SolverError
from daframe.solvers import Constrained, Penalised, Problem, Solution, Solver

TOLERANCES = {"primal_feasibility_tolerance": 1e-9, "dual_feasibility_tolerance": 1e-9}


@register("solver", "linprog")
class Linprog(Solver):
    """SciPy's `linprog` on the primal, whose variables are α⁺, α⁻ and the rows' losses.

    Parameters
    ----------
    algorithm
        The dual simplex, or the interior point method.
    """

    supports = (Penalised, Constrained)

    def __init__(self, algorithm: Literal["highs-ds", "highs-ipm"] = "highs-ds") -> None:
        self.algorithm = algorithm

    def _solve(self, problem: Problem, start: Solution | None) -> tuple[Array, Array]:
        n, m = problem.features.shape
        A = sparse.csr_matrix(problem.features * problem.signs[:, None])
        rows, limits = sparse.hstack([-A, A, -sparse.identity(n)]), -np.ones(n)
        weights = problem.weights if isinstance(problem, Penalised) else np.zeros(m)
        if isinstance(problem, Constrained):
            rows = sparse.vstack([rows, sparse.csr_matrix(np.repeat([1.0, 0.0], [2 * m, n]))])
            limits = np.append(limits, problem.radius)
        costs = np.concatenate([weights, weights, problem.costs])
        found = linprog(costs, rows, limits, method=self.algorithm, options=TOLERANCES)
        if found.x is None:
            raise SolverError(f"solver=linprog failed: {found.message}")
        return found.x[:m] - found.x[m : 2 * m], -found.ineqlin.marginals[:n]
