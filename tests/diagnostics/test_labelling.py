import numpy as np
import pytest
from scipy.stats import binomtest, hypergeom

from daframe import DaframeError
from daframe.diagnostics.labelling import audit, audit_order, rows_to_fit


@pytest.mark.parametrize(("right", "wrong"), [(0, 5), (5, 0), (21, 9)])
def test_the_interval_is_clopper_and_pearsons(right, wrong):
    assert audit(right, wrong)[1:] == pytest.approx(binomtest(right, right + wrong).proportion_ci(0.95, "exact"))


@pytest.mark.parametrize("skips_errors", [False, True])
def test_the_interval_covers_every_accuracy_of_a_finite_target(skips_errors):
    n_rows, k = 200, 30
    skipped = [min(k - right, 10) if skips_errors else 0 for right in range(k + 1)]
    _, low, high = np.array([audit(right, k - right - skipped[right], skipped[right]) for right in range(k + 1)]).T
    for correct in range(n_rows + 1):
        covered = (low <= correct / n_rows) & (correct / n_rows <= high)
        assert hypergeom.pmf(np.arange(k + 1), n_rows, correct, k)[covered].sum() >= 0.95


def test_the_audit_order_never_changes():
    """Files of labels that users keep depend on it."""
    assert audit_order(10).tolist() == [5, 6, 9, 1, 7, 8, 0, 3, 4, 2]


def test_rows_to_fit_cover_each_doubtful_cluster_once():
    cluster = np.repeat(np.arange(6), 30)
    X = 10 * np.eye(6)[cluster] + np.random.default_rng(0).normal(0, 0.1, (180, 6))
    chosen = rows_to_fit(X, np.where(cluster < 3, 1.0, 0.5), 3)
    assert sorted(cluster[chosen]) == [3, 4, 5]
    assert len(set(rows_to_fit(np.zeros((9, 2)), np.ones(9), 5))) == 5


@pytest.mark.parametrize("counts", [(0, 0), (-1, 4), (3, 1, -1), (0.9, 0.1)])
def test_an_audit_needs_counts_of_rows(counts):
    with pytest.raises(DaframeError, match=r"whole number|at least one"):
        audit(*counts)
