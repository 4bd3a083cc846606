"""The contract of a similarity."""

from abc import ABC, abstractmethod
from typing import ClassVar, Self

from sklearn.base import BaseEstimator

from daframe.arrays import Array, Matrix
from daframe.task import Task


class Similarity(BaseEstimator, ABC):
    """K(x, x′) with values in [−1, 1]. Only `__call__` is required.

    Attributes
    ----------
    supervised
        `fit` reads the labels. It is then called on one copy a class, with a task of two classes.
    non_negative
        The rows must have no negative value.
    bounded
        The values lie in [−1, 1], which is checked on every use.
    """

    supervised: ClassVar[bool] = False
    non_negative: ClassVar[bool] = False
    bounded: ClassVar[bool] = True

    @abstractmethod
    def __call__(self, X: Matrix, landmarks: Matrix) -> Matrix:
        """The similarity of each row to each landmark. A row's values must not depend on the other rows.

        Parameters
        ----------
        X, landmarks
            Dense or sparse rows, n and m of them.

        Returns
        -------
        matrix of shape (n, m)
        """

    def fit(self, task: Task, landmarks: Matrix) -> Self:
        """Learn what `__call__` needs, into attributes that end in an underscore.

        Parameters
        ----------
        task : Task
        landmarks
            The rows that `__call__` will be given as landmarks.

        Returns
        -------
        self
        """
        return self

    def restrict(self, keep: Array) -> "Similarity":
        """Keep only some landmarks. Override it if `fit` stores something for each.

        Parameters
        ----------
        keep
            Their indices.

        Returns
        -------
        Similarity
            The fitted similarity for `landmarks[keep]`.
        """
        return self

    def variants(self, task: Task) -> list["Similarity"]:
        """The alternatives for a validator to choose among.

        Parameters
        ----------
        task : Task

        Returns
        -------
        list of Similarity
            Unfitted. The first is used where there is no validator.
        """
        return [self]
