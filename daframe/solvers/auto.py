"""The default solver."""

import numpy as np

from daframe.arrays import Array
from daframe.registry import register
from daframe.solvers.base import GAP_TOLERANCE, Solution, Solver
from daframe.solvers.highs import Highs
from daframe.solvers.problems import Constrained, Penalised, Problem, WorstMargin


@register("solver", "auto")
class Auto(Solver):
    """The fastest back end for the problem at hand."""

    supports = (Penalised, Constrained, WorstMargin)

    def _solve(self, problem: Problem, start: Solution | None) -> tuple[Array, Array]:
        from daframe.solvers.native.program import Loss, regularised
        from daframe.solvers.native.simplex import Guess, Simplex

        def minimise(program, coef):  # type: ignore[no-untyped-def]
            simplex = Simplex(program, None if coef is None else Guess.near(program, coef))
            simplex.run(20 * sum(program.matrix.shape))
            return simplex.coef, simplex.dual

        coef, dual = regularised(Loss.of(problem), problem, start and start.coef, minimise)
        coef, dual = np.where(np.abs(coef) > 1e-12, coef, 0), dual * problem.signs * problem.unit
        if problem.certify(problem.feasible(coef), dual)[1] <= GAP_TOLERANCE:
            return coef, dual
        return Highs()._solve(problem, start)
