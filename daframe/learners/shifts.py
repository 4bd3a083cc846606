"""How far each column shifted, beyond what sampling alone gives. A learner may prefer the columns that didn't."""

import numpy as np
from scipy import sparse

from daframe.arrays import Array, sample_rows
from daframe.learners.base import Training

MAX_ROWS = 2000
#: Fewer target rows than this show nothing.
MIN_ROWS = 10
#: The mean of the Kolmogorov–Smirnov distance between two samples of one law, over √(1/n + 1/n′).
KOLMOGOROV_MEAN = 0.87


def distribution_shifts(training: Training) -> Array:
    """Each column's Kolmogorov–Smirnov distance, with gaps above all values. Sparse rows compare only zeros."""
    source, target = (sample_rows(X, MAX_ROWS, training.seed) for X in (training.source.X, training.X_target))
    n, n_target = source.shape[0], target.shape[0]
    if n_target < MIN_ROWS:
        return np.zeros(target.shape[1])
    if sparse.issparse(source):
        distances = np.abs(np.ravel((source != 0).mean(axis=0) - (target != 0).mean(axis=0)))
    else:
        pairs = zip(np.sort(source.T, axis=1), np.sort(target.T, axis=1), strict=True)
        distances = np.array([_largest_gap(own, other) for own, other in pairs])
    return np.maximum(distances - KOLMOGOROV_MEAN * np.sqrt(1 / n + 1 / n_target), 0)


def _largest_gap(own: Array, other: Array) -> float:
    """Between the distribution functions of two sorted samples."""
    values = np.concatenate([own, other])
    below = [np.searchsorted(sample, values, side="right") / len(sample) for sample in (own, other)]
    return float(np.abs(below[0] - below[1]).max())
