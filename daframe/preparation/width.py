"""The first step for rows without names: a matrix becomes like that of training."""

from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin

from daframe.arrays import Matrix, Rows, dense
from daframe.errors import DaframeError
from daframe.preparation.frames import as_frame
from daframe.stored import stored


@stored("width")
class Width(TransformerMixin, BaseEstimator):
    """Checks a matrix's width, and makes it dense or sparse as the training rows were.

    Parameters
    ----------
    width, is_sparse
        Those of the training rows.
    first_index
        The index that the training svmlight files gave to the first feature.
    reading
        The readers' options for new files.
    """

    def __init__(
        self, width: int, is_sparse: bool = False, first_index: int = 0, reading: dict[str, Any] | None = None
    ) -> None:
        self.width = width
        self.is_sparse = is_sparse
        self.first_index = first_index
        self.reading = reading

    def fit(self, X: Rows, y: object = None) -> Self:
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def from_indexed(self, X: Matrix, name: str) -> Matrix:
        """The rows of an svmlight file. Features that training never saw can't matter to the model, and are cut."""
        if X[:, : self.first_index].nnz:
            raise DaframeError(f"{name} uses the feature index 0, but the training files count from 1.")
        X = X.copy()
        X.resize(X.shape[0], self.first_index + self.width)
        return X[:, self.first_index :]

    def transform(self, X: Rows, name: str = "The new rows") -> Matrix:
        try:
            X = X if sparse.issparse(X) else np.atleast_2d(np.asarray(as_frame(X), dtype=np.float64))
        except (TypeError, ValueError) as error:
            raise DaframeError(f"{name} must hold only numbers, like the source: {error}") from error
        X = X if X.ndim == 2 else X.reshape(len(X), -1)
        if X.shape[1] != self.width:
            raise DaframeError(f"{name}: the columns differ: {X.shape[1]:,}, where the source has {self.width:,}.")
        return sparse.csr_matrix(X, dtype=np.float64) if self.is_sparse else dense(X)
