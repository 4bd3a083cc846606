"""From rows in any units, dense or sparse, to a few well-scaled coordinates."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from sklearn.preprocessing import StandardScaler, normalize
from sklearn.utils.extmath import randomized_svd, safe_sparse_dot

from daframe.arrays import Array, Matrix, chunks, dense, sample_rows, stack
from daframe.stored import stored
from daframe.transfer.sample import Sample

#: Rows with more columns than this are projected on their principal components.
MAX_COLUMNS = 200
COMPONENTS = 128
#: Of more sparse columns than this, such as hashed words, the commonest are kept: the model stores a row for each.
MAX_SPARSE_COLUMNS = 30_000
ROWS_FOR_COMPONENTS = 3000
ROWS_FOR_CHOICE = 400
#: Columns whose deviations are within this factor of each other are taken to share a unit, and are left as they are.
ALIKE = 2.5
#: Damped counts shift less than raw ones, which the source alone can't show: they get this much off their loss.
FAVOUR = 0.1


@stored("scaling")
@dataclass(frozen=True)
class Scaling:
    """A factor for each of the `columns` kept. With `counts`, roots come first, and the rows then get length 1."""

    factors: Array
    origin: Array | None = None
    counts: bool = False
    columns: Array | None = None

    def __call__(self, X: Matrix) -> Matrix:
        if self.columns is not None:
            X = X[:, self.columns]
        if self.origin is not None:
            return (dense(X) - self.origin) * self.factors
        if self.counts:
            X = X.sign().multiply(abs(X).sqrt()) if sparse.issparse(X) else np.sign(X) * np.sqrt(np.abs(X))
        X = X @ sparse.diags(self.factors)
        return normalize(X) if self.counts else X


@stored("embedding")
@dataclass(frozen=True)
class Embedding:
    """The scaling, an optional projection, and a shift and a unit that give the source mean 0 and total variance 1."""

    scaling: Scaling
    basis: Array | None
    centre: Array
    unit: Array

    @classmethod
    def fit(cls, source: Sample, X_target: Matrix | None, seed: int) -> "Embedding":
        few = source.at_most(ROWS_FOR_CHOICE, seed)
        scaling = min(_scalings(source), key=lambda each: _held_out_loss(each(few.X), few) - FAVOUR * each.counts)
        basis = None
        if source.X.shape[1] > MAX_COLUMNS:
            parts = [sample_rows(X, ROWS_FOR_COMPONENTS, seed) for X in (source.X, X_target) if X is not None]
            basis = randomized_svd(scaling(stack(parts)), COMPONENTS, n_iter=3, random_state=seed)[2].T
        rows = cls(scaling, basis, np.zeros(1), np.ones(1))(source.X)
        centre = source.mean(rows)
        unit = np.sqrt(source.mean((rows - centre) ** 2).sum()) or 1.0
        return cls(scaling, basis, centre, np.full(len(centre), unit))

    def __call__(self, X: Matrix) -> Array:
        if self.basis is None:
            return (dense(self.scaling(X)) - self.centre) / self.unit
        width = self.basis.shape[1] if sparse.issparse(X) and self.scaling.origin is None else X.shape[1]
        blocks = [self.scaling(X[rows]) @ self.basis for rows in chunks(X.shape[0], width)]
        return (np.concatenate(blocks) - self.centre) / self.unit

    def then(self, factors: Array, offset: Array) -> "Embedding":
        """The embedding whose coordinates are these ones times `factors`, plus `offset`."""
        unit = self.unit / factors
        return Embedding(self.scaling, self.basis, self.centre - offset * unit, unit)

    def along(self, directions: Array, X: Matrix) -> "Embedding":
        """A projection with more coordinates, one a column of `directions`, of total variance 1/4 on the rows X."""
        assert self.basis is not None
        added = Embedding(self.scaling, directions, np.zeros(1), np.ones(1))(X)
        unit = np.append(self.unit, np.full(added.shape[1], 2 * np.sqrt(added.var(axis=0).sum()) or 1))
        centre = np.append(self.centre, added.mean(axis=0))
        return Embedding(self.scaling, np.hstack([self.basis, directions]), centre, unit)


def sphere(rows: Array) -> Array:
    """Embedded rows on the unit sphere, which bounds the pull of an outlier.

    One more coordinate keeps the map one-to-one. It fades with the dimension: in many dimensions a row's direction says
    more than its length, and shifts less.
    """
    return normalize(np.column_stack([rows, np.full(len(rows), np.sqrt(2 / rows.shape[1]))]))


def _scalings(source: Sample) -> list[Scaling]:
    X, columns = source.X, None
    if sparse.issparse(X) and X.shape[1] > MAX_SPARSE_COLUMNS:
        columns = np.sort(np.argsort(-np.bincount(X.indices, minlength=X.shape[1]), kind="stable")[:MAX_SPARSE_COLUMNS])
        X = X[:, columns]
    moments = StandardScaler(with_mean=False).fit(X, sample_weight=source.counts)
    varies = dense(X.max(axis=0) - X.min(axis=0)).ravel() > 0
    wide = X.shape[1] > MAX_COLUMNS
    origin = None if wide and sparse.issparse(X) else moments.mean_
    scalings = [Scaling(varies / moments.scale_, origin), Scaling(np.ones(X.shape[1]), origin)]
    if not varies.any() or moments.scale_[varies].max() < ALIKE * moments.scale_[varies].min():
        del scalings[0]
    if wide and X.min() >= 0:
        presence = np.ravel((X > 0).sum(axis=0))
        scalings.append(Scaling(1 + np.log((1 + X.shape[0]) / (1 + presence)), counts=True))
    return [replace(scaling, columns=columns) for scaling in scalings]


def _held_out_loss(X: Matrix, sample: Sample) -> float:
    """The leave-one-out loss of kernel ridge regression, from inner products alone, so that X may be wide."""
    gram = safe_sparse_dot(X, X.T, dense_output=True)
    gram = gram - gram.mean(axis=0) - gram.mean(axis=1, keepdims=True) + gram.mean()
    gram = gram / (np.trace(gram) / len(gram) or 1) + 2 / X.shape[1]
    lengths = np.sqrt(np.diag(gram))
    inverse = np.linalg.inv(np.exp(2 * gram / lengths / lengths[:, None] - 2) + np.diag(0.3 / sample.counts))
    residuals = inverse @ (sample.indicators - sample.shares) / np.diag(inverse)[:, None]
    # Rounded, so that scalings that differ by a constant tie.
    return round(float(sample.mean((residuals**2).sum(axis=1))), 9)
