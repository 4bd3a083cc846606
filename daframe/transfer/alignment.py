"""Affine maps of the target onto the source, and tests of whether any is needed."""

from collections.abc import Callable

import numpy as np
from scipy.linalg import orthogonal_procrustes
from scipy.special import chdtri
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.preprocessing import normalize

from daframe.arrays import Array, sample_rows
from daframe.transfer.sample import Sample

Map = Callable[[Array], Array]
ROWS_TO_COMPARE = 500


def match_moments(rows: Array, weights: Array, target: Array, noise: float) -> tuple[Array, Array]:
    """The factors and offsets that give each column of the target the source's weighted mean and variance.

    Both corrections are shrunk in the manner of James and Stein, so that differences of the size of the sampling
    `noise` (1/n + 1/n′) are left alone. Columns that are mere axes share one factor.
    """
    mean, target_mean, target_variance = weights @ rows, target.mean(axis=0), target.var(axis=0)
    variance = weights @ (rows - mean) ** 2
    pooled = (variance + target_variance) / 2 + 1e-18
    # The variance of a column that mostly holds one value, such as an indicator, is no unit of measurement.
    slack = np.where(_mostly_constant(rows) | _mostly_constant(target), 0.1 * pooled, 1e-18)
    log_ratio = np.log((variance + slack) / (target_variance + slack)) / 2
    if rotated(rows, target):
        log_ratio = np.log((variance.sum(keepdims=True) + 1e-18) / (target_variance.sum() + 1e-18)) / 2
    shift = target_mean - mean
    factors = np.exp(log_ratio * _beyond(noise, log_ratio**2))
    centre = target_mean - shift * _beyond(noise, shift**2 / pooled)
    return factors, centre - target_mean * factors


def match_covariance(rows: Array, weights: Array, target: Array) -> Map:
    """The optimal transport map between Gaussians with the target's moments and the source's weighted ones."""
    width, centre = rows.shape[1], target.mean(axis=0)
    wanted, found = (np.atleast_2d(np.cov(X.T, aweights=w, ddof=0)) for X, w in ((rows, weights), (target, None)))
    ridge = (max(0.1, width / len(target)) * np.trace(wanted) / width + 1e-12) * np.eye(width)
    root = _root(found + ridge)
    inverse = np.linalg.inv(root)
    matrix = inverse @ _root(root @ (wanted + ridge) @ root) @ inverse
    return lambda X: (X - centre) @ matrix + weights @ rows


def match_axes(rows: Array, weights: Array, target: Array, seed: int) -> Map:
    """A rigid map: the least turn that lays the target's principal axes on the source's, refined by closest points."""
    mean, centre = weights @ rows, target.mean(axis=0)
    fixed, moving = sample_rows(rows, ROWS_TO_COMPARE, seed) - mean, sample_rows(target, ROWS_TO_COMPARE, seed) - centre
    ours, theirs = (np.linalg.eigh(X.T @ X)[1] for X in (fixed, moving))
    rotation = theirs * np.where((ours * theirs).sum(axis=0) < 0, -1, 1) @ ours.T
    for _ in range(10):
        nearest = (moving @ rotation @ fixed.T - (fixed**2).sum(axis=1) / 2).argmax(axis=1)
        rotation = orthogonal_procrustes(moving, fixed[nearest])[0]
    return lambda X: (X - centre) @ rotation + mean


def separation(source: Sample, rows: Array, target: Array) -> float:
    """The Mahalanobis distance between the domains' means, less what sampling alone gives."""
    pooled = np.atleast_2d(np.cov(rows.T, aweights=source.counts, ddof=0) + np.cov(target.T, ddof=0)) / 2
    unit = np.sqrt(np.diag(pooled)) + 1e-9
    moved = (target.mean(axis=0) - source.mean(rows)) / unit
    squared = moved @ np.linalg.solve(pooled / unit / unit[:, None] + 0.01 * np.eye(len(unit)), moved)
    return float(np.sqrt(max(0, squared - len(unit) * (1 / source.size + 1 / len(target)))))


def remoteness(rows: Array, target: Array, seed: int) -> float:
    """How many times further a target row is from its nearest source rows than a source row is from its own."""
    rows, target = (sample_rows(X, ROWS_TO_COMPARE, seed) for X in (rows, target))
    k = min(4, len(rows) - 1)
    across = np.sort(euclidean_distances(target, rows), axis=1)[:, :k]
    within = np.sort(euclidean_distances(rows), axis=1)[:, 1 : k + 1]
    return float(across.mean() / (within.mean() + 1e-12))


def discrepancy(source: Sample, features: Array, target: Array, shares: Array) -> tuple[float, bool]:
    """The squared distance between mean features, were the source to have these class shares, and if it is significant.

    On kernel features this is the maximum mean discrepancy. Its null law is taken as a scaled χ² (Satterthwaite).
    """
    weights = source.weights_for(shares)
    mean = weights @ features
    rooted = (features - mean) * np.sqrt(weights)[:, None]
    covariance = rooted.T @ rooted
    total, distance = np.trace(covariance) + 1e-12, float(np.sum((target.mean(axis=0) - mean) ** 2))
    freedom = total**2 / (np.sum(covariance**2) + 1e-24)
    expected = total * (np.sum(weights**2 / source.counts) + 1 / len(target))
    return distance, bool(distance > expected * chdtri(freedom, 0.01) / freedom)


def rotated(rows: Array, target: Array) -> bool:
    """Whether the columns' correlations have opposite signs in the two domains, which no change of units explains.

    Principal components of both domains together are like that.
    """
    pairs = np.triu_indices(rows.shape[1], k=1)
    ours, theirs = ((unit.T @ unit)[pairs] for unit in (normalize(X - X.mean(axis=0), axis=0) for X in (rows, target)))
    chance = 2 * np.sqrt(len(ours) / len(rows) / len(target))
    return bool(ours @ theirs < -0.2 * np.linalg.norm(ours) * np.linalg.norm(theirs) - chance)


def _mostly_constant(rows: Array) -> Array:
    return np.mean(rows == np.quantile(rows, 0.5, axis=0, method="lower"), axis=0) >= 0.5


def _beyond(noise: float, squares: Array) -> float:
    return max(0.0, 1 - 2 * noise / (squares.mean() + 1e-18))


def _root(matrix: Array) -> Array:
    spectrum, basis = np.linalg.eigh(matrix)
    return (basis * np.sqrt(np.maximum(spectrum, 0))) @ basis.T
