"""From rows in any units, dense or sparse, to a few well-scaled coordinates."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from sklearn.preprocessing import StandardScaler, normalize
from sklearn.utils.extmath import randomized_svd, safe_sparse_dot

from daframe.arrays import Array, Matrix, chunks, dense, sample_rows, stack
from daframe.samples import LabelledRows
from daframe.samples.kernels import Ridge, gaussian, kernel_root, sphere
from daframe.stored import stored

#: Rows with more columns than this are projected on their principal components.
MAX_COLUMNS = 200
COMPONENTS = 128
#: Of more sparse columns than this, such as hashed words, the commonest are kept: the model stores a row for each.
MAX_SPARSE_COLUMNS = 30_000
ROWS_FOR_COMPONENTS = 3000
ROWS_FOR_CHOICE, PENALTY_FOR_CHOICE = 400, 0.3
#: Columns whose deviations are within this factor of each other are taken to share a unit, and are left as they are.
ALIKE = 2.5
#: Damped counts shift less than raw ones, which the source alone can't show: they get this much off their loss.
DAMPING_BONUS = 0.1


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
            X = X[:, self.columns] if sparse.issparse(X) else X.take(self.columns, axis=1)
        if self.origin is not None:
            return (dense(X) - self.origin) * self.factors
        if self.counts:
            X = X.sign().multiply(abs(X).sqrt()) if sparse.issparse(X) else np.sign(X) * np.sqrt(np.abs(X))
        X = X @ sparse.diags(self.factors)
        return normalize(X) if self.counts else X


@stored("embedding")
@dataclass(frozen=True)
class Embedding:
    """The scaling, an optional projection, and a shift and a unit that give the source mean 0 and total variance 1.

    `column_unit` gives the scaled rows that variance without the projection.
    """

    scaling: Scaling
    basis: Array | None
    centre: Array
    unit: Array
    column_unit: float = 1.0

    @classmethod
    def fit(cls, source: LabelledRows, X_target: Matrix, columns: Array, scaled: bool, seed: int) -> "Embedding":
        """The embedding of these `columns`. If they are `scaled` already, their sizes are kept."""
        scalings = _scalings(source, columns, scaled)
        if len(scalings) > 1:
            few = source.at_most(ROWS_FOR_CHOICE, seed)
            scalings.sort(key=lambda each: _held_out_loss(each(few.X), few) - DAMPING_BONUS * each.counts)
        scaling, basis, column_unit = scalings[0], None, 1.0
        if len(scaling.factors) > MAX_COLUMNS:
            own = scaling(sample_rows(source.X, ROWS_FOR_COMPONENTS, seed))
            others = [scaling(sample_rows(X_target, ROWS_FOR_COMPONENTS, seed))] if X_target.shape[0] else []
            basis = randomized_svd(stack([own, *others]), COMPONENTS, n_iter=3, random_state=seed)[2].T
            column_unit = float(np.sqrt(StandardScaler(with_mean=False).fit(own).var_.sum())) or 1.0
        rows = cls(scaling, basis, np.zeros(1), np.ones(1))(source.X)
        centre = source.mean(rows)
        unit = np.sqrt(source.mean((rows - centre) ** 2).sum()) or 1.0
        return cls(scaling, basis, centre, np.full(len(centre), unit), column_unit)

    @property
    def projects(self) -> bool:
        return self.basis is not None

    def __call__(self, X: Matrix) -> Array:
        width = len(self.scaling.factors) if self.basis is None else self.basis.shape[1]
        stays_sparse = self.projects and sparse.issparse(X) and self.scaling.origin is None
        rows = np.empty((X.shape[0], width))
        for block in chunks(X.shape[0], 8 * (width if stays_sparse else len(self.scaling.factors))):
            scaled = self.scaling(X[block])
            rows[block] = ((dense(scaled) if self.basis is None else scaled @ self.basis) - self.centre) / self.unit
        return rows

    def columns(self, X: Matrix) -> Matrix:
        """The rows scaled, but not projected."""
        return self.scaling(X) / self.column_unit if self.projects and X.shape[0] else self(X)


def _scalings(source: LabelledRows, columns: Array, scaled: bool) -> list[Scaling]:
    X = source.X[:, columns]
    if sparse.issparse(X) and len(columns) > MAX_SPARSE_COLUMNS:
        commonest = np.argsort(-np.bincount(X.indices, minlength=len(columns)), kind="stable")
        kept = np.sort(commonest[:MAX_SPARSE_COLUMNS])
        X, columns = X[:, kept], columns[kept]
    moments = StandardScaler(with_mean=False).fit(X, sample_weight=source.counts)
    wide = len(columns) > MAX_COLUMNS
    origin = None if wide and sparse.issparse(X) else moments.mean_
    scalings = [Scaling(np.ones(len(columns)), origin)]
    if not scaled and moments.scale_.max() >= ALIKE * moments.scale_.min():
        scalings.insert(0, Scaling(1 / moments.scale_, origin))
    if not scaled and wide and X.min() >= 0:
        presence = np.ravel((X > 0).sum(axis=0))
        scalings.append(Scaling(1 + np.log((1 + X.shape[0]) / (1 + presence)), counts=True))
    return [replace(scaling, columns=columns) for scaling in scalings]


def _held_out_loss(X: Matrix, sample: LabelledRows) -> float:
    """The leave-one-out loss of kernel ridge regression on these rows, which may be wide."""
    if X.shape[1] > X.shape[0]:  # Fewer coordinates with the same distances.
        spectrum, basis = np.linalg.eigh(safe_sparse_dot(X, X.T, dense_output=True))
        X = basis * np.sqrt(np.maximum(spectrum, 0))
    X = dense(X) - sample.mean(dense(X))
    rows = sphere(X / (np.sqrt(sample.mean(X**2).sum()) or 1))
    features = kernel_root(gaussian(rows, rows, gamma=1.0))
    # Rounded, so that scalings that differ by a constant tie.
    return round(Ridge(replace(sample, X=features)).fit([PENALTY_FOR_CHOICE]).loss, 9)
