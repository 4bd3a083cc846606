"""From a problem to its coefficients and multipliers."""

from functools import partial

import numpy as np

from daframe.arrays import Array
from daframe.solvers.base import Solution
from daframe.solvers.native.program import Loss, regularised
from daframe.solvers.native.regime import minimise
from daframe.solvers.native.sampling import by_sampling
from daframe.solvers.problems import Budgeted, Penalised, Problem

#: A start is near if its objective differs by less than this share between its own problem and the new one.
NEAR = 0.03
#: A start whose objective has grown by this share is farther from the optimum, in pivots, than α = 0 is.
FAR = 0.5
#: With fewer non-zeros than this, a solve from α = 0 ends before a start's basis would be factorised.
SMALL = 10


def solve(problem: Problem, start: Solution | None) -> tuple[Array, Array]:
    """An answer that is optimal unless round-off prevailed, which only the certificate can tell."""

    def whole(loss: Loss, coef: Array | None, near: bool) -> tuple[Array, Array]:
        return regularised(loss, problem, coef, partial(minimise, near=near))

    loss, coef, near = Loss.of(problem), None, False
    worst = isinstance(problem, Budgeted) and problem.worst_cost > 0
    if start is not None and (worst or np.count_nonzero(start.coef) >= SMALL):
        growth = problem.objective(problem.feasible(start.coef)) / max(start.objective, 1e-9 * problem.unit) - 1
        # A larger rho raises the objective without moving the optimum much.
        if growth < FAR or worst:
            coef, near = start.coef, abs(growth) < NEAR
    if worst:  # A sample can't stand for the largest loss.
        coef, multipliers = whole(loss, coef, near)
    else:
        weights = problem.weights / problem.unit if isinstance(problem, Penalised) else np.zeros(loss.matrix.shape[1])
        coef, multipliers = by_sampling(loss, coef, near, whole, weights)
    # A degenerate vertex has coefficients in its basis that are zero but for round-off.
    coef[np.abs(coef) < 1e-12 * np.abs(coef).max()] = 0
    return coef, multipliers * problem.signs * problem.unit
