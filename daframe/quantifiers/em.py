"""Maximum likelihood under label shift."""

import numpy as np

from daframe.arrays import Array
from daframe.probabilities import reweigh
from daframe.quantifiers.base import Quantifier
from daframe.registry import register
from daframe.samples import DomainPair
from daframe.settings import check_counts


@register("quantifier", "em")
class ExpectationMaximisation(Quantifier):
    """Saerens, Latinne and Decaestecker's iteration. It takes any shift for a change of shares.

    Parameters
    ----------
    steps
        How many times it is repeated.
    """

    def __init__(self, steps: int = 200) -> None:
        self.steps = steps

    def check(self) -> None:
        check_counts(self, "steps")

    def estimate(self, rows: DomainPair, probabilities: DomainPair) -> Array:
        shares = rows.source.shares
        for _ in range(self.steps):
            shares = reweigh(probabilities.target, shares / rows.source.shares).mean(axis=0)
        return reweigh(np.maximum(shares, 1e-6))
