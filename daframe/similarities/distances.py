"""Similarities that decay with a distance."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import ClassVar, Self

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.metrics.pairwise import manhattan_distances

from daframe.arrays import Array, Matrix, canonical_rows, sample_rows, squared_distances
from daframe.errors import DaframeError
from daframe.registry import register
from daframe.similarities.base import Similarity
from daframe.task import Task

ROWS_FOR_WIDTH = 500
#: A default width gives a typical row a similarity of at least exp(−REACH) to its nearest neighbour.
REACH = 3


def l1_distances(X: Matrix, Y: Matrix) -> Array:
    # scikit-learn's sparse routine sorts its arguments in place, and they may be read-only or shared by threads.
    return manhattan_distances(*(part.copy() if sparse.issparse(part) else part for part in (X, Y)))


class Decaying(Similarity):
    """exp(−distance / widthᵖ), for a distance that is homogeneous of degree p.

    Parameters
    ----------
    width
        A number, a list for the validator to choose from, or None for multiples of the median distance between source
        rows.
    """

    power: ClassVar[int] = 1
    #: Multiples of the median distance, the preferred one first.
    multiples: ClassVar[tuple[float, ...]] = (1.0, 0.5, 0.25, 2.0)

    def __init__(self, width: float | Sequence[float] | None = None) -> None:
        self.width = width

    @abstractmethod
    def distances(self, X: Matrix, Y: Matrix) -> Array: ...

    def __call__(self, X: Matrix, landmarks: Matrix) -> Matrix:
        values = self.distances(X, landmarks)
        width = self.width_ if hasattr(self, "width_") else self._given()[0]
        values *= -1 / width**self.power
        return np.exp(values, out=values)

    def fit(self, task: Task, landmarks: Matrix) -> Self:
        self.width_ = self._widths(task)[0]
        return self

    def variants(self, task: Task) -> list[Similarity]:
        return [clone(self).set_params(width=width) for width in self._widths(task)]

    def _widths(self, task: Task) -> list[float]:
        if self.width is not None:
            return self._given()
        rows = task.X[sample_rows(canonical_rows(task.X)[0], ROWS_FOR_WIDTH, seed=0)]
        distances = self.distances(rows, rows)
        apart = distances[np.triu_indices(len(distances), k=1)]
        apart = apart[apart > 0]
        if not apart.size:
            return [1.0]
        median = float(np.median(apart)) ** (1 / self.power)
        # A width at which a row barely sees its nearest neighbour can only memorise, and is the slowest to solve.
        nearest = np.median(np.partition(distances, 1, axis=1)[:, 1])
        widths = [multiple * median for multiple in self.multiples]
        return [width for width in widths if width >= median or nearest < REACH * width**self.power]

    def _given(self) -> list[float]:
        widths = np.ravel(np.asarray(self.width))
        if widths.dtype.kind not in "iuf" or not widths.size or not np.all((widths > 0) & np.isfinite(widths)):
            raise DaframeError(f"similarity.width must be one or more positive numbers, not {self.width!r}.")
        return widths.astype(float).tolist()


@register("similarity", "gaussian")
class Gaussian(Decaying):
    """exp(−‖x − x′‖₂² / width²): the K of Morvant et al., whose D is the width."""

    power = 2

    def distances(self, X: Matrix, Y: Matrix) -> Array:
        return squared_distances(X, Y)


@register("similarity", "laplacian")
class Laplacian(Decaying):
    """exp(−‖x − x′‖₁ / width)."""

    def distances(self, X: Matrix, Y: Matrix) -> Array:
        return l1_distances(X, Y)
