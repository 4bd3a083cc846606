"""The contract of an encoder."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar, Self, TypeAlias

from sklearn.base import BaseEstimator

from daframe.arrays import Matrix

#: The cells of one column: texts, or the paths of image files. None is an empty cell.
Values: TypeAlias = Sequence[str | None]


class Encoder(BaseEstimator, ABC):
    """Turns one column of texts or images into numbers. `takes` and `transform` are required.

    A saved model holds the encoder, so keep what `fit` learns in plain values and arrays.

    Attributes
    ----------
    takes
        The kinds of column that it can encode, of `text` and `image`.
    """

    takes: ClassVar[tuple[str, ...]]

    def fit(self, values: Values, kind: str) -> Self:
        """Learn from the column, without labels.

        Parameters
        ----------
        values
            Its cells in both domains.
        kind
            One of `takes`.

        Returns
        -------
        self
        """
        return self

    @abstractmethod
    def transform(self, values: Values) -> Matrix:
        """Encode each value on its own. The numbers are used as they are, so give rows a length near 1.

        Parameters
        ----------
        values
            Texts or paths of images, with None for an empty cell.

        Returns
        -------
        array or CSR matrix
            One row a value: NaN for an image that is absent or can't be read, and else finite, for an empty text too.
        """

    def describe(self) -> str:
        """Say what the fitted encoder does.

        Returns
        -------
        str
            A phrase for the report and the run's record.
        """
        return f"encoded by {type(self).__name__}"
