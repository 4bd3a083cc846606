"""Matching each column's mean and variance."""

from dataclasses import replace

import numpy as np

from daframe.aligners.base import Aligner
from daframe.arrays import Array
from daframe.registry import register
from daframe.samples import DomainPair

TINY = 1e-18
#: The part of their mean that is added to both variances of a mostly constant column, to keep their ratio near 1.
SLACK = 0.1


@register("aligner", "moments")
class Moments(Aligner):
    """Gives each column of the target the source's mean and variance, as after a change of units.

    Both corrections are shrunk in the manner of James and Stein, so that differences of the size of the sampling noise
    are left alone. Principal components have no units of their own, and share one factor.

    Parameters
    ----------
    weight
        The odds of its part of the vote against no alignment, where the evidence for it is complete.
    """

    def __init__(self, weight: float = 3.0) -> None:
        self.weight = weight

    def fit(self, pair: DomainPair) -> None:
        variance, target_variance = map(np.diag, pair.covariances)
        pooled = (variance + target_variance) / 2 + TINY
        # The variance of a column that mostly holds one value, such as an indicator, is no unit of measurement.
        slack = np.where(_mostly_constant(pair.source.X) | _mostly_constant(pair.target), SLACK * pooled, TINY)
        log_ratio = np.log((variance + slack) / (target_variance + slack)) / 2
        if pair.projected:
            log_ratio = np.log((variance.sum(keepdims=True) + TINY) / (target_variance.sum() + TINY)) / 2
        self.factors_ = np.exp(log_ratio * _beyond_noise(log_ratio**2, pair.noise))
        target_mean = pair.target.mean(axis=0)
        shift = target_mean - pair.source_mean
        centre = target_mean - shift * _beyond_noise(shift**2 / pooled, pair.noise)
        self.offset_ = centre - target_mean * self.factors_

    def transform(self, X: Array) -> Array:
        return X * self.factors_ + self.offset_


def gain_over_moments(aligner: Aligner, pair: DomainPair) -> float:
    """How many times less remote the fitted aligner leaves the target than `moments`, or no alignment, does."""
    moments = Moments()
    moments.fit(pair)
    own, scaled = (replace(pair, target=each.transform(pair.target)).remoteness for each in (aligner, moments))
    # Rows can't be nearer to the source than its own are, except by shrinking.
    return min(scaled, pair.remoteness) / max(own, 1)


def _mostly_constant(rows: Array) -> Array:
    return np.mean(rows == np.quantile(rows, 0.5, axis=0, method="lower"), axis=0) >= 0.5


def _beyond_noise(squares: Array, noise: float) -> float:
    return max(0.0, 1 - 2 * noise / (squares.mean() + TINY))
