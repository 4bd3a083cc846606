"""Gaussian similarities at several widths: the space in which two domains are told apart."""

import numpy as np

from daframe.arrays import Array, Matrix, sample_indices
from daframe.similarities.distances import squared_distances

#: Widths, as multiples of the median distance.
MULTIPLES = (1.0, 0.4, 0.16)


def relative_distances(X: Matrix, landmarks: Matrix) -> Array:
    """Squared distances, divided by the median of those that are not zero."""
    distances = squared_distances(X, landmarks)
    # Round-off leaves equal rows a little apart.
    apart = distances[distances > 1e-12 * distances.max()]
    return distances / np.median(apart) if apart.size else distances


def draw_landmarks(rows: Matrix, in_target: Array, limit: int, seed: int) -> Matrix:
    """At most `limit` rows in random order, half from each domain."""
    rng = np.random.default_rng(seed)
    sides = [np.flatnonzero(side) for side in (in_target, ~in_target)]
    return rows[rng.permutation(np.concatenate([side[sample_indices(len(side), limit // 2, rng)] for side in sides]))]
