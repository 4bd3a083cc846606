"""A simplex method on the small basis: the landmarks with non-zero weight against the rows on the margin.

Any k columns (the *support*) and k rows (the *margin*) that form a regular matrix define a vertex: α is zero off the
support, and the margin rows' residuals are zero. There is no constraint to violate, so every vertex can start a solve.
A pivot follows the steepest edge to the lowest point on it, however many kinks that passes, in O(k · (n + m)).
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from daframe.arrays import Array
from daframe.solvers.native.pivots import INACCURATE, OPTIMAL, UNFINISHED, pivot
from daframe.solvers.native.program import Program
from daframe.solvers.native.state import Basis, Costs
from daframe.solvers.problems import product

#: Targets grow by distinct shares up to this, so that no ties are left to cycle on. The answer is for the true ones.
PERTURBATION = 1e-8
#: A pivot of a factorisation below this share of the largest marks a dependent row or column.
DEPENDENCE = 1e-10


class Guess(NamedTuple):
    """Candidates for the support and the margin, each with a positive weight that says how likely it is."""

    columns: Array
    column_weights: Array
    rows: Array
    row_weights: Array

    @classmethod
    def near(cls, program: Program, coef: Array) -> "Guess":
        """The basis of a vertex of this program, or of one with other slopes or with targets of other signs."""
        columns = np.flatnonzero(coef)
        distances = np.abs(np.abs(product(program.matrix, coef)) - np.abs(program.targets))
        rows = np.flatnonzero(distances < 1e-7)
        if len(rows) < len(columns):
            rows = np.argsort(distances)[: len(columns)]
        return cls(columns, np.ones(len(columns)), rows, np.ones(len(rows)))


class Simplex:
    """A solve in progress, from α = 0 or from a guess."""

    def __init__(self, program: Program, guess: Guess | None = None) -> None:
        n, m = program.matrix.shape
        room = min(n, m) + 1
        self.program, self.status, self.dependence = program, UNFINISHED, DEPENDENCE
        self.size = self.pivots = self.inverted_at = self.violations = 0
        self.coef, self.dual = np.zeros(m), np.zeros(n)
        # numba would compile again for a read-only input, so every input takes one form.
        matrix, targets = program.matrix.view(), program.targets.copy()
        matrix.flags.writeable = False
        perturbed = targets * (1 + PERTURBATION * np.random.default_rng(0).random(n))
        self.costs = Costs(matrix, targets, perturbed, program.low, program.high, program.tolerance)
        support, margin = np.zeros((2, room), dtype=np.int64)
        self.basis = Basis(support, margin, edges=np.empty((room, room)), columns=np.empty((room, n)), norms=np.ones(m))
        if guess is not None and len(guess.columns) and len(guess.rows):
            self._move_to(guess)

    @property
    def optimal(self) -> bool:
        return self.status == OPTIMAL

    @property
    def unfinished(self) -> bool:
        return self.status == UNFINISHED

    def run(self, limit: int) -> None:
        """Make at most `limit` more pivots, and update `coef` and `dual`."""
        basis, end = self.basis, self.pivots + limit
        while True:
            self.status, self.size, pivots, self.violations = pivot(
                self.costs, basis, self.size, end - self.pivots, self.coef, self.dual
            )
            self.pivots += pivots
            if self.status != INACCURATE or not self.size:
                return
            # Either the updates have worn the inverse out, or the basis is too near singular and has to shrink.
            if self.pivots == self.inverted_at:
                self.dependence *= 100
            self.inverted_at, alike = self.pivots, np.ones(self.size)
            self._move_to(Guess(basis.support[: self.size].copy(), alike, basis.margin[: self.size].copy(), alike))

    def _move_to(self, guess: Guess) -> None:
        matrix, basis = self.costs.matrix, self.basis
        self.size, basis.norms[:] = 0, 1
        support, margin = guess.columns, guess.rows
        inverse = _inverse(matrix[margin][:, support], self.dependence) if len(support) == len(margin) else None
        if inverse is None:
            support, margin = _independent(matrix, guess, 10 * self.dependence)
            if not len(support) or (inverse := _inverse(matrix[margin][:, support], self.dependence)) is None:
                return
        k = self.size = len(support)
        basis.support[:k], basis.margin[:k] = support, margin
        basis.edges[:k, :k], basis.columns[:k] = -inverse.T, matrix[:, support].T
        moves = inverse @ matrix[margin]
        basis.norms[:] += np.einsum("sj,sj->j", moves, moves)


def _inverse(square: Array, dependence: float) -> Array | None:
    factors, swaps, _ = lapack.dgetrf(square)
    pivots = np.abs(factors.diagonal())
    if not pivots.min() > dependence * pivots.max():
        return None
    return lapack.dgetri(factors, swaps, lwork=64 * len(square), overwrite_lu=True)[0]


def _independent(matrix: Array, guess: Guess, dependence: float) -> tuple[Array, Array]:
    """The largest regular part of a guess, likely candidates first. Duplicate rows and landmarks make it smaller."""
    block = matrix[guess.rows][:, guess.columns] * guess.column_weights * guess.row_weights[:, None]
    triangle, order = lapack.dgeqp3(block, lwork=64 * (block.shape[1] + 1))[:2]
    pivots = np.abs(triangle.diagonal())
    columns = order[: np.count_nonzero(pivots > dependence * pivots[0])] - 1
    rows = guess.rows.copy()
    for position, other in enumerate(lapack.dgetrf(block[:, columns])[1] if len(columns) else ()):
        rows[position], rows[other] = rows[other], rows[position]
    return guess.columns[columns], rows[: len(columns)]
