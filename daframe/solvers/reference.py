"""The programs as the papers write them, in CVXPY: slow, and easy to check by eye."""

import numpy as np

from daframe.arrays import Array, require_memory
from daframe.registry import register
from daframe.solvers.base import GAP_TOLERANCE, Solution, Solver
from daframe.solvers.problems import Budgeted, Constrained, Penalised, Problem, WorstMargin

#: CVXPY's solvers to try in turn. Near the floor of λ, Clarabel's multipliers can be too rough to certify.
ATTEMPTS = {
    "CLARABEL": {"tol_gap_abs": 1e-11, "tol_gap_rel": 1e-11, "tol_feas": 1e-11},
    "HIGHS": {"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10, "small_matrix_value": 1e-12},
}


@register("solver", "cvxpy")
class Cvxpy(Solver):
    """The plain formulation in CVXPY: the reference."""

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
        best, dual = np.zeros(A.shape[1]), np.zeros(len(problem.costs))
        for name, options in ATTEMPTS.items():
            # The steps of `program.solve`, without its warning about an inexact status: the certificate judges that.
            data, chain, inverse = program.get_problem_data(name, solver_opts=dict(options))
            answer = chain.invert(chain.solve_via_data(program, data, solver_opts=dict(options)), inverse)
            if answer.primal_vars:
                program.unpack(answer)
                dual[rows] = margins.dual_value * problem.unit
                best = _with_exact_zeros(problem, np.asarray(coef.value), dual)
                if problem.certify(problem.feasible(best), dual)[1] <= GAP_TOLERANCE:
                    break
        return best, dual


def _with_exact_zeros(problem: Problem, coef: Array, dual: Array) -> Array:
    """An interior point only nears zero: drop as many small coefficients as the certificate allows."""
    for share in 10.0 ** np.arange(-5, -13, -1):
        rounded = problem.feasible(np.where(np.abs(coef) > share * max(1, np.abs(coef).max()), coef, 0))
        if problem.certify(rounded, dual)[1] <= GAP_TOLERANCE / 2:
            return rounded
    return coef
