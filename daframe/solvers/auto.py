"""The default solver."""

from daframe.arrays import Array
from daframe.errors import SolverError
from daframe.registry import register
from daframe.solvers.base import Solution, Solver
from daframe.solvers.highs import Highs
from daframe.solvers.problems import Constrained, Penalised, Problem, WorstMargin


@register("solver", "auto")
class Auto(Solver):
    """Simplex and interior point methods written for these programs; HiGHS where round-off defeats them."""

    supports = (Penalised, Constrained, WorstMargin)

    def solve(self, problem: Problem, start: Solution | None = None) -> Solution:
        try:
            return super().solve(problem, start)
        except SolverError:
            return self._certified(problem, *Highs()._solve(problem, None))

    def _solve(self, problem: Problem, start: Solution | None) -> tuple[Array, Array]:
        from daframe.solvers.native.solve import solve

        return solve(problem, start)
