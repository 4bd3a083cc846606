"""Ways to pair two random subsets."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from daframe.arrays import Array
from daframe.matchers.base import SubsetMatcher
from daframe.registry import register


@register("matcher", "hungarian")
class Hungarian(SubsetMatcher):
    """The one-to-one matching of least total cost (Section 5.2 of Morvant et al.)."""

    def match(self, costs: Array, rng: np.random.Generator) -> tuple[Array, Array, None]:
        rows, columns = linear_sum_assignment(costs)
        return rows, columns, None


@register("matcher", "nearest")
class Nearest(SubsetMatcher):
    """Each source row with its nearest target row."""

    def match(self, costs: Array, rng: np.random.Generator) -> tuple[Array, Array, None]:
        return np.arange(len(costs)), costs.argmin(axis=1), None


@register("matcher", "transport")
class Transport(SubsetMatcher):
    """The optimal transport plan: each source row's unit of weight is shared among target rows."""

    def match(self, costs: Array, rng: np.random.Generator) -> tuple[Array, Array, Array]:
        import ot

        plan = ot.emd([], [], costs, numItermax=10**9)
        rows, columns = np.nonzero(plan)
        return rows, columns, len(costs) * plan[rows, columns]


@register("matcher", "random")
class Random(SubsetMatcher):
    """A one-to-one matching that ignores the costs: the control for the others."""

    def match(self, costs: Array, rng: np.random.Generator) -> tuple[Array, Array, None]:
        rows, columns = (rng.permutation(size)[: min(costs.shape)] for size in costs.shape)
        return rows, columns, None
