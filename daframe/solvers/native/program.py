"""The one form of linear program that the native algorithms solve, and the way there from each problem."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from daframe.arrays import Array, require_memory
from daframe.solvers.problems import Budgeted, Penalised, Problem

#: The share of the objective that a multiplier outside its interval may cost.
PRECISION = 1e-8


class Loss(NamedTuple):
    """Σ_i f_i(targets_i − matrix_i · α), where f_i(0) = 0 and f_i has the slope low_i below zero and high_i above."""

    matrix: Array
    targets: Array
    low: Array
    high: Array

    @classmethod
    def of(cls, problem: Problem) -> "Loss":
        """The hinge loss, with the labels moved from the matrix to the targets and the slopes."""
        slopes = problem.signs * problem.costs / problem.unit
        return cls(problem.features, problem.signs, np.minimum(slopes, 0), np.maximum(slopes, 0))


@dataclass(frozen=True)
class Program:
    """Minimise a sum of convex functions with one kink at zero, one for each α_j and one for each residual.

    The m + n variables are α and then targets − matrix · α; `low` and `high` hold their slopes on either side of zero.
    The dual asks for multipliers u, with (matrixᵀu, u) between `low` and `high` to within `tolerance`.
    """

    matrix: Array
    targets: Array
    low: Array
    high: Array
    tolerance: float


Minimiser = Callable[[Program, Array | None], tuple[Array, Array]]


def regularised(loss: Loss, problem: Problem, start: Array | None, minimise: Minimiser) -> tuple[Array, Array]:
    """Minimise `loss` under the problem's penalty or budget. Returns α and the rows' multipliers."""
    if isinstance(problem, Budgeted):
        return _budgeted(loss, problem, start, minimise)
    assert isinstance(problem, Penalised)
    weights = problem.weights / problem.unit
    low, high = np.concatenate([-weights, loss.low]), np.concatenate([weights, loss.high])
    return minimise(Program(loss.matrix, loss.targets, low, high, PRECISION * min(1.0, weights.min())), start)


def _budgeted(loss: Loss, problem: Budgeted, start: Array | None, minimise: Minimiser) -> tuple[Array, Array]:
    """Constraints become slopes too steep to be worth crossing, and the budget becomes the last row.

    A signed α is the difference of two non-negative halves. rho · max l_i is the least value of
    rho · (M + Σ [l_i − M]₊) over M ≥ 0, which takes one more column and a second copy of each row.
    """
    n, m = loss.matrix.shape
    rho = problem.worst_cost / problem.unit
    width, height = m if problem.distribution else 2 * m, 2 * n if rho else n
    require_memory(2 * height * width, "This linear program", "Use fewer rows or landmarks.")
    matrix = np.zeros((height + 1, width + bool(rho)))
    matrix[:n, :m], matrix[-1, :width] = loss.matrix, 1
    if not problem.distribution:
        np.negative(loss.matrix, out=matrix[:n, m:width])
    # No multiplier of a constraint can exceed this.
    wall = 4 * (np.maximum(loss.high, -loss.low).sum() + rho) * max(1, loss.matrix.max(), -loss.matrix.min())
    column_low, column_high = np.full(matrix.shape[1], -wall), np.zeros(matrix.shape[1])
    targets, low, high = [loss.targets], [loss.low], [loss.high]
    if start is not None:
        worst = problem.losses(start)[problem.costs > 0].max(keepdims=True) if rho else np.empty(0)
        halves = [start] if problem.distribution else [np.maximum(start, 0), np.maximum(-start, 0)]
        start = np.concatenate([*halves, worst])
    if rho:
        matrix[n:-1], matrix[n:-1, -1], column_high[-1] = matrix[:n], loss.targets, rho
        targets.append(loss.targets)
        low.append(rho * np.sign(loss.low))
        high.append(rho * np.sign(loss.high))
    program = Program(
        matrix,
        np.concatenate([*targets, [problem.budget]]),
        np.concatenate([column_low, *low, [-wall]]),
        np.concatenate([column_high, *high, [wall if problem.distribution else 0]]),
        PRECISION / max(1, problem.budget),
    )
    coef, multipliers = minimise(program, start)
    return coef[:m] if problem.distribution else coef[:m] - coef[m:width], multipliers[:-1].reshape(-1, n).sum(axis=0)
