"""The contract of a quantifier."""

from abc import ABC, abstractmethod

from sklearn.base import BaseEstimator

from daframe.arrays import Array
from daframe.samples import DomainPair


class Quantifier(BaseEstimator, ABC):
    """Estimates the classes' shares of the target without its labels."""

    @abstractmethod
    def estimate(self, rows: DomainPair, probabilities: DomainPair) -> Array:
        """Estimate the target's class shares.

        Parameters
        ----------
        rows
            Embedded rows of both domains.
        probabilities
            The source classifier's probabilities in place of the rows: held-out ones for the source.

        Returns
        -------
        array of shape (n_classes,)
            One positive share a class index, summing to 1.
        """

    def check(self) -> None:
        """Raise DaframeError for settings that can't work. Called before any work."""
