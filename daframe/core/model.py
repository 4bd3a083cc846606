"""The sparse similarity classifier that every fit ends in."""

from dataclasses import dataclass

import numpy as np

from daframe.arrays import Array, Matrix, chunks
from daframe.core.space import Space, combine
from daframe.stored import stored

#: The leading bits of a decision value that round-off leaves alone.
SCORE_BITS = 34


@stored("sparse_model")
@dataclass(frozen=True)
class SparseModel:
    """h(x) = Σ_j α_j K(x, x′_j) over the landmarks with non-zero weight.

    Attributes
    ----------
    space
        The surviving landmarks and the similarity restricted to them.
    coef
        α: one row a binary problem (one in all for two classes), one column a surviving landmark.
    support
        The survivors' indices among the candidate landmarks.
    n_candidates
        How many candidate landmarks there were.
    """

    space: Space
    coef: Array
    support: Array
    n_candidates: int

    @classmethod
    def of(cls, space: Space, coef: Array) -> "SparseModel":
        """From α over all candidate landmarks."""
        support = np.flatnonzero(coef.any(axis=0))
        return cls(space.restrict(support), coef[:, support], support, coef.shape[1])

    def decision(self, X: Matrix) -> Array:
        """One column of decision values a binary problem."""
        scores = np.zeros((X.shape[0], len(self.coef)))
        if self.support.size:
            for rows in chunks(X.shape[0], max(self.support.size * len(self.space.similarities), X.shape[1] // 8)):
                scores[rows] = self._block(X[rows])
        return scores

    def _block(self, X: Matrix) -> Array:
        scores = combine(self.space.features(X), self.coef)
        if len(self.coef) == 1:
            return scores
        # A training row can lie exactly on the margins of two classes. Round-off, which varies with the batch, must not
        # be what breaks that tie.
        mantissas, exponents = np.frexp(scores)
        return np.ldexp(np.round(mantissas * 2**SCORE_BITS), exponents - SCORE_BITS)
