"""HiGHS on the dual, which has one variable a row and one constraint a landmark."""

from typing import Any

import numpy as np

from daframe.arrays import Array, require_memory
from daframe.registry import register
from daframe.solvers.base import GAP_TOLERANCE, Solution, Solver
from daframe.solvers.problems import Budgeted, Constrained, Penalised, Problem, WorstMargin

COMMON: dict[str, Any] = {"output_flag": False, "presolve": "off", "small_matrix_value": 1e-12}
#: HiGHS's own scaling is misled by a narrow Gaussian's tiny entries.
UNSCALED = {"simplex_scale_strategy": 0, "primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10}
#: Options to try in turn, until an answer is certified.
ATTEMPTS: tuple[dict[str, float], ...] = (
    UNSCALED | {"small_matrix_value": 1e-9},
    UNSCALED,
    {"primal_feasibility_tolerance": 1e-9, "dual_feasibility_tolerance": 1e-9},
    {},
)


@register("solver", "highs")
class Highs(Solver):
    """The simplex method of HiGHS, on the dual."""

    supports = (Penalised, Constrained, WorstMargin)

    def _solve(self, problem: Problem, start: Solution | None) -> tuple[Array, Array]:
        require_memory(
            16 * problem.features.size, "HiGHS", "Lower max_landmarks, or use solver=auto with a larger lam."
        )
        rows = np.flatnonzero(problem.costs)
        A = problem.features[rows]
        A *= problem.signs[rows, None]
        # The tolerances of HiGHS are absolute, so the costs are brought near 1.
        costs = problem.costs[rows] / problem.unit
        dual = np.zeros(len(problem.costs))
        for options in ATTEMPTS:
            coef, multipliers = (_budgeted if isinstance(problem, Budgeted) else _penalised)(A, costs, problem, options)
            dual[rows] = multipliers * problem.unit
            if problem.certify(problem.feasible(coef), dual)[1] <= GAP_TOLERANCE:
                break
        return coef, dual


def _penalised(A: Array, costs: Array, problem: Any, options: dict[str, float]) -> tuple[Array, Array]:
    """Maximise Σu with u ≤ costs and each landmark's correlation within its penalty."""
    weights = problem.weights / problem.unit
    dual, coef = _maximise(np.ones(len(A)), (np.zeros(len(A)), costs), A.T, (-weights, weights), options)
    return coef, dual


def _budgeted(A: Array, costs: Array, problem: Any, options: dict[str, float]) -> tuple[Array, Array]:
    """Maximise Σ(a + b) − budget · t with a ≤ costs, Σb ≤ rho and t above each landmark's correlation."""
    n, m = A.shape
    sides = A.T if problem.distribution else np.vstack([A.T, -A.T])
    k, extra = len(sides), n if problem.worst_cost else 0
    matrix = np.block([[sides, sides[:, :extra], -np.ones((k, 1))], [np.zeros((1, n)), np.ones((1, extra)), 0]])
    values, multipliers = _maximise(
        np.r_[np.ones(n + extra), -problem.budget],
        (np.r_[np.zeros(n + extra), -np.inf if problem.distribution else 0], np.r_[costs, np.full(extra + 1, np.inf)]),
        matrix,
        (np.full(k + 1, -np.inf), np.r_[np.zeros(k), problem.worst_cost / problem.unit]),
        options,
    )
    coef = multipliers[:m] if problem.distribution else multipliers[:m] - multipliers[m:k]
    return coef, values[:-1].reshape(-1, n).sum(axis=0)


def _maximise(
    gains: Array, bounds: tuple[Array, Array], matrix: Array, limits: tuple[Array, Array], options: dict[str, float]
) -> tuple[Array, Array]:
    """The x within `bounds`, with matrix · x within `limits`, of the highest gain; and the limits' multipliers."""
    import highspy

    highs = highspy.Highs()
    for option, value in (COMMON | options).items():
        highs.setOptionValue(option, value)
    small = (COMMON | options)["small_matrix_value"]
    entries = np.flatnonzero((small < matrix.T) | (-small > matrix.T))
    columns, rows = np.divmod(entries, len(matrix))
    starts = np.searchsorted(columns, np.arange(len(gains)))
    highs.addRows(len(matrix), *limits, 0, [], [], [])
    highs.addCols(len(gains), -gains, *bounds, len(rows), starts, rows, matrix[rows, columns])
    highs.run()
    solution = highs.getSolution()
    return np.array(solution.col_value), -np.array(solution.row_dual)
