"""The contract of a refiner."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from sklearn.base import BaseEstimator

from daframe.arrays import Array
from daframe.samples import LabelledRows


@dataclass(frozen=True)
class TargetSample:
    """What a refiner may know. All rows are embedded, and the target's are aligned with the source's.

    Attributes
    ----------
    X, probabilities
        Target rows, and their class probabilities so far.
    y_labelled
        The class indices of the last rows of `X`, whose labels the user supplied. Often empty.
    source
        A sample of the source.
    shares, shares_known
        The target's class shares, and whether they were given or only estimated.
    shifted
        Whether the domains differ by more than their class shares.
    seed
        The source of all randomness.
    """

    X: Array
    probabilities: Array
    y_labelled: Array
    source: LabelledRows
    shares: Array
    shares_known: bool = False
    shifted: bool = True
    seed: int = 0

    @property
    def labelled(self) -> slice:
        return slice(len(self.X) - len(self.y_labelled), None)


class Refiner(BaseEstimator, ABC):
    """Probabilities in, probabilities out."""

    @abstractmethod
    def fit(self, target: TargetSample) -> bool:
        """Learn from the sample.

        Parameters
        ----------
        target : TargetSample

        Returns
        -------
        bool
            Whether there is anything to change. If not, the model leaves the refiner out.
        """

    @abstractmethod
    def refine(self, probabilities: Array, X: Array) -> Array:
        """Improve the probabilities of any target rows, each on its own.

        Parameters
        ----------
        probabilities, X
            As in `TargetSample`.

        Returns
        -------
        array of shape (n, n_classes)
        """

    def check(self) -> None:
        """Raise DaframeError for settings that can't work. Called before any work."""
