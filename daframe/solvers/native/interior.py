"""An interior point method that runs just long enough to guess the optimal basis.

Its handful of steps cost the same however many coefficients are non-zero, and they run in BLAS. The simplex method
finishes from the guess, so nothing here has to be accurate: single precision serves for as long as it can.
"""

import numpy as np
from scipy.linalg import get_lapack_funcs

from daframe.arrays import Array
from daframe.solvers.native.program import Program
from daframe.solvers.native.simplex import Guess

#: The pivots left cost less than another step once the relative gap is rough and the last step has changed at most
#: this share of the basis. Where ties keep the basis from settling, the fine gap ends it.
ROUGH_GAP, SETTLED, FINE_GAP = 3e-2, 0.2, 1e-6
MAX_STEPS = 50
#: Gondzio's corrections of a step, which reuse its factorisation.
CORRECTIONS = 2
#: The product of each variable and its multiplier's slack at the start, as a share of a typical row's cost.
START_PRODUCT = 1.0


@np.errstate(all="ignore")  # An overflow only spoils the guess, and any guess will do.
def guess_basis(program: Program, start: Array | None) -> Guess:
    """Follow the central path from `start` or from α = 0, and rank the variables by their nearness to zero."""
    m = program.matrix.shape[1]
    kept = np.flatnonzero(program.high > program.low)
    rows = kept[m:] - m
    matrix = program.matrix if len(rows) == len(program.matrix) else program.matrix[rows]
    targets, low, widths = program.targets[rows], program.low[kept], (program.high - program.low)[kept]
    start = np.zeros(m) if start is None else start
    # The dearest row is no typical one where it stands for a budget, or for many merged rows.
    typical_cost = np.sort(widths[m:])[: max(1, len(rows) - 1)].mean()
    slack, parts = _centred(np.concatenate([start, targets - matrix @ start]), widths, typical_cost)
    system, zero = _NewtonSystem(matrix), np.zeros(len(kept), dtype=bool)
    for _ in range(MAX_STEPS):
        # A vertex has m variables at zero: the columns off the support, and the rows on the margin.
        scaling = 1 / (parts / slack).sum(axis=0)
        ranks = np.argsort(np.argsort(-scaling))
        earlier, zero = zero, ranks < m
        size = np.count_nonzero(zero[m:])
        gap = (parts * slack).sum() / max(1, abs((low + slack[1])[m:] @ targets))
        if not gap > FINE_GAP or (gap < ROUGH_GAP and np.count_nonzero(zero != earlier) <= SETTLED * size):
            break
        if not system.factorise(scaling):
            break
        multipliers = low + slack[1]
        slack, parts = _step(system, slack, parts, multipliers[m:] @ matrix - multipliers[:m])
    support, margin = np.flatnonzero(ranks[:m] >= m), np.flatnonzero(ranks[m:] < m)
    likelihood = np.minimum(1e-2 + np.abs(ranks - m + 0.5) / max(1, len(support)), 1)
    return Guess(support, likelihood[support], rows[margin], likelihood[m + margin])


def _centred(values: Array, widths: Array, typical_cost: float) -> tuple[Array, Array]:
    """The multipliers' slacks to `high` and to `low`, and each variable as parts[0] − parts[1], with equal products."""
    product = START_PRODUCT * typical_cost
    pull = np.abs(values) * widths / (2 * product)
    nearer = widths / (1 + pull + np.hypot(pull, 1))
    slack = np.where(values > 0, [nearer, widths - nearer], [widths - nearer, nearer])
    return slack, product / slack


def _step(system: "_NewtonSystem", slack: Array, parts: Array, residual: Array) -> tuple[Array, Array]:
    def direction(wanted: Array, residual: Array | float) -> Array:
        """The moves of `slack` and `parts` that change their products by `wanted`, to first order."""
        pull = wanted / slack
        move = system.solve(pull[0] - pull[1], residual)
        moves = np.array([-move, move])
        return np.array([moves, pull - parts * moves / slack])

    def reach(moves: Array) -> Array:
        return 1 / np.maximum(1, (-moves / point).max(axis=(1, 2), keepdims=True))

    point, products = np.array([slack, parts]), slack * parts
    moves = direction(-products, residual)
    lengths = reach(moves)
    goal = (point + lengths * moves).prod(axis=0).mean() ** 3 / products.mean() ** 2
    # Mehrotra's second-order term is that of a whole step. Where only a sliver of one is possible, it misleads.
    moves = direction(goal - products - min(1, 5 * lengths.min()) * moves.prod(axis=0), residual)
    lengths = reach(moves)
    for _ in range(CORRECTIONS):
        trial = (point + np.minimum(1, lengths + 0.25) * moves).prod(axis=0)
        corrected = moves + direction(np.maximum(np.clip(trial, goal / 10, goal * 10) - trial, -10 * goal), 0.0)
        if (longer := reach(corrected)).sum() < lengths.sum() + 0.01:
            break
        moves, lengths = corrected, longer
    slack, parts = point + 0.99 * lengths * moves
    return slack, parts


class _NewtonSystem:
    """The normal equations, in the smaller of the matrix's two dimensions."""

    def __init__(self, matrix: Array) -> None:
        self.matrix, self.m = matrix, matrix.shape[1]
        self.wide = len(matrix) < self.m
        # Products of tiny entries would be subnormal numbers, which some processors handle very slowly.
        self.copy = matrix.astype(np.float32)
        self.copy += 2.0**-10
        self.copy -= 2.0**-10

    def factorise(self, scaling: Array) -> bool:
        self.scaling, m = scaling, self.m
        weights, diagonal = (1 / scaling[:m], 1 / scaling[m:]) if self.wide else (scaling[m:], scaling[:m])
        precision = self.copy.dtype
        scaled = (self.copy.T if self.wide else self.copy) * np.sqrt(weights).astype(precision)[:, None]
        normal = scaled.T @ scaled
        np.fill_diagonal(normal, (normal.diagonal() + diagonal) * (1 + (3e-6 if precision == np.float32 else 1e-12)))
        potrf, self.trtrs = get_lapack_funcs(("potrf", "trtrs"), (normal,))
        self.factor, failed = potrf(normal.T, lower=True, overwrite_a=True, clean=False)
        failed = failed or not np.isfinite(self.factor.diagonal()).all()
        if failed and precision == np.float32:
            self.copy = self.matrix
            return self.factorise(scaling)
        return not failed

    def solve(self, pull: Array, residual: Array | float) -> Array:
        """The multipliers' move x = scaling · (the variables' move − pull) that cancels `residual`."""
        m, scaling, matrix = self.m, self.scaling, self.copy
        cast = matrix.dtype.type
        if self.wide:
            move = self._inverse(-pull[m:] - matrix @ cast(pull[:m] + residual / scaling[:m]))
            return np.concatenate([move @ matrix + residual, move])
        pull = scaling * pull
        move = self._inverse(residual - cast(pull[m:]) @ matrix + pull[:m])
        return scaling * np.concatenate([move, -(matrix @ move)]) - pull

    def _inverse(self, vector: Array) -> Array:
        half = self.trtrs(self.factor, vector, lower=True)[0]
        return self.trtrs(self.factor, half, lower=True, trans=True)[0]
