"""The default method's own similarity."""

from typing import Self

import numpy as np

from daframe.arrays import Array, Matrix
from daframe.similarities import Similarity
from daframe.task import Task
from daframe.transfer.embedding import Embedding, sphere
from daframe.transfer.ridge import gaussian


class Embedded(Similarity):
    """exp(−γ‖u − u′‖²) between rows that are embedded, standardised as a whole on the task's rows, and put on a sphere.

    The default method fits it to target rows, so it is a similarity of the target domain.
    """

    def __init__(self, embedding: Embedding, gamma: float = 1.0) -> None:
        self.embedding = embedding
        self.gamma = gamma

    def fit(self, task: Task, landmarks: Matrix) -> Self:
        rows = self.embedding(task.X)
        self.centre_: Array = rows.mean(axis=0)
        self.unit_ = float(np.sqrt(rows.var(axis=0).sum())) or 1.0
        return self

    def __call__(self, X: Matrix, landmarks: Matrix) -> Matrix:
        X, landmarks = (sphere((self.embedding(rows) - self.centre_) / self.unit_) for rows in (X, landmarks))
        return gaussian(X, landmarks, self.gamma)
