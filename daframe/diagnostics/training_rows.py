"""Whether labelled rows look like the ones that a model was trained on."""

import warnings

import numpy as np
from scipy.stats import binom
from sklearn.ensemble import RandomForestClassifier

from daframe.arrays import Array, Matrix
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


def training_rows_finding(
    y: Array, predicted: Array, probabilities: Array, target_probabilities: Array, X: Matrix | None, seed: int = 0
) -> Finding | None:
    """A warning if the model does too well on the labelled rows for them to be new to it.

    On its training rows, a flexible model errs far less than its own probabilities expect. That alone is no proof, as
    some models are always too modest. So it must also be surer of these rows than of the target's or, with features
    `X`, beat what a forest could reach on held-out rows. A model that overfits only a little goes unnoticed.
    """
    n_rows, errors, confidence = len(y), int(np.sum(y != predicted)), probabilities.max(axis=1)

    def far_fewer_than(rate: float) -> bool:
        return bool(errors <= FAR_FEWER * rate * n_rows and binom.cdf(errors, n_rows, rate) < SIGNIFICANCE)

    if errors and not far_fewer_than(1 - confidence.mean()):
        return None
    modest_error = reweigh(np.sort(probabilities, axis=1)[:, -2:] ** MODESTY)[:, 0].mean()
    memorised = far_fewer_than(modest_error) and _surer(confidence, target_probabilities.max(axis=1))
    if X is None:
        suspect = memorised or (errors == 0 and n_rows >= MANY_ROWS)
    else:
        forest_error, reachable_error = _forest_errors(X, y, seed)
        suspect = far_fewer_than(forest_error if memorised or errors == 0 else reachable_error)
    if not suspect:
        return None
    text = (
        f"The labelled rows look like the model's training rows: it is right on {1 - errors / n_rows:.1%} of them, "
        "more than is plausible for new rows. If they are, every estimate here is too good: assess it with labelled "
        "rows that it has not seen."
    )
    return Finding("training_rows", 1.0, text)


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
