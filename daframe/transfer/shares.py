"""Label shift: the target's class shares, and probabilities that respect them."""

import numpy as np
from scipy import linalg
from scipy.special import erfcx

from daframe.arrays import Array
from daframe.transfer.alignment import rotated
from daframe.transfer.sample import Sample

#: The prior on the target's shares is a Dirichlet law around the source's, worth this many rows a class.
PRIOR_ROWS = 2


def estimate_shares(source: Sample, rows: Array, target: Array, drifts: bool = True) -> Array:
    """The posterior mean of the target's class shares, from the difference of the domains' means.

    That difference is modelled as a change of shares times the class means, plus sampling noise, plus a drift of the
    features. The drift's size is fitted by maximum likelihood, mostly from the directions that no change of shares can
    produce. So the more else has moved, the less of a move towards a class is put down to its share. A column that
    moved far more than the rest, as a placeholder value makes it, gets a variance of its own, unless the columns
    are mere axes.

    Parameters
    ----------
    rows, target
        Features of the source's rows and of the target's.
    drifts
        False where only the shares are known to differ.
    """
    shares, width = source.shares, rows.shape[1]
    means = source.class_means(rows)
    within = rows - means[source.y]
    unit = np.sqrt(source.mean(within**2) + 0.05 * target.var(axis=0) + 1e-12)
    within, means, moved = within / unit, (means - shares @ means) / unit, (target.mean(axis=0) - shares @ means) / unit
    shrinkage = max(0.1, width / (width + source.size))
    scatter = (1 - shrinkage) * (within.T * source.counts) @ within / source.size + shrinkage * np.eye(width)
    noise = 1 / source.size + 1 / len(target)
    prior = (np.diag(shares) - np.outer(shares, shares)) / (PRIOR_ROWS * len(shares) + 1)
    # The means of many classes span the main directions of the data, which is also where real drift lies.
    drift = scatter + (len(shares) - 2) ** 2 * (means.T * shares) @ means
    sizes = np.append(0, np.geomspace(noise / 10, 100, 40) if drifts else [])
    own = np.zeros(width)
    for _ in range(3 if drifts and not rotated(rows, target) else 1):
        spectrum, basis = linalg.eigh(drift, noise * scatter + means.T @ prior @ means + np.diag(own))
        turned, variances = basis.T @ moved, 1 + sizes[:, None] * np.maximum(spectrum, 0)
        best = np.argmin((np.log(variances) + turned**2 / variances).sum(axis=1))
        change = prior @ means @ basis @ (turned / variances[best])
        own = np.maximum((moved - change @ means) ** 2 - 4 * (sizes[best] + noise) * np.diag(drift), 0)
    explained = ((prior @ means @ basis) ** 2 / variances[best]).sum(axis=1)
    deviation = np.sqrt(np.maximum(np.diag(prior) - explained, 1e-12))
    # A share can't be negative, so the mean of one that seems to vanish is that of a truncated normal law.
    z = (shares + change) / deviation
    positive = deviation * (z + np.sqrt(2 / np.pi) / erfcx(-z / np.sqrt(2)))
    estimate = np.maximum(shares + change, np.clip(positive, 1e-3 * shares, shares))
    return estimate / estimate.sum()


def tilt(probabilities: Array, factors: Array | float = 1.0) -> Array:
    """Bayes' rule for classes that are `factors` times as common. No class becomes impossible."""
    tilted = probabilities * factors + 1e-12
    return tilted / tilted.sum(axis=-1, keepdims=True)


def pull(probabilities: Array, shares: Array, firmness: float, steps: int = 15, n_rows: int | None = None) -> Array:
    """Tilt probabilities so that the mean of the first `n_rows` nears these shares, by unbalanced Sinkhorn steps.

    A firmness of 1 reaches the shares, and 0 changes nothing.
    """
    counted, factors = tilt(probabilities[:n_rows]), np.ones(len(shares))
    for _ in range(steps):
        factors = (shares / (counted.T @ (1 / (counted @ factors)) / len(counted))) ** firmness
        factors /= factors.max()
    pulled = tilt(probabilities) * factors
    return pulled / pulled.sum(axis=1, keepdims=True)
