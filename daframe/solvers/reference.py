"""The programs as the papers write them, in CVXPY: slow, and easy to check by eye."""

import numpy as np

from daframe.arrays import Array, require_memory
from daframe.errors import SolverError
from daframe.registry import register
from daframe.solvers.base import GAP_TOLERANCE, Solution, Solver
from daframe.solvers.problems import Budgeted, Constrained, Penalised, Problem, WorstMargin


@register("solver", "cvxpy")
class Cvxpy(Solver):
    """The plain formulation in CVXPY, solved by Clarabel: the reference."""

    supports = (Penalised, Constrained, WorstMargin)

    def _solve(self, problem: Problem, start: Solution | None) -> tuple[Array, Array]:
        import cvxpy as cp

        require_memory(60 * problem.features.size, "solver=cvxpy", "Set solver=auto, or use fewer landmarks.")
        rows = np.flatnonzero(problem.costs)
        A = problem.features[rows] * problem.signs[rows, None]
        coef, losses = cp.Variable(A.shape[1]), cp.Variable(len(rows), nonneg=True)
        margins = losses >= 1 - A @ coef
        objective, limits = problem.costs[rows] @ losses, []
        if isinstance(problem, Penalised):
            objective += problem.weights @ cp.abs(coef)
        elif isinstance(problem, Budgeted):
            objective += problem.worst_cost * cp.max(losses) if problem.worst_cost else 0
            spent = [coef >= 0, cp.sum(coef) == problem.budget]
            limits = spent if problem.distribution else [cp.norm1(coef) <= problem.budget]
        program = cp.Problem(cp.Minimize(objective / problem.unit), [margins, *limits])
        try:
            program.solve(solver=cp.CLARABEL, tol_gap_abs=1e-11, tol_gap_rel=1e-11, tol_feas=1e-11)
        except cp.SolverError as error:
            raise SolverError("solver=cvxpy failed on this problem. Set solver=auto.") from error
        if coef.value is None:
            raise SolverError(f"solver=cvxpy ended with the status {program.status}. Set solver=auto.")
        dual = np.zeros(len(problem.costs))
        dual[rows] = margins.dual_value * problem.unit
        return _with_exact_zeros(problem, coef.value, dual), dual


def _with_exact_zeros(problem: Problem, coef: Array, dual: Array) -> Array:
    """An interior point only nears zero: drop as many small coefficients as the certificate allows."""
    for share in 10.0 ** np.arange(-5, -13, -1):
        rounded = problem.feasible(np.where(np.abs(coef) > share * max(1, np.abs(coef).max()), coef, 0))
        if problem.certify(rounded, dual)[1] <= GAP_TOLERANCE / 2:
            return rounded
    return coef
