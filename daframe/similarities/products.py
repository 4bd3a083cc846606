"""Similarities built on the inner product."""

from typing import Self

import numpy as np
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.utils.extmath import row_norms, safe_sparse_dot

from daframe.arrays import Array, Matrix
from daframe.errors import DaframeError
from daframe.registry import register
from daframe.similarities.base import Similarity
from daframe.task import Task


def radius_of(X: Matrix) -> float:
    """The largest norm of a row, or 1 if all rows are zero."""
    return float(row_norms(X).max()) or 1.0


def ball_factors(X: Matrix, radius: float) -> Array:
    """The factor for each row that scales it by the radius and projects it onto the unit ball."""
    return 1 / np.maximum(row_norms(X), radius)


@register("similarity", "cosine")
class Cosine(Similarity):
    """The cosine of the angle between two rows."""

    def __call__(self, X: Matrix, landmarks: Matrix) -> Matrix:
        return cosine_similarity(X, landmarks)


@register("similarity", "linear")
class Linear(Similarity):
    """⟨x, x′⟩ after scaling by the source's radius and projecting onto the unit ball."""

    def fit(self, task: Task, landmarks: Matrix) -> Self:
        self.radius_ = radius_of(task.X)
        return self

    def __call__(self, X: Matrix, landmarks: Matrix) -> Matrix:
        products = safe_sparse_dot(X, landmarks.T, dense_output=True)
        return products * ball_factors(X, self.radius_)[:, None] * ball_factors(landmarks, self.radius_)


@register("similarity", "polynomial")
class Polynomial(Linear):
    """((linear similarity + offset) / (1 + offset)) to the power of the degree.

    Parameters
    ----------
    degree, offset
        A whole number from 1 to 100, and a number from 0 up.
    """

    def __init__(self, degree: int = 3, offset: float = 1.0) -> None:
        self.degree = degree
        self.offset = offset

    def fit(self, task: Task, landmarks: Matrix) -> Self:
        if self.degree not in range(1, 101) or self.offset < 0:
            raise DaframeError("similarity.degree must be a whole number from 1 to 100, and similarity.offset ≥ 0.")
        return super().fit(task, landmarks)

    def __call__(self, X: Matrix, landmarks: Matrix) -> Matrix:
        return ((super().__call__(X, landmarks) + self.offset) / (1 + self.offset)) ** self.degree
