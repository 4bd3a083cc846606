"""Programs with far more rows than landmarks, solved through a few small ones.

Only rows near the margin shape the optimum: each of the others adds a linear term. So each round keeps the rows
nearest to the margin as they are, lets a sample of the farther ones stand for the kinks of all, and merges the linear
terms into one row. That program has the true gradient and about the true curvature at the current α, so its optimum is
much nearer to the true one. It is the true one when no row that was sampled or merged has reached its kink.
"""

from collections.abc import Callable

import numpy as np
from scipy import sparse
from scipy.optimize import minimize_scalar

from daframe.arrays import Array
from daframe.solvers.native.program import Loss
from daframe.solvers.problems import product

#: A round keeps this many rows, and this many more for each non-zero coefficient.
BASE_ROWS, ROWS_PER_COEFFICIENT = 1000, 8
#: With fewer rows than this multiple of a round's, solving the whole program is faster.
LEAST_SAVING = 3
#: A residual below this is at its kink.
ZERO = 1e-7

Solve = Callable[[Loss, Array | None, bool], tuple[Array, Array]]


def by_sampling(loss: Loss, coef: Array | None, near: bool, solve: Solve, weights: Array) -> tuple[Array, Array]:
    """The optimal α and multipliers, from `solve(loss, start, near)` on small losses.

    `weights` are the penalties that `solve` adds, or zeros under a budget.
    """
    jumps = loss.high - loss.low
    n = np.count_nonzero(jumps)
    if n < LEAST_SAVING * _round_size(coef):
        return solve(loss, coef, near)
    draws = np.random.default_rng(0).random(len(jumps))
    if coef is None or not coef.any():
        coef = solve(_first_sample(loss, draws), None, False)[0]

    # Each round is built around `centre`, and expects residuals to move by about `uncertainty`.
    centre, residuals = coef, loss.targets - product(loss.matrix, coef)
    on_margin, uncertainty = np.abs(residuals) < ZERO, np.full(len(jumps), 0.3)
    slopes, gradient = np.zeros(len(jumps)), np.zeros(len(coef))
    patience, last_misplaced = 1.0, 2 * n
    while (size := patience * _round_size(coef)) < n / 2:
        above, old_slopes = residuals > 0, slopes
        slopes = np.where(above, loss.high, loss.low)
        # Few rows change sides, and a sparse product reads only those.
        gradient += (sparse.csr_array((slopes - old_slopes)[None]) @ loss.matrix)[0]
        chances = _chances(jumps / (1 + (residuals / uncertainty) ** 2) ** 2, size)
        chances[on_margin & (jumps > 0)] = 1
        rows = np.flatnonzero(draws < chances)
        stand_in = _stand_in(loss, rows, chances[rows], above[rows], slopes, gradient)
        coef, multipliers = solve(stand_in, coef, False)

        reached = loss.targets - product(loss.matrix, coef)
        misplaced = np.count_nonzero((np.where(above, reached, -reached) < ZERO) & (chances < 1) & (jumps > 0))
        if not misplaced:
            slopes[rows] = multipliers[:-1]
            return coef, slopes
        move = reached - residuals
        share = _best_share(loss, weights, centre, coef - centre, residuals, move)
        centre = centre + share * (coef - centre)
        residuals, on_margin = residuals + share * move, np.abs(reached) < ZERO
        uncertainty = share**0.5 / 4 * (np.abs(move) + np.abs(move[rows]).mean()) + ZERO
        # Growing whenever progress is poor makes sure of an end: at worst, in the whole program.
        if misplaced > last_misplaced / 2:
            patience *= 1.6
        last_misplaced = misplaced
    return solve(loss, coef, False)


def _first_sample(loss: Loss, draws: Array) -> Loss:
    """A plain sample. At the weight of all rows it would be overfitted, and a smooth α starts the rounds better."""
    chances = _chances(loss.high - loss.low, 2 * BASE_ROWS)
    rows = np.flatnonzero(draws < chances)
    weights = chances[chances > 0].mean() ** 0.75 / chances[rows]
    return Loss(loss.matrix[rows], loss.targets[rows], loss.low[rows] * weights, loss.high[rows] * weights)


def _best_share(loss: Loss, weights: Array, coef: Array, step: Array, residuals: Array, move: Array) -> float:
    """The share of a step that lowers the true objective most. Far from the optimum, whole steps overshoot."""

    def objective(share: float) -> float:
        there = residuals + share * move
        return np.maximum(loss.low * there, loss.high * there).sum() + weights @ np.abs(coef + share * step)

    return minimize_scalar(objective, bounds=(0, 1), options={"xatol": 0.01}).x


def _round_size(coef: Array | None) -> int:
    return BASE_ROWS + (0 if coef is None else ROWS_PER_COEFFICIENT * int(np.count_nonzero(coef)))


def _chances(importance: Array, size: float) -> Array:
    """Probabilities that add up to `size`, in proportion to `importance` wherever that leaves them below 1."""
    ranked = np.sort(importance)[::-1]
    certain = np.arange(int(size))
    factors = (size - certain) / np.cumsum(ranked[::-1])[::-1][certain]
    return np.minimum(1, importance * factors[np.argmax(factors * ranked[certain] <= 1)])


def _stand_in(loss: Loss, rows: Array, chances: Array, above: Array, slopes: Array, gradient: Array) -> Loss:
    """The sampled rows, each with its present slope and a kink that stands for 1/chance rows; then all others merged.

    The merged row keeps a hinge, so that the sum stays bounded below.
    """
    extra = (loss.high[rows] - loss.low[rows]) * (1 / chances - 1)
    sample = loss.matrix[rows]
    total = max(np.abs(slopes).sum() - np.abs(slopes[rows]).sum(), 1e-9)
    return Loss(
        np.vstack([sample, (gradient - slopes[rows] @ sample) / total]),
        np.append(loss.targets[rows], 1.0),
        np.append(loss.low[rows] - extra * above, 0),
        np.append(loss.high[rows] + extra * ~above, total),
    )
