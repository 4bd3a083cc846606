"""Whether labelled rows look like the ones that a model was trained on."""

import warnings

import numpy as np
from scipy.stats import binom, chi2
from sklearn.ensemble import RandomForestClassifier

from daframe.arrays import Array, Matrix, chunks, dense, sample_rows
from daframe.diagnostics.findings import Finding
from daframe.probabilities import reweigh

MAX_ROWS = 2000
TREES = 40
SIGNIFICANCE = 0.001
STANDARD_ERRORS = 2
#: A model does far better than an error rate if it makes at most this share of those errors.
FAR_FEWER = 0.6
#: A forest is too modest on any rows: it errs about as if the odds of its two likeliest classes had this power.
MODESTY = 2
#: Without features to tell how hard the task is, no error on this many rows is suspect in itself.
MANY_ROWS = 200
#: How many more times the model may have doubled its training rows, each time gaining what the last ones did.
DOUBLINGS = 3
#: The residuals are compared with this many columns at most, and with each one's indicators of these quantiles.
MAX_COLUMNS, QUANTILES = 40, (0.2, 0.4, 0.6, 0.8)
#: `assess` may itself have calibrated the probabilities on these rows, which uses up this many degrees of freedom.
CALIBRATION = 2


def training_rows_finding(
    y: Array, predicted: Array, probabilities: Array, target_probabilities: Array, X: Matrix | None, seed: int = 0
) -> Finding | None:
    """A warning if the model does too well on the labelled rows for them to be new to it."""
    memorised = _too_few_errors(y, predicted, probabilities, target_probabilities, X, seed)
    if not (memorised or (X is not None and _too_balanced(y, probabilities, X))):
        return None
    text = (
        "The labelled rows look like the model's training rows: it fits them more closely than is plausible for new "
        f"rows, and is right on {np.mean(y == predicted):.1%}. If they are, every estimate here is too good: assess it "
        "with labelled rows that it has not seen."
    )
    return Finding("training_rows", 1.0, text)


def _too_balanced(y: Array, probabilities: Array, X: Matrix) -> bool:
    """The lower tail of a score test, which finds models that overfit only a little.

    Fitting leaves no correlation between the residuals and the columns, or for trees their ranges. On new rows chance
    alone leaves some, with a χ² law, and a poor fit leaves more.
    """
    commonest = np.bincount(y).argmax()
    residuals = (y == commonest) - probabilities[:, commonest]
    columns = dense(X[:, :MAX_COLUMNS])
    cuts = np.quantile(sample_rows(columns, MAX_ROWS, 0), QUANTILES, axis=0)
    for functions in columns, np.hstack([columns > cut for cut in cuts]):
        total, products = 0.0, 0.0
        for rows in chunks(*functions.shape):
            scores = np.column_stack([np.ones(len(y[rows])), functions[rows]]) * residuals[rows, None]
            total, products = total + scores.sum(axis=0), products + scores.T @ scores
        solution, _, rank, _ = np.linalg.lstsq(products, total, rcond=1e-10)
        if rank > CALIBRATION and chi2.cdf(total @ solution, rank - CALIBRATION) < SIGNIFICANCE:
            return True
    return False


def _too_few_errors(
    y: Array, predicted: Array, probabilities: Array, target_probabilities: Array, X: Matrix | None, seed: int
) -> bool:
    """On its training rows, a flexible model errs far less than its own probabilities expect.

    That alone is no proof, as some models are always too modest. So it must also be surer of these rows than of the
    target's or, with features `X`, beat what a forest could reach on held-out rows.
    """
    n_rows, errors, confidence = len(y), int(np.sum(y != predicted)), probabilities.max(axis=1)

    def far_fewer_than(rate: float) -> bool:
        return bool(errors <= FAR_FEWER * rate * n_rows and binom.cdf(errors, n_rows, rate) < SIGNIFICANCE)

    if errors and not far_fewer_than(1 - confidence.mean()):
        return False
    modest_error = reweigh(np.sort(probabilities, axis=1)[:, -2:] ** MODESTY)[:, 0].mean()
    memorised = far_fewer_than(modest_error) and _surer(confidence, target_probabilities.max(axis=1))
    if X is None:
        return memorised or (errors == 0 and n_rows >= MANY_ROWS)
    forest_error, reachable_error = _forest_errors(X, y, seed)
    return far_fewer_than(forest_error if memorised or errors == 0 else reachable_error)


def _surer(confidence: Array, other: Array) -> bool:
    """Whether the first rows' mean confidence is higher, by more than sampling noise."""
    noise = np.sqrt(confidence.var() / len(confidence) + other.var() / len(other))
    return bool(confidence.mean() - other.mean() > STANDARD_ERRORS * noise)


def _forest_errors(X: Matrix, y: Array, seed: int) -> tuple[float, float]:
    """A forest's out-of-bag error, and a low guess of what more rows would bring it to."""
    rows = np.random.default_rng(seed).permutation(len(y))[:MAX_ROWS]
    errors = []
    for part in rows, rows[: (len(rows) + 3) // 4]:
        forest = RandomForestClassifier(TREES, oob_score=True, random_state=seed)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Some inputs do not have OOB scores")
            errors.append(1 - forest.fit(X[part], y[part]).oob_score_)
    with_all, with_quarter = errors
    gain_of_doubling = max(0, with_quarter - with_all) / 2
    return with_all, max(0, with_all - DOUBLINGS * gain_of_doubling)
