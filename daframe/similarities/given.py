"""Similarities that the user supplies: a function, or a matrix of values."""

from collections.abc import Callable
from typing import Any

import numpy as np

from daframe.arrays import Matrix, dense
from daframe.registry import make, register
from daframe.similarities.base import Similarity
from daframe.stored import stored


@stored("function_similarity")
class Function(Similarity):
    """A plain function as a similarity.

    Parameters
    ----------
    function
        From (rows, landmarks) to their matrix of similarities.
    """

    def __init__(self, function: Callable[[Matrix, Matrix], Matrix]) -> None:
        self.function = function

    def __call__(self, X: Matrix, landmarks: Matrix) -> Matrix:
        return self.function(X, landmarks)


@register("similarity", "precomputed")
class Precomputed(Similarity):
    """The rows already are similarities, one column a landmark. A landmark is then a column's index."""

    bounded = False

    def __call__(self, X: Matrix, landmarks: Matrix) -> Matrix:
        columns = np.ravel(landmarks)
        return dense(X if np.array_equal(columns, np.arange(X.shape[1])) else X[:, columns])


def as_similarity(spec: Any) -> Similarity:
    """A similarity from its name, a mapping of `name` and settings, an object or a plain function."""
    if callable(spec) and not isinstance(spec, Similarity | type):
        return Function(spec)
    return make("similarity", spec)
