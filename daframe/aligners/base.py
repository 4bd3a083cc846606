"""The contract of an aligner, and the aligner that every other is weighed against."""

from abc import ABC, abstractmethod

from sklearn.base import BaseEstimator

from daframe.arrays import Array
from daframe.registry import register
from daframe.samples import DomainPair
from daframe.settings import check_positive

#: Beyond this remoteness, the source's classifiers only guess at unaligned rows.
FAR = 6.0


class Aligner(BaseEstimator, ABC):
    """An account of how the measurements moved: a map of the target onto the source, and the evidence that it applies.

    Nothing unlabelled can tell a moved measurement, which alignment undoes, from a moved population, where it does
    harm. So each aligner's part of the vote is in proportion to its odds, and those of `identity` are 1.

    Attributes
    ----------
    weight
        The odds where the evidence for it is complete. It may be a parameter of the constructor.
    """

    weight: float = 1.0

    @abstractmethod
    def fit(self, pair: DomainPair) -> None:
        """Learn the map.

        Parameters
        ----------
        pair : DomainPair
            The source is weighted to have the target's class shares.
        """

    @abstractmethod
    def transform(self, X: Array) -> Array:
        """Map target rows onto the source, each on its own.

        Parameters
        ----------
        X : array of shape (n, d)
            Embedded target rows.

        Returns
        -------
        array of shape (n, d)
            The rows as the source would have measured them.
        """

    def evidence(self, pair: DomainPair) -> float:
        """How far the rows show that this map applies. A population that merely moved would still overlap the source.

        Parameters
        ----------
        pair : DomainPair
            What `fit` was given.

        Returns
        -------
        float
            From 0 to 1.
        """
        return pair.apartness

    def check(self) -> None:
        """Raise DaframeError for settings that can't work. Called before any work."""
        check_positive(self, "weight", zero=True)


@register("aligner", "identity")
class Identity(Aligner):
    """No alignment: the population moved, and the source's rule holds. It takes part even if it isn't listed.

    Parameters
    ----------
    weight
        The odds of its part of the vote, which fall where the target lies far from the source.
    """

    def __init__(self, weight: float = 1.0) -> None:
        self.weight = weight

    def fit(self, pair: DomainPair) -> None:
        pass

    def transform(self, X: Array) -> Array:
        return X

    def evidence(self, pair: DomainPair) -> float:
        return FAR / max(FAR, pair.remoteness)
