"""Divergences computed from the distances between rows."""

import numpy as np

from daframe.arrays import Array, Matrix, require_memory, squared_distances
from daframe.divergences.base import SampledDivergence
from daframe.divergences.features import relative_distances
from daframe.registry import register


@register("divergence", "mmd")
class MMD(SampledDivergence):
    """The squared maximum mean discrepancy, unbiased, with a Gaussian kernel as wide as the median distance."""

    def _measure(self, rows: Matrix, in_target: Array, seed: int) -> float:
        require_memory(4 * len(in_target) ** 2, "divergence=mmd", "Lower divergence.max_rows.")
        kernel = np.exp(-relative_distances(rows, rows))
        np.fill_diagonal(kernel, 0)
        sides = np.array([~in_target, in_target], dtype=float)
        sizes = sides.sum(axis=1)
        means = sides @ kernel @ sides.T / (np.outer(sizes, sizes) - np.diag(sizes))
        return means[0, 0] + means[1, 1] - 2 * means[0, 1]


@register("divergence", "wasserstein")
class Wasserstein(SampledDivergence):
    """The 2-Wasserstein distance, less what sampling alone adds, in the units of the features.

    Two samples of one distribution are far apart in many dimensions. So each domain is cut into two halves of one
    common size, and the cost of transport within the domains is taken off the cost between them.
    """

    def _measure(self, rows: Matrix, in_target: Array, seed: int) -> float:
        import ot

        rng = np.random.default_rng(seed)
        half = min(in_target.sum(), (~in_target).sum()) // 2
        require_memory(8 * half**2, "divergence=wasserstein", "Lower divergence.max_rows.")
        source, target = (
            rng.choice(np.flatnonzero(side), (2, half), replace=False) for side in (~in_target, in_target)
        )

        def cost(first: Array, second: Array) -> float:
            return ot.emd2([], [], squared_distances(rows[first], rows[second]), numItermax=10**8)

        between = np.mean([cost(first, second) for first in source for second in target])
        return np.sqrt(max(0, between - (cost(*source) + cost(*target)) / 2))
