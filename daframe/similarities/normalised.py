"""K_ST: any similarity, standardised for each landmark over both domains."""

from collections.abc import Sequence
from copy import copy
from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.preprocessing import StandardScaler

from daframe.arrays import Array, Matrix, chunks, dense
from daframe.registry import register
from daframe.similarities.base import Similarity
from daframe.similarities.distances import Gaussian
from daframe.similarities.given import as_similarity
from daframe.task import Task

#: A column whose deviation is below this share of its size varies only by rounding.
CONSTANT = 1e-12


@register("similarity", "normalised")
class Normalised(Similarity):
    """Another similarity, standardised for each landmark over source ∪ target and clipped to [−1, 1].

    Definition 4 of Morvant et al. A constant column becomes 0. The statistics are fixed by `fit`.

    Parameters
    ----------
    base
        The similarity to normalise: a name, a mapping of `name` and settings, an object or a function.
    """

    def __init__(self, base: Any = "gaussian") -> None:
        self.base = base

    def unwrapped(self) -> Similarity:
        """The similarity that is normalised.

        Returns
        -------
        Similarity
            Unfitted.
        """
        return as_similarity(self.base)

    @property
    def supervised(self) -> bool:  # type: ignore[override]
        return self.unwrapped().supervised

    @property
    def non_negative(self) -> bool:  # type: ignore[override]
        return self.unwrapped().non_negative

    def fit(self, task: Task, landmarks: Matrix) -> Self:
        self.base_: Similarity = clone(self.unwrapped()).fit(task, landmarks)
        moments = StandardScaler()
        domains = [X for X in (task.X, task.X_target) if X is not None]
        for X in domains:
            for rows in chunks(X.shape[0], landmarks.shape[0]):
                moments.partial_fit(dense(self.base_(X[rows], landmarks)))
        count = np.max(moments.n_samples_seen_)
        deviation = np.sqrt(moments.var_ * count / max(count - 1, 1))
        self.mean_: Array = moments.mean_
        self.factor_: Array = 1 / np.where(deviation > CONSTANT * np.abs(self.mean_) + 1e-150, deviation, np.inf)
        return self

    def __call__(self, X: Matrix, landmarks: Matrix) -> Matrix:
        values = dense(self.base_(X, landmarks)) - self.mean_
        values *= self.factor_
        return np.clip(values, -1, 1, out=values)

    def restrict(self, keep: Array) -> Similarity:
        kept = copy(self)
        kept.base_, kept.mean_, kept.factor_ = self.base_.restrict(keep), self.mean_[keep], self.factor_[keep]
        return kept

    def variants(self, task: Task) -> list[Similarity]:
        return [Normalised(variant) for variant in self.unwrapped().variants(task)]


@register("similarity", "gaussian_st")
class GaussianST(Normalised):
    """The normalised Gaussian similarity: the K_ST of Morvant et al.

    Parameters
    ----------
    width
        The Gaussian's: a number, a list for the validator to choose from, or None for multiples of the median distance
        between source rows.
    """

    def __init__(self, width: float | Sequence[float] | None = None) -> None:
        self.width = width

    def unwrapped(self) -> Similarity:
        return Gaussian(self.width)
