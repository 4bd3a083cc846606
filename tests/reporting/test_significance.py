import numpy as np
import pytest

from daframe.reporting.significance import friedman, holm, least_p, pairs_needed, resampled_t, signed_rank


def test_holm_on_a_worked_example():
    assert holm(np.array([0.01, 0.04, 0.03, 0.005])).tolist() == pytest.approx([0.03, 0.06, 0.06, 0.02])


@pytest.mark.parametrize("tests", [1, 2, 5, 20])
def test_the_least_p_is_that_of_a_clean_sweep(tests):
    def corrected(pairs):
        return holm(np.full(tests, signed_rank(np.arange(1.0, pairs + 1)).p)).min()

    needed = pairs_needed(tests)
    assert least_p(needed, tests) == pytest.approx(corrected(needed))
    assert corrected(needed) <= 0.05 < corrected(needed - 1)


def test_signed_ranks_can_point_against_the_mean():
    found = signed_rank(np.array([*range(1, 20), -1000.0]))
    assert found.higher and found.mean < 0 and found.p < 0.05


@pytest.mark.parametrize("share", [0.5, 0.8])
def test_the_test_across_resamples_has_its_nominal_rate_of_false_findings(share):
    """Two methods are equally good on the population; each dataset is a sample of it, which ten seeds resample."""
    rng, rows, seeds = np.random.default_rng(0), 200, 10
    corrected, plain = [], []
    for _ in range(600):
        by_row = rng.choice([-1, 0, 1], rows, p=[0.1, 0.8, 0.1])
        gains = rng.permuted(np.tile(by_row, (seeds, 1)), axis=1)[:, : round(share * rows)].mean(axis=1)
        corrected.append(resampled_t(gains, np.full(seeds, share)).p < 0.05)
        plain.append(resampled_t(gains, np.zeros(seeds)).p < 0.05)
    assert 0.025 < np.mean(corrected) < 0.075 and np.mean(plain) > 0.4


def test_a_draw_of_all_rows_says_nothing_of_the_spread():
    gains = np.array([0.02, 0.01, 0.03, 0.02])
    assert resampled_t(gains, np.array([1, 0.8, 0.8, 0.8])).p == pytest.approx(
        resampled_t(gains[1:], np.full(3, 0.8)).p
    )
    assert np.isnan(resampled_t(gains, np.ones(4)).p)


def test_the_critical_difference_holds_the_rate_of_false_findings():
    ranks = np.random.default_rng(0).random((4000, 30, 5)).argsort(axis=2).mean(axis=1)
    found = friedman(np.zeros((30, 5)))
    assert np.mean(np.ptp(ranks, axis=1) >= found.critical_difference) == pytest.approx(0.05, abs=0.015)
    assert found.p == 1
