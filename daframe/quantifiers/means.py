"""Class shares from the difference of the domains' means."""

from dataclasses import replace

import numpy as np
from scipy import linalg
from scipy.special import erfcx

from daframe.arrays import Array
from daframe.quantifiers.base import Quantifier
from daframe.registry import register
from daframe.samples import DomainPair
from daframe.settings import check_positive

PRIOR_ROWS = 2.0
#: A column of many values holds fillers, not measurements, where one value has this much more of a domain's rows.
FILLED, MANY_VALUES = 0.15, 10


@register("quantifier", "means")
class MeanMatching(Quantifier):
    """Explains the move of the mean row by a change of shares and, only if that isn't enough, a drift of the features.

    Parameters
    ----------
    prior_rows
        The prior on the shares is a Dirichlet law around the source's, worth this many rows a class.
    """

    def __init__(self, prior_rows: float = PRIOR_ROWS) -> None:
        self.prior_rows = prior_rows

    def check(self) -> None:
        check_positive(self, "prior_rows")

    def estimate(self, rows: DomainPair, probabilities: DomainPair) -> Array:
        # Where only the shares changed, a classifier's mean output gives them more precisely than the mean row.
        shares = match_means(probabilities, self.prior_rows, drifts=False)
        if rows.discrepancy(shares)[1]:
            return match_means(_measured(rows), self.prior_rows)
        return rows.source.shares + _beyond_noise(probabilities) * (shares - rows.source.shares)


def _measured(pair: DomainPair) -> DomainPair:
    """Without the columns that a placeholder or a filled gap has taken over in one domain, which is no drift."""
    kept = []
    for columns in zip(pair.source.X.T, pair.target.T, strict=True):
        own, other = (np.unique(column, return_counts=True)[1] / len(column) for column in columns)
        kept.append(max(len(own), len(other)) < MANY_VALUES or abs(own.max() - other.max()) < FILLED)
    if not any(kept):
        return pair
    return DomainPair(replace(pair.source, X=pair.source.X[:, kept]), pair.target[:, kept], pair.seed)


def _beyond_noise(probabilities: DomainPair) -> float:
    """James and Stein's factor for the move of the mean probabilities: 0 for one that sampling alone could make."""
    variances = np.diag(np.mean(probabilities.covariances, axis=0)) * probabilities.noise + 1e-18
    moved = probabilities.target.mean(axis=0) - probabilities.source_mean
    return max(0.0, 1 - 2 / (np.mean(moved**2 / variances) + 1e-18))


def match_means(pair: DomainPair, prior_rows: float = PRIOR_ROWS, drifts: bool = True) -> Array:
    """The posterior mean of the target's class shares.

    The difference of the domains' means is modelled as a change of shares times the class means, plus sampling noise,
    plus a drift of the features unless `drifts` is false. The drift's size is fitted by maximum likelihood, mostly from
    the directions that no change of shares can produce. So the more else has moved, the less of a move towards a class
    is put down to its share.
    """
    source, shares, width = pair.source, pair.source.shares, pair.target.shape[1]
    class_means = source.class_means(source.X)
    within = source.X - class_means[source.y]
    unit = np.sqrt(source.mean(within**2) + 0.05 * pair.target.var(axis=0) + 1e-12)
    within /= unit
    means = (class_means - pair.source_mean) / unit
    moved = (pair.target.mean(axis=0) - pair.source_mean) / unit

    shrinkage = max(0.1, width / (width + source.size))
    scatter = (1 - shrinkage) * (within.T * source.counts) @ within / source.size + shrinkage * np.eye(width)
    prior = (np.diag(shares) - np.outer(shares, shares)) / (prior_rows * len(shares) + 1)
    # The means of many classes span the main directions of the data, which is also where real drift lies.
    drift = scatter + (len(shares) - 2) ** 2 * (means.T * shares) @ means
    drift_sizes = np.append(0, np.geomspace(pair.noise / 10, 100, 40) if drifts else [])
    # In this basis the covariance of the move is diagonal for every size of drift.
    spectrum, basis = linalg.eigh(drift, pair.noise * scatter + means.T @ prior @ means)
    coordinates, variances = basis.T @ moved, 1 + drift_sizes[:, None] * np.maximum(spectrum, 0)
    best = np.argmin((np.log(variances) + coordinates**2 / variances).sum(axis=1))
    change = prior @ means @ basis @ (coordinates / variances[best])

    explained = ((prior @ means @ basis) ** 2 / variances[best]).sum(axis=1)
    return _positive(shares, change, np.sqrt(np.maximum(np.diag(prior) - explained, 1e-12)))


def _positive(shares: Array, change: Array, deviation: Array) -> Array:
    """A share can't be negative, so the mean of one that seems to vanish is that of a truncated normal law."""
    z = (shares + change) / deviation
    truncated = deviation * (z + np.sqrt(2 / np.pi) / erfcx(-z / np.sqrt(2)))
    estimate = np.maximum(shares + change, np.clip(truncated, 1e-3 * shares, shares))
    return estimate / estimate.sum()
