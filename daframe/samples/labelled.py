"""Labelled rows with their weights."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from daframe.arrays import Array, Matrix, sample_indices


@dataclass(frozen=True)
class LabelledRows:
    """Weighted rows with their classes, of which each has a row.

    Attributes
    ----------
    X, y
        The rows, and their class indices.
    counts
        How many observations each row stands for.
    """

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
        """Select rows.

        Parameters
        ----------
        rows
            Indices or a mask.

        Returns
        -------
        LabelledRows
        """
        return LabelledRows(self.X[rows], self.y[rows], self.counts[rows])

    def draw(self, limit: int, seed: int) -> Array:
        """Draw random rows, with a few of every class.

        Parameters
        ----------
        limit, seed
            About how many at most, and the source of randomness.

        Returns
        -------
        array
            Their sorted indices.
        """
        if len(self.y) <= limit:
            return np.arange(len(self.y))
        few = max(2, limit // (10 * self.n_classes))
        drawn = []
        for k in range(self.n_classes):
            members = np.flatnonzero(self.y == k)
            drawn.append(members[sample_indices(len(members), max(few, limit * len(members) // len(self.y)), seed)])
        return np.sort(np.concatenate(drawn))

    def at_most(self, limit: int, seed: int) -> "LabelledRows":
        """The rows that `draw` gives, weighted so that the class shares stay.

        Parameters
        ----------
        limit, seed
            As for `draw`.

        Returns
        -------
        LabelledRows
        """
        return self if len(self.y) <= limit else self.take(self.draw(limit, seed)).with_shares(self.shares)

    def with_shares(self, shares: Array) -> "LabelledRows":
        """The same rows and size, weighted anew.

        Parameters
        ----------
        shares
            What the classes' shares become.

        Returns
        -------
        LabelledRows
        """
        return LabelledRows(self.X, self.y, self.counts * (shares / self.shares)[self.y])

    def mean(self, values: Array) -> Array:
        """The weighted mean over the rows.

        Parameters
        ----------
        values : array of shape (n,) or (n, k)

        Returns
        -------
        float or array of shape (k,)
        """
        return self.counts @ values / self.size

    def class_means(self, values: Array) -> Array:
        """The weighted mean over each class's rows.

        Parameters
        ----------
        values : array of shape (n, k)

        Returns
        -------
        array of shape (n_classes, k)
        """
        return (self.indicators.T * self.counts) @ values / (self.size * self.shares[:, None])

    def brier(self, probabilities: Array) -> float:
        """The mean squared error of these rows' class probabilities.

        Parameters
        ----------
        probabilities : array of shape (n, n_classes)

        Returns
        -------
        float
            From 0 to 2.
        """
        return float(self.mean(((probabilities - self.indicators) ** 2).sum(axis=1)))

    def skill(self, probabilities: Array) -> float:
        """The part of the labels' variance that the probabilities explain: R², or the Brier skill score.

        Parameters
        ----------
        probabilities : array of shape (n, n_classes)

        Returns
        -------
        float
            From 0 to 1.
        """
        return max(0.0, 1 - self.brier(probabilities) / (1 - self.shares @ self.shares))
