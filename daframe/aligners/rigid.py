"""A rotation and a translation."""

import numpy as np
from scipy.linalg import orthogonal_procrustes

from daframe.aligners.base import Aligner
from daframe.aligners.moments import gain_over_moments
from daframe.arrays import Array, sample_rows, squared_distances
from daframe.registry import register
from daframe.samples.pair import ROWS_TO_COMPARE, DomainPair

ROUNDS = 10
#: With fewer rows than this for each entry of its matrix, a rotation can fit anything.
ROWS_PER_ENTRY = 5
#: It applies from this `gain_over_moments`.
LEAST_GAIN = 1.33


@register("aligner", "rigid")
class Rigid(Aligner):
    """The least turn that lays the target's principal axes on the source's, refined by iterative closest points.

    Parameters
    ----------
    weight
        The odds of its part of the vote against no alignment, where the evidence for it is complete.
    """

    def __init__(self, weight: float = 20.0) -> None:
        self.weight = weight

    def fit(self, pair: DomainPair) -> None:
        centre = pair.target.mean(axis=0)
        fixed = sample_rows(pair.source.X, ROWS_TO_COMPARE, pair.seed) - pair.source_mean
        moving = sample_rows(pair.target, ROWS_TO_COMPARE, pair.seed) - centre
        source_axes, target_axes = (np.linalg.eigh(X.T @ X)[1] for X in (fixed, moving))
        directions = np.where((source_axes * target_axes).sum(axis=0) < 0, -1, 1)
        rotation = (target_axes * directions) @ source_axes.T
        for _ in range(ROUNDS):
            nearest = squared_distances(moving @ rotation, fixed).argmin(axis=1)
            rotation = orthogonal_procrustes(moving, fixed[nearest])[0]
        self.rotation_, self.offset_ = rotation, pair.source_mean - centre @ rotation

    def transform(self, X: Array) -> Array:
        return X @ self.rotation_ + self.offset_

    def evidence(self, pair: DomainPair) -> float:
        if self.rotation_.size * ROWS_PER_ENTRY > min(len(pair.target), ROWS_TO_COMPARE):
            return 0.0
        return float(gain_over_moments(self, pair) > LEAST_GAIN)
