"""Which rows are unlike every class of the source."""

from dataclasses import dataclass

import numpy as np
from sklearn.cluster import KMeans

from daframe.arrays import Array, Matrix, sample_rows, squared_distances, stack
from daframe.diagnostics.projection import PrincipalDirections
from daframe.samples import LabelledRows
from daframe.stored import stored
from daframe.task import Prepared
from daframe.threads import one_openmp_thread

MAX_ROWS = 1000
DIRECTIONS = 16
MAX_CENTRES, ROWS_PER_CENTRE = 32, 25
#: The source's reach is the distance from a class's centres within which this share of its rows lie.
REACHED = 0.99
#: In no direction do a class's rows count as varying less than this share of what they do in the mean direction.
LEAST_VARIANCE = 0.1
#: The target's nearer rows, this share of them, show how much farther the shift alone takes a row.
ORDINARY = 0.5
#: With fewer rows in a domain, nothing is known of how far rows lie.
MIN_ROWS = 50


@stored("novelty")
@dataclass(frozen=True, eq=False)
class Novelty:
    """A few centres for each class, along the main directions of both domains, and how far from all a novel row is.

    Distances are Mahalanobis's, for the source rows' spread around their centres.
    A shift of the whole target, such as another topic, moves the limit too: only rows that stand apart from the
    target's other rows are novel.

    Attributes
    ----------
    projection, whitening
        From rows to the coordinates in which that distance is Euclidean.
    centres, limit
        The centres there, and the distance from the nearest beyond which a row is novel.
    """

    projection: PrincipalDirections
    whitening: Array
    centres: Array
    limit: float

    @classmethod
    def fit(cls, X: Matrix, y: Array, X_target: Matrix, seed: int = 0) -> "Novelty | None":
        """Learn how far from the source's classes an ordinary row lies.

        Parameters
        ----------
        X, y
            The source's rows as numbers, and their class indices.
        X_target
            The target's rows.
        seed
            For the samples and the clustering.

        Returns
        -------
        Novelty or None
            None if the rows are too few, or too alike, to tell.
        """
        if min(len(y), X_target.shape[0]) < MIN_ROWS:
            return None
        y = np.unique(y, return_inverse=True)[1]
        drawn = LabelledRows(X, y, np.ones(len(y))).draw(MAX_ROWS, seed)
        X, y, X_target = X[drawn], y[drawn], sample_rows(X_target, MAX_ROWS, seed)
        projection = PrincipalDirections.fit(stack([X, X_target]), DIRECTIONS)
        source, target = projection(X), projection(X_target)
        if not source.shape[1]:
            return None
        most = max(1, MAX_CENTRES // (y.max() + 1))
        centres = np.vstack([_centres(source[y == k], most, seed) for k in range(y.max() + 1)])
        residuals = source - centres[squared_distances(source, centres).argmin(axis=1)]
        if np.quantile(abs(residuals).max(axis=1), ORDINARY) <= 1e-6 * source.std():
            return None
        variances, axes = np.linalg.eigh(residuals.T @ residuals / len(residuals))
        whitening = axes / np.sqrt(variances + LEAST_VARIANCE * variances.mean())
        centres = centres @ whitening
        own, other = _distances(source @ whitening, centres), _distances(target @ whitening, centres)
        stretch = max(1.0, np.quantile(other, ORDINARY) / np.quantile(own, ORDINARY))
        return cls(projection, whitening, centres, float(stretch * np.quantile(own, REACHED)))

    def __call__(self, X: Matrix) -> Array:
        """Find the novel rows.

        Parameters
        ----------
        X : matrix
            Rows like those of `fit`.

        Returns
        -------
        array of bool
        """
        return _distances(self.projection(X) @ self.whitening, self.centres) > self.limit

    def of(self, rows: Prepared) -> Array:
        """Find the novel ones among prepared rows, which remember the answer.

        Parameters
        ----------
        rows : Prepared

        Returns
        -------
        array of bool
        """
        if self not in rows.answers:
            rows.answers[self] = self(rows.numbers)
        return rows.answers[self]


def _centres(rows: Array, most: int, seed: int) -> Array:
    count = np.clip(len(np.unique(rows, axis=0)) // ROWS_PER_CENTRE, 1, most)
    with one_openmp_thread():
        return KMeans(count, n_init=1, max_iter=10, random_state=seed).fit(rows).cluster_centers_


def _distances(rows: Array, centres: Array) -> Array:
    return np.sqrt(squared_distances(rows, centres).min(axis=1))
