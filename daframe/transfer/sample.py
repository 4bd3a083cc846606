"""Labelled rows in a form that doesn't depend on their order, or on whether a weight is spelt as repetition."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from daframe.arrays import Array, Matrix, distinct_rows, sample_indices


@dataclass(frozen=True)
class Sample:
    """Distinct labelled rows. `counts` says how many observations each stands for, and every class has a row."""

    X: Matrix
    y: Array
    counts: Array

    @classmethod
    def of(cls, X: Matrix, y: Array, weights: Array) -> "Sample":
        # Whole numbers are read as repetitions; other weights say nothing of the sample's size.
        counts = weights / (weights.mean() if (weights % 1).any() else weights.min())
        keys = distinct_rows(X)[1] * (y.max() + 1) + y
        _, first, group = np.unique(keys, return_index=True, return_inverse=True)
        return cls(X[first], y[first], np.bincount(group, counts))

    def at_most(self, limit: int, seed: int) -> "Sample":
        """A random subset that also holds a few rows of each class, weighted so that the class shares stay."""
        if len(self.y) <= limit:
            return self
        few = max(2, limit // (10 * self.n_classes))
        members = [np.flatnonzero(self.y == k) for k in range(self.n_classes)]
        sizes = [max(few, limit * len(rows) // len(self.y)) for rows in members]
        picks = [rows[sample_indices(len(rows), size, seed)] for rows, size in zip(members, sizes, strict=True)]
        kept = np.sort(np.concatenate(picks))
        subset = Sample(self.X[kept], self.y[kept], self.counts[kept])
        return Sample(subset.X, subset.y, subset.weights_for(self.shares) * subset.size)

    @cached_property
    def n_classes(self) -> int:
        return int(self.y.max()) + 1

    @cached_property
    def size(self) -> float:
        return float(self.counts.sum())

    @cached_property
    def shares(self) -> Array:
        return np.bincount(self.y, self.counts) / self.size

    @cached_property
    def indicators(self) -> Array:
        return np.eye(self.n_classes)[self.y]

    @cached_property
    def left_out(self) -> Array:
        """The weight that leave-one-out takes from each row.

        That is all of it, so that no row is scored by its copies, unless the rows take so few values that a new one
        would be a copy too.
        """
        return np.minimum(self.counts, 1) if self.size > 5 * len(self.y) else self.counts

    def weights_for(self, shares: Array) -> Array:
        """Row weights, summing to 1, under which the classes have these shares."""
        return self.counts * (shares / self.shares)[self.y] / self.size

    def mean(self, values: Array) -> Array:
        return self.counts @ values / self.size

    def class_means(self, values: Array) -> Array:
        return (self.indicators.T * self.counts) @ values / (self.size * self.shares[:, None])
