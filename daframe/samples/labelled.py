"""Labelled rows with their weights."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from daframe.arrays import Array, Matrix, sample_indices


@dataclass(frozen=True)
class LabelledRows:
    """Rows `X` with class indices `y`. `counts` says how many observations each stands for; every class has a row."""

    X: Matrix
    y: Array
    counts: Array

    @cached_property
    def n_classes(self) -> int:
        return int(self.y.max()) + 1

    @cached_property
    def size(self) -> float:
        """The number of observations."""
        return float(self.counts.sum())

    @cached_property
    def shares(self) -> Array:
        return np.bincount(self.y, self.counts) / self.size

    @cached_property
    def indicators(self) -> Array:
        """One column a class, with 1 for its rows."""
        return np.eye(self.n_classes)[self.y]

    def take(self, rows: Array) -> "LabelledRows":
        return LabelledRows(self.X[rows], self.y[rows], self.counts[rows])

    def draw(self, limit: int, seed: int) -> Array:
        """The sorted indices of about `limit` random rows at most, with a few of every class."""
        if len(self.y) <= limit:
            return np.arange(len(self.y))
        few = max(2, limit // (10 * self.n_classes))
        drawn = []
        for k in range(self.n_classes):
            members = np.flatnonzero(self.y == k)
            drawn.append(members[sample_indices(len(members), max(few, limit * len(members) // len(self.y)), seed)])
        return np.sort(np.concatenate(drawn))

    def at_most(self, limit: int, seed: int) -> "LabelledRows":
        """The rows that `draw` gives, weighted so that the class shares stay."""
        return self if len(self.y) <= limit else self.take(self.draw(limit, seed)).with_shares(self.shares)

    def with_shares(self, shares: Array) -> "LabelledRows":
        """The same rows and size, weighted so that the classes have these shares."""
        return LabelledRows(self.X, self.y, self.counts * (shares / self.shares)[self.y])

    def mean(self, values: Array) -> Array:
        """The weighted mean of one value, or one row of values, a row."""
        return self.counts @ values / self.size

    def class_means(self, values: Array) -> Array:
        return (self.indicators.T * self.counts) @ values / (self.size * self.shares[:, None])

    def brier(self, probabilities: Array) -> float:
        """The mean squared error of these rows' class probabilities."""
        return float(self.mean(((probabilities - self.indicators) ** 2).sum(axis=1)))

    def skill(self, probabilities: Array) -> float:
        """The part of the labels' variance that the probabilities explain: R², or the Brier skill score."""
        return max(0.0, 1 - self.brier(probabilities) / (1 - self.shares @ self.shares))
