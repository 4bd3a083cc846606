"""Similarities between histograms and other non-negative rows."""

import numpy as np
from sklearn.metrics.pairwise import additive_chi2_kernel

from daframe.arrays import Array, Matrix, chunks, dense
from daframe.registry import register
from daframe.similarities.base import Similarity
from daframe.similarities.distances import Decaying, l1_distances


@register("similarity", "chi2")
class Chi2(Decaying):
    """exp(−Σ (x − x′)² / (x + x′) / width), for non-negative rows."""

    non_negative = True

    def distances(self, X: Matrix, Y: Matrix) -> Array:
        # scikit-learn's routine takes only dense, writable rows; blocks keep wide sparse ones small.
        def blocks(Z: Matrix) -> list[slice]:
            return list(chunks(*Z.shape))

        return -np.block(
            [[additive_chi2_kernel(dense(X[i]).copy(), dense(Y[j]).copy()) for j in blocks(Y)] for i in blocks(X)]
        )


@register("similarity", "intersection")
class Intersection(Similarity):
    """Histogram intersection, Σ min(x, x′), over the larger of the two sums, for non-negative rows."""

    non_negative = True

    def __call__(self, X: Matrix, landmarks: Matrix) -> Matrix:
        mass, landmark_mass = np.reshape(np.asarray(X.sum(axis=1)), (-1, 1)), np.ravel(landmarks.sum(axis=1))
        shared = (mass + landmark_mass - l1_distances(X, landmarks)) / 2
        larger = np.maximum(mass, landmark_mass)
        return np.divide(shared, larger, out=np.ones_like(shared), where=larger > 0)
