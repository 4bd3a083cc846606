"""Gaussian similarities at several widths: the space in which two domains are told apart."""

import numpy as np

from daframe.arrays import Array, Matrix, squared_distances

#: Widths, as multiples of the median distance.
MULTIPLES = (1.0, 0.4, 0.16)


def relative_distances(X: Matrix, landmarks: Matrix) -> Array:
    """Squared distances, divided by the median of those that are not zero."""
    distances = squared_distances(X, landmarks)
    # Round-off leaves equal rows a little apart.
    apart = distances[distances > 1e-12 * distances.max()]
    return distances / np.median(apart) if apart.size else distances
