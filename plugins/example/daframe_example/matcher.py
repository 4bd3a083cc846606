"""A matcher that leaves doubtful rows unpaired."""

import numpy as np

from daframe import register
from daframe.arrays import Array
from daframe.matchers import SubsetMatcher


@register("matcher", "mutual")
class Mutual(SubsetMatcher):
    """Pairs only rows that are each other's nearest, so that a class missing from one domain forces no pair."""

    def match(self, costs: Array, rng: np.random.Generator) -> tuple[Array, Array, None]:
        nearest_target, nearest_source = costs.argmin(axis=1), costs.argmin(axis=0)
        rows = np.flatnonzero(nearest_source[nearest_target] == np.arange(len(costs)))
        return rows, nearest_target[rows], None
