"""Filling gaps, scaling and reducing matrices.

scikit-learn's imputer and scalers find the statistics. Only those arrays are kept, which any release can apply.
"""

from typing import Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, StandardScaler, normalize

from daframe.arrays import Array, Matrix, dense, sample_rows
from daframe.errors import DaframeError, unknown
from daframe.stored import stored

SCALINGS = {
    "standard": "standardised",
    "minmax": "scaled to [0, 1]",
    "unit_rows": "each row scaled to length 1",
    "histograms": "each row scaled to sum 1, then standardised",
    "tfidf": "TF-IDF with logarithmic counts, each row scaled to length 1",
    "none": "not scaled",
}
#: Fewer columns than this are separate measurements, not the bins or pixels of one.
WIDE = 64
#: A column with this share of the sum of all values has a unit of its own, like an income among indicators.
DOMINANT = 0.1
#: The share of cells that aren't zero is below these in word counts, in histograms and in pixels on a plain background.
WORDS_DENSITY, HISTOGRAM_DENSITY, PIXEL_DENSITY = 0.1, 0.7, 0.9
#: Most pixels reach this share of the greatest value in some image.
SATURATED = 0.9
#: No bin of a histogram has this many times the median count.
HISTOGRAM_RANGE = 1000


def check_scaling(scaling: str) -> None:
    if scaling not in ("auto", *SCALINGS):
        raise unknown("value of dataset.scaling:", scaling, ["auto", *SCALINGS])


def suitable_scaling(X: Matrix) -> str:
    """The usual scaling for word counts, pixels, histograms or, failing those, separate measurements."""
    is_sparse, X = sparse.issparse(X), sample_rows(X, 2000, 0)
    values = X.data if is_sparse else X[X != 0]
    if X.shape[1] < WIDE or not values.size or values.min() < 0:
        return "standard"
    # Scaling by rows suits only columns of one unit.
    if X.sum(axis=0).max() > DOMINANT * values.sum():
        return "standard"
    whole, density = not (values % 1).any(), values.size / np.prod(X.shape)
    if density < WORDS_DENSITY:
        return "tfidf" if whole else "unit_rows"
    if density < PIXEL_DENSITY and np.median(dense(X.max(axis=0))) > SATURATED * values.max():
        return "unit_rows"
    if whole and density < HISTOGRAM_DENSITY and values.max() < HISTOGRAM_RANGE * np.median(values):
        return "histograms"
    return "standard"


@stored("scaler")
class Scaler(TransformerMixin, BaseEstimator):
    """Fills gaps (zeros if sparse), then scales. Sparse rows stay sparse, and so are not centred.

    Parameters
    ----------
    scaling
        `auto` or a key of `SCALINGS`.
    n_measured
        How many leading columns are measurements; the others are indicators, which are not standardised. None is all.
    fill
        `mean` or `median`. The mean is 0 once standardised, so a gap speaks for no class.
    """

    def __init__(self, scaling: str = "auto", n_measured: int | None = None, fill: str = "mean") -> None:
        self.scaling = scaling
        self.n_measured = n_measured
        self.fill = fill

    def fit(self, X: Matrix, y: object = None) -> Self:
        check_scaling(self.scaling)
        is_sparse, (n, width) = sparse.issparse(X), X.shape
        # Arrays as wide as a vocabulary are made only where a scaling needs them.
        self.gaps_ = self.fills_ = self.offset_ = self.factor_ = self.idf_ = None
        if not is_sparse:
            finite = np.isfinite(X)
            self.gaps_ = n - finite.sum(axis=0)
            imputer = SimpleImputer(strategy=self.fill, keep_empty_features=True)
            self.fills_ = imputer.fit(X if finite.all() else np.where(finite, X, np.nan)).statistics_
        X = self._filled(X)
        measured = width if self.n_measured is None else self.n_measured
        self.scaling_ = self.scaling
        if self.scaling == "auto":
            self.scaling_ = suitable_scaling(X) if measured == width else "standard"
        if self.scaling_ == "tfidf":
            self.idf_ = TfidfTransformer().fit(X).idf_
        if self.scaling_ in ("standard", "histograms"):
            moments = StandardScaler(with_mean=False).fit(self._by_row(X))
            self.offset_, self.factor_ = np.zeros(width) if is_sparse else moments.mean_, 1 / moments.scale_
            self.offset_[measured:], self.factor_[measured:] = 0, 1
        elif self.scaling_ == "minmax":
            if not is_sparse:
                ranges = MinMaxScaler().fit(X)
                self.offset_, self.factor_ = ranges.data_min_, ranges.scale_
            elif X.min() < 0:
                raise DaframeError("dataset.scaling=minmax can't keep rows with negative values sparse.")
            else:
                self.offset_, self.factor_ = np.zeros(width), 1 / MaxAbsScaler().fit(X).scale_
        return self

    def transform(self, X: Matrix) -> Matrix:
        X = self._by_row(self._filled(X))
        if self.factor_ is None:
            return X
        X = _times(X, self.factor_) if sparse.issparse(X) else (X - self.offset_) * self.factor_
        if self.scaling_ == "minmax":
            values = X.data if sparse.issparse(X) else X
            values.clip(0, 1, out=values)
        return X

    def describe(self, measured: bool = True) -> str:
        return "" if self.scaling_ == "standard" and not measured else SCALINGS[self.scaling_]

    def describe_gaps(self, column: int | None = None) -> str:
        if self.gaps_ is None or self.fills_ is None:
            return ""
        count = self.gaps_.sum() if column is None else self.gaps_[column]
        value = "" if column is None else f" ({self.fills_[column]:.4g})"
        return f"{count:,} missing or infinite values filled with the {self.fill}{value}" if count else ""

    def _filled(self, X: Matrix) -> Matrix:
        if not sparse.issparse(X):
            finite = np.isfinite(X)
            return X if finite.all() else np.where(finite, X, np.asarray(self.fills_))
        X = X.copy()
        X.data[~np.isfinite(X.data)] = 0
        X.eliminate_zeros()
        return X

    def _by_row(self, X: Matrix) -> Matrix:
        if self.idf_ is not None:
            counts = sparse.csr_matrix(X, copy=True)
            if counts.nnz and counts.data.min() < 0:
                raise DaframeError("dataset.scaling=tfidf is for counts, but there are negative values.")
            counts.data = np.where(counts.data >= 1, 1 + np.log(counts.data), counts.data)
            X = _times(counts, self.idf_) if sparse.issparse(X) else counts.toarray() * self.idf_
        norm = {"tfidf": "l2", "unit_rows": "l2", "histograms": "l1"}.get(self.scaling_)
        return X if norm is None else normalize(X, norm)


def _times(X: Matrix, factors: Array) -> Matrix:
    return sparse.csr_matrix((X.data * factors[X.indices], X.indices, X.indptr), X.shape)


@stored("projection")
class Projection(TransformerMixin, BaseEstimator):
    """Centres the rows and gives them a total variance of 1.

    Parameters
    ----------
    components, above
        Rows with more than `above` columns are first reduced to this many principal components.
    """

    def __init__(self, components: int = 100, above: int = 130) -> None:
        self.components = components
        self.above = above

    def fit(self, X: Matrix, y: object = None) -> Self:
        self.axes_ = None
        if X.shape[1] > self.above:
            from sklearn.decomposition import PCA

            solver = "arpack" if sparse.issparse(X) else "randomized"
            pca = PCA(min(self.components, min(X.shape) - 1), svd_solver=solver, random_state=0).fit(X)
            self.axes_ = np.ascontiguousarray(pca.components_.T)
        reduced = self._reduced(X)
        self.mean_, self.radius_ = reduced.mean(axis=0), float(np.sqrt(reduced.var(axis=0).sum())) or 1.0
        return self

    def transform(self, X: Matrix) -> Array:
        return (self._reduced(X) - self.mean_) / self.radius_

    def describe(self) -> str:
        reduced = "" if self.axes_ is None else f"reduced to {self.axes_.shape[1]} principal components; "
        return f"{reduced}centred, with a total variance of 1"

    def _reduced(self, X: Matrix) -> Array:
        return dense(X) if self.axes_ is None else X @ self.axes_
