"""The candidate landmarks."""

import numpy as np
from scipy import sparse

from daframe.arrays import Matrix, canonical_rows, sample_rows
from daframe.errors import unknown
from daframe.settings import require_count
from daframe.similarities import Normalised, Precomputed, Similarity

STRATEGIES = ("random", "kmeans", "all")
ROWS_PER_CENTRE = 10


def is_precomputed(similarity: Similarity) -> bool:
    return isinstance(similarity.unwrapped() if isinstance(similarity, Normalised) else similarity, Precomputed)


def check_max_landmarks(limit: int) -> None:
    require_count("max_landmarks", limit)


def choose_landmarks(
    X: Matrix, similarity: Similarity, strategy: str = "random", limit: int = 1000, seed: int = 0
) -> Matrix:
    """The distinct rows of X in their order or, past `limit`, a random subset or k-means centres.

    For precomputed similarities the landmarks are all of X's columns.
    """
    if strategy not in STRATEGIES:
        raise unknown("value of landmarks:", strategy, STRATEGIES)
    check_max_landmarks(limit)
    if is_precomputed(similarity):
        return np.arange(X.shape[1])[:, None]
    rows = canonical_rows(X)[0]
    if strategy == "kmeans" and len(rows) > limit:
        from sklearn.cluster import KMeans

        sample = X[sample_rows(rows, ROWS_PER_CENTRE * limit, seed)]
        centres = KMeans(limit, init="random", n_init=1, max_iter=10, random_state=seed).fit(sample).cluster_centers_
        # Rounding can take a mean just outside the range of the data, below zero for one.
        centres = np.maximum(centres, 0) if X.min() >= 0 else centres
        return sparse.csr_matrix(centres) if sparse.issparse(X) else centres
    return X[np.sort(rows if strategy == "all" else sample_rows(rows, limit, seed))]
