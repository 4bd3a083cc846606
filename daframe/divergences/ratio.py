"""The ratio of the target's density to the source's, from samples."""

from collections.abc import Iterator

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.preprocessing import StandardScaler
from sklearn.utils.extmath import safe_sparse_dot

from daframe.arrays import Array, Matrix, dense, sample_rows
from daframe.divergences.base import balanced_weights, pool
from daframe.divergences.features import MULTIPLES, relative_distances

LANDMARKS = 100
#: Ridge penalties, as multiples of the mean eigenvalue.
PENALTIES = np.logspace(-4, 2, 7)
#: Up to this many columns, the linear model sees them all; past it, their products with the landmarks.
MAX_COLUMNS = 200
#: The likelihood-ratio statistic that noise seldom reaches, although the penalties are chosen on the same rows.
MIN_EVIDENCE = 10.0


def log_density_ratio(X: Matrix, X_target: Matrix, seed: int = 0) -> tuple[Array, Array]:
    """log dT/dS at each source row and at each target row, cross-fitted.

    Ridge regressions on linear and Gaussian features score each row's domain with that row left out. A logistic model
    with one weight a regression, none negative, turns the scores into log-odds. Where that model is no better than
    chance, the ratio is 1. Time and memory are linear in the number of rows.

    Parameters
    ----------
    X, X_target
        Dense or sparse rows, at least four of each domain.
    seed
        For the draw of landmarks.

    Returns
    -------
    at_source, at_target : array
        One value for each row of `X`, and of `X_target`.
    """
    rows, in_target = pool(X, X_target, "A density ratio")
    signs, weights = np.where(in_target, 1.0, -1.0), balanced_weights(in_target)
    spaces = _spaces(rows, sample_rows(rows, LANDMARKS, seed))
    scores = np.column_stack([_left_out_scores(features, signs, weights) for features in spaces])
    log_ratio = _log_odds(scores, signs, weights)
    return log_ratio[~in_target], log_ratio[in_target]


def _spaces(rows: Matrix, landmarks: Matrix) -> Iterator[Array]:
    linear = dense(rows if rows.shape[1] <= MAX_COLUMNS else safe_sparse_dot(rows, landmarks.T))
    yield StandardScaler().fit_transform(linear)
    distances = relative_distances(rows, landmarks)
    for multiple in MULTIPLES:
        yield np.exp(distances / -(multiple**2))


def _left_out_scores(features: Array, signs: Array, weights: Array) -> Array:
    """Each row's prediction by the ridge regression on all others, at the penalty that predicts best."""
    roots = np.sqrt(weights)
    scaled = (features - weights @ features / len(weights)) * roots[:, None]
    values, vectors = np.linalg.eigh(scaled.T @ scaled)
    if values.mean() < 1e-12:
        return np.zeros(len(signs))
    rotated = scaled @ vectors
    inverses = 1 / (values[:, None] + values.mean() * PENALTIES)
    fitted = rotated @ (inverses * ((signs * roots) @ rotated)[:, None]) / roots[:, None]
    # The intercept is 0 on all rows, but must be refitted without each: else the others' sum reveals a row's domain.
    leverages = rotated**2 @ inverses + weights[:, None] / len(weights)
    left_out = (fitted - leverages * signs[:, None]) / (1 - leverages)
    return left_out[:, np.argmin(weights @ (left_out - signs[:, None]) ** 2)]


def _log_odds(scores: Array, signs: Array, weights: Array) -> Array:
    design = np.column_stack([scores, np.ones(len(scores))])
    signed = design * signs[:, None]

    def loss(coef: Array) -> tuple[float, Array]:
        # The prior keeps the odds finite where the domains don't overlap.
        margins = signed @ coef
        return weights @ np.logaddexp(0, -margins) + coef @ coef / 8, coef / 4 - (weights * expit(-margins)) @ signed

    limits = [(0, None)] * scores.shape[1] + [(None, None)]
    best = minimize(loss, np.zeros(len(limits)), jac=True, method="L-BFGS-B", bounds=limits)
    evidence = 2 * (weights.sum() * np.log(2) - best.fun) / np.mean(weights**2)
    return design @ best.x if evidence > MIN_EVIDENCE else np.zeros(len(signs))
