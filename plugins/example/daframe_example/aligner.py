"""method.align=[moments,quantiles]"""

from dataclasses import replace

import numpy as np

from daframe import register
from daframe.aligners import Aligner, DomainPair
from daframe.arrays import Array


@register("aligner", "quantiles")
class Quantiles(Aligner):
    """Gives each column of the target the source's distribution, which undoes any rising change of its scale."""

    def __init__(self, knots: int = 20, weight: float = 3.0) -> None:
        self.knots = knots
        self.weight = weight

    def fit(self, pair: DomainPair) -> None:
        levels = np.linspace(0, 1, self.knots)
        self.wanted_ = np.quantile(pair.source.X, levels, axis=0, weights=pair.source.counts, method="inverted_cdf")
        self.found_ = np.quantile(pair.target, levels, axis=0)

    def transform(self, X: Array) -> Array:
        return np.column_stack([np.interp(*each) for each in zip(X.T, self.found_.T, self.wanted_.T, strict=True)])

    def evidence(self, pair: DomainPair) -> float:
        """How much of the distance between the domains the map removes."""
        return max(0.0, pair.apartness - replace(pair, target=self.transform(pair.target)).apartness)
