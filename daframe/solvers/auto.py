"""The default solver."""

import numpy as np

from daframe.arrays import Array, evenly_spaced
from daframe.errors import SolverError
from daframe.registry import register
from daframe.solvers.base import Solution, Solver
from daframe.solvers.highs import Highs
from daframe.solvers.problems import Constrained, Penalised, Problem, WorstMargin

#: The share of entries that matter below which sparse factorisations beat dense ones.
SPARSE = 0.11
#: That share is estimated from this many rows, and an entry up to this size doesn't matter.
SAMPLE_ROWS, NEGLIGIBLE = 12, 1e-9
#: Past this many rows a landmark, sampling the rows gains more than sparsity does.
TALL = 5


@register("solver", "auto")
class Auto(Solver):
    """Simplex and interior point methods written for these programs; HiGHS for sparse ones, and as the fallback."""

    supports = (Penalised, Constrained, WorstMargin)

    def solve(self, problem: Problem, start: Solution | None = None) -> Solution:
        try:
            return super().solve(problem, start)
        except SolverError:
            return self._certified(problem, *Highs()._solve(problem, None))

    def _solve(self, problem: Problem, start: Solution | None) -> tuple[Array, Array]:
        if isinstance(problem, Penalised) and _sparse(problem.features):
            return Highs()._solve(problem, start)
        from daframe.solvers.native.solve import solve

        return solve(problem, start)


def _sparse(features: Array) -> bool:
    """Whether a matrix is like a narrow Gaussian's: mostly zeros, and not so tall that sampling its rows is better."""
    n, m = features.shape
    sample = evenly_spaced(features, SAMPLE_ROWS)
    return bool(n <= TALL * m and np.count_nonzero(np.abs(sample) > NEGLIGIBLE) < SPARSE * sample.size)
