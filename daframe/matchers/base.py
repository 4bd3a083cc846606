"""The contract of a matcher."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from sklearn.base import BaseEstimator

from daframe.arrays import Array, Matrix, require_memory, sample_rows, squared_distances
from daframe.settings import require_count

#: Rows → their similarities to the landmarks.
ToSimilarities = Callable[[Matrix], Array]


@dataclass(frozen=True)
class Pairs:
    """Source rows, each paired with a target row.

    Attributes
    ----------
    source, target
        Row i of one is paired with row i of the other.
    weights
        One a pair; None for all 1.
    """

    source: Matrix
    target: Matrix
    weights: Array | None = None


class Matcher(BaseEstimator, ABC):
    """Builds the pairs C_ST of Problem 9. The validator chooses among `draws` calls with different generators."""

    draws: int = 1

    @abstractmethod
    def __call__(self, X: Matrix, X_target: Matrix, project: ToSimilarities, rng: np.random.Generator) -> Pairs:
        """Pair rows of the source with rows of the target.

        Parameters
        ----------
        X, X_target
            The rows to choose from.
        project
            The function from rows to their similarities to the landmarks.
        rng
            The source of all randomness.

        Returns
        -------
        Pairs
        """


class SubsetMatcher(Matcher):
    """Pairs random subsets U_S and U_T by their squared distances in φ-space. A subclass writes `match`.

    Parameters
    ----------
    size
        The rows drawn from each domain, at most.
    target_size
        Another size for U_T, which makes the matching rectangular.
    draws
        How many pairs of subsets the validator chooses among.
    """

    def __init__(self, size: int = 50, target_size: int | None = None, draws: int = 3) -> None:
        self.size = size
        self.target_size = target_size
        self.draws = draws

    @abstractmethod
    def match(self, costs: Array, rng: np.random.Generator) -> tuple[Array, Array, Array | None]:
        """Choose the pairs.

        Parameters
        ----------
        costs : array of shape (n_source, n_target)
            The squared distances between the subsets' rows.
        rng
            The source of all randomness.

        Returns
        -------
        rows, columns : array
            Each pair's indices in `costs`.
        weights : array or None
            One a pair; None for all 1.
        """

    def __call__(self, X: Matrix, X_target: Matrix, project: ToSimilarities, rng: np.random.Generator) -> Pairs:
        target_size = self.size if self.target_size is None else self.target_size
        require_count("matcher.size", self.size)
        require_count("matcher.target_size", target_size)
        source, target = sample_rows(X, self.size, rng), sample_rows(X_target, target_size, rng)
        n, m = source.shape[0], target.shape[0]
        require_memory(4 * n * m, f"Matching {n:,} rows with {m:,}", "Lower matcher.size.")
        rows, columns, weights = self.match(squared_distances(project(source), project(target)), rng)
        return Pairs(source[rows], target[columns], weights)
