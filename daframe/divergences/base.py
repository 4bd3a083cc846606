"""The contract of a divergence."""

from abc import ABC, abstractmethod

import numpy as np
from sklearn.base import BaseEstimator

from daframe.arrays import Array, Matrix, sample_rows, stack
from daframe.errors import DaframeError
from daframe.registry import name_of
from daframe.settings import require_count

#: Every divergence holds some rows out, or compares halves.
MIN_ROWS = 4


class Divergence(BaseEstimator, ABC):
    """A distance between the distributions behind two samples. Only `__call__` is required."""

    @abstractmethod
    def __call__(self, X: Matrix, X_target: Matrix, seed: int = 0) -> float:
        """Measure the distance.

        Parameters
        ----------
        X, X_target
            Dense or sparse rows of each domain.
        seed
            The source of all randomness.

        Returns
        -------
        float
            Not negative, and near 0 for two samples of one distribution, whatever their sizes.
        """


class SampledDivergence(Divergence):
    """A divergence on a random subset of each domain. A subclass writes `_measure`.

    Parameters
    ----------
    max_rows
        The rows drawn from each domain, at most.
    """

    def __init__(self, max_rows: int = 1000) -> None:
        self.max_rows = max_rows

    @abstractmethod
    def _measure(self, rows: Matrix, in_target: Array, seed: int) -> float:
        """From the rows of both domains, and which of them are the target's."""

    def __call__(self, X: Matrix, X_target: Matrix, seed: int = 0) -> float:
        require_count("divergence.max_rows", self.max_rows, least=MIN_ROWS)
        rng = np.random.default_rng(seed)
        source, target = sample_rows(X, self.max_rows, rng), sample_rows(X_target, self.max_rows, rng)
        rows, in_target = pool(source, target, name_of(self))
        return max(0.0, float(self._measure(rows, in_target, seed)))


def pool(X: Matrix, X_target: Matrix, what: str) -> tuple[Matrix, Array]:
    """The rows of both domains, and which of them are the target's."""
    sizes = X.shape[0], X_target.shape[0]
    if min(sizes) < MIN_ROWS:
        raise DaframeError(f"{what} needs at least {MIN_ROWS} rows of each domain, not {sizes[0]} and {sizes[1]}.")
    if X.shape[1] != X_target.shape[1]:
        raise DaframeError(f"The source has {X.shape[1]} columns, and the target {X_target.shape[1]}.")
    return stack([X, X_target]).astype(float, copy=False), np.repeat([False, True], sizes)


def balanced_weights(in_target: Array) -> Array:
    """Weights of mean 1 that give each domain half of the total."""
    return 0.5 / np.where(in_target, in_target.mean(), 1 - in_target.mean())
