"""A similarity that learns something for each landmark, and so needs `fit` and `restrict`."""

from copy import copy
from typing import Self

import numpy as np
from sklearn.metrics.pairwise import euclidean_distances

from daframe import DaframeError, register
from daframe.arrays import Array, Matrix, sample_rows, stack
from daframe.similarities import Similarity
from daframe.task import Task

MAX_ROWS = 2000


@register("similarity", "local_scaling")
class LocalScaling(Similarity):
    """A Gaussian with its own width for each landmark: narrow where rows are dense, wide where they are few.

    Parameters
    ----------
    share
        A landmark's width is the distance within which this share of both domains' rows lies.
    """

    def __init__(self, share: float = 0.1) -> None:
        self.share = share

    def fit(self, task: Task, landmarks: Matrix) -> Self:
        if not 0 < self.share <= 1:
            raise DaframeError(f"similarity.share must be above 0 and at most 1, not {self.share}.")
        rows = stack([sample_rows(X, MAX_ROWS, task.seed) for X in (task.X, task.X_target) if X is not None])
        self.widths_ = np.maximum(np.quantile(euclidean_distances(rows, landmarks), self.share, axis=0), 1e-6)
        return self

    def __call__(self, X: Matrix, landmarks: Matrix) -> Matrix:
        return np.exp(-euclidean_distances(X, landmarks, squared=True) / (2 * self.widths_**2))

    def restrict(self, keep: Array) -> Self:
        kept = copy(self)
        kept.widths_ = self.widths_[keep]
        return kept
