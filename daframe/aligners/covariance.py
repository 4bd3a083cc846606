"""Optimal transport between two Gaussians."""

import numpy as np

from daframe.aligners.base import Aligner
from daframe.aligners.moments import gain_over_moments
from daframe.arrays import Array
from daframe.registry import register
from daframe.samples import DomainPair
from daframe.settings import check_positive

#: Between these values of `gain_over_moments`, its evidence rises from 0 to 1.
GAINS = (1.15, 1.4)


@register("aligner", "covariance")
class Covariance(Aligner):
    """The linear map of least displacement that gives the target the source's mean and covariance.

    Parameters
    ----------
    shrinkage
        The part of the mean variance that is added to both diagonals; more where the rows are few.
    weight
        The odds of its part of the vote against no alignment, where the evidence for it is complete.
    """

    def __init__(self, shrinkage: float = 0.1, weight: float = 2.0) -> None:
        self.shrinkage = shrinkage
        self.weight = weight

    def check(self) -> None:
        super().check()
        check_positive(self, "shrinkage")

    def fit(self, pair: DomainPair) -> None:
        (wanted, found), (n, width) = pair.covariances, pair.target.shape
        ridge = (max(self.shrinkage, width / n) * np.trace(wanted) / width + 1e-12) * np.eye(width)
        # POT has this map, but importing POT imports torch wherever that is installed, which takes seconds.
        root = _root(found + ridge)
        inverse = np.linalg.inv(root)
        self.matrix_ = inverse @ _root(root @ (wanted + ridge) @ root) @ inverse
        self.offset_ = pair.source_mean - pair.target.mean(axis=0) @ self.matrix_

    def transform(self, X: Array) -> Array:
        return X @ self.matrix_ + self.offset_

    def evidence(self, pair: DomainPair) -> float:
        """Or the columns' correlations changed, so that only a full linear map brings the target near."""
        return max(pair.apartness, float(np.interp(gain_over_moments(self, pair), GAINS, (0, 1))))


def _root(matrix: Array) -> Array:
    spectrum, basis = np.linalg.eigh(matrix)
    return (basis * np.sqrt(np.maximum(spectrum, 0))) @ basis.T
