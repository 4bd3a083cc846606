"""How much of the target lies where the source has no rows."""

import numpy as np
from sklearn.metrics import euclidean_distances

from daframe.arrays import Matrix, distinct_rows, sample_rows

#: The share that counts as outside when both domains are the same.
EXPECTED_OUTSIDE = 0.05
MAX_ROWS = 1000


def outside_support(X: Matrix, X_target: Matrix, seed: int = 0) -> float:
    """The share of target rows farther from every source row than 95% of source rows are from their nearest other.

    Parameters
    ----------
    X, X_target
        The domains' rows as numbers.
    seed
        For the draw of at most 1,000 rows of each.

    Returns
    -------
    float
        NaN if the source has a single distinct row.
    """
    source = sample_rows(X, MAX_ROWS, seed)
    source = source[distinct_rows(source)[0]]
    if source.shape[0] < 2:
        return float("nan")
    within = euclidean_distances(source, squared=True)
    np.fill_diagonal(within, np.inf)
    reach = np.quantile(within.min(axis=1), 1 - EXPECTED_OUTSIDE, method="higher")
    nearest = euclidean_distances(sample_rows(X_target, MAX_ROWS, seed), source, squared=True).min(axis=1)
    # Categories give many equal distances, which rounding must not split.
    return float(np.mean(nearest > reach * (1 + 1e-6)))
