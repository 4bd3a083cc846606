"""Which target rows to label, and what their labels prove."""

from typing import NamedTuple

import numpy as np
from scipy.stats import beta
from sklearn.metrics import euclidean_distances

from daframe.arrays import Array, Matrix, sample_indices
from daframe.errors import DaframeError
from daframe.settings import require_count

MAX_POOL = 1000
#: The weight of a row whose class is certain, as the model may be wrong about that too.
LEAST_DOUBT = 0.05


class Audit(NamedTuple):
    value: float
    low: float
    high: float


def audit(right: int, wrong: int, skipped: int = 0, confidence: float = 0.95) -> Audit:
    """Accuracy on a uniformly random sample, with its exact (Clopper–Pearson) interval.

    Rows of the sample that were left unlabelled may be the hard ones, so they count as wrong for the lower end and as
    right for the upper.

    Parameters
    ----------
    right, wrong
        How many of the labelled rows were predicted correctly, and how many weren't.
    skipped
        How many were left unlabelled.
    confidence
        The interval's.

    Returns
    -------
    value, low, high : float
    """
    for name, count in ("right", right), ("wrong", wrong), ("skipped", skipped):
        require_count(name, count, least=0)
    if not right + wrong:
        raise DaframeError("An audit needs at least one labelled row.")
    tail = (1 - confidence) / 2
    low = beta.ppf(tail, right, wrong + skipped + 1) if right else 0.0
    high = beta.ppf(1 - tail, right + skipped + 1, wrong) if wrong else 1.0
    return Audit(right / (right + wrong), float(low), float(high))


def audit_order(n_rows: int) -> Array:
    """The rows in a random order, of which any start is a uniform sample.

    It depends on nothing but their number, so labels collected for one run can audit any other on the same target.

    Parameters
    ----------
    n_rows
        The size of the target.

    Returns
    -------
    array of shape (n_rows,)
        Row indices.
    """
    # RandomState's stream, unlike Generator's, is promised to stay the same in later NumPy releases.
    return np.random.RandomState(20120401).permutation(n_rows)


def rows_to_fit(X: Matrix, confidence: Array, count: int, seed: int = 0) -> Array:
    """Choose the rows whose labels should help a fit most: each stands for many doubtful rows that no other does.

    This is greedy facility location, with each row weighted by one minus the probability of its predicted class.

    Parameters
    ----------
    X, confidence
        Target rows as numbers, and the probability of each one's predicted class.
    count
        How many to choose.
    seed
        For the draw of candidates from a large target.

    Returns
    -------
    array
        Row indices, the most useful first.
    """
    pool = sample_indices(X.shape[0], max(MAX_POOL, count), seed)
    if count >= len(pool):
        return pool
    distances = euclidean_distances(X[pool]).astype(np.float32)
    doubt = (1 + LEAST_DOUBT - confidence[pool]).astype(np.float32)
    nearest = np.full(len(pool), distances.max())
    chosen: list[int] = []
    for _ in range(count):
        remaining = np.minimum(distances, nearest) @ doubt
        remaining[chosen] = np.inf
        chosen.append(int(remaining.argmin()))
        nearest = np.minimum(nearest, distances[chosen[-1]])
    return pool[chosen]
