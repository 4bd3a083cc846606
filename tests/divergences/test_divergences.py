import numpy as np
import pytest
from scipy import sparse
from scipy.stats import norm

from daframe.divergences import log_density_ratio
from daframe.errors import DaframeError
from daframe.registry import make
from daframe.theory import shift_from_ratio

NAMES = ["h", "proxy_a", "mmd", "wasserstein"]


def samples(n, m, d=2, apart=0.0, seed=0):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(n, d)), rng.normal(size=(m, d)) + apart * np.eye(d)[0]


def estimate(X, X_target):
    return shift_from_ratio(log_density_ratio(X, X_target)[1])


@pytest.mark.parametrize("sizes", [(300, 300), (1000, 60), (60, 1000)])
@pytest.mark.parametrize("d", [2, 100])
@pytest.mark.parametrize("name", NAMES)
def test_two_samples_of_one_distribution_give_about_zero(name, d, sizes):
    limit = {"mmd": 0.01, "wasserstein": 0.25 * np.sqrt(d)}.get(name, 0.15)
    assert np.mean([make("divergence", name)(*samples(*sizes, d, seed=seed)) for seed in range(4)]) < limit


@pytest.mark.parametrize("sizes", [(200, 200), (1000, 30), (30, 1000)])
@pytest.mark.parametrize("name", ["h", "proxy_a"])
def test_separated_samples_give_about_two(name, sizes):
    assert make("divergence", name)(*samples(*sizes, apart=12)) > 1.9


def test_the_values_match_the_closed_forms_for_shifted_gaussians():
    X, X_target = samples(1000, 1000, apart=2)
    for name in "h", "proxy_a":
        assert make("divergence", name)(X, X_target) == pytest.approx(2 * (2 * norm.cdf(1) - 1), abs=0.12)
    assert make("divergence", "wasserstein")(X, X_target) == pytest.approx(2, abs=0.12)
    pooled = np.vstack([X, X_target])
    width2 = np.median(
        ((pooled[:1000] - pooled[::-1][:1000]) ** 2).sum(1).tolist()
        + ((pooled[::2] - pooled[1::2]) ** 2).sum(1).tolist()
    )
    expected = 2 * width2 / (width2 + 4) * (1 - np.exp(-4 / (width2 + 4)))
    assert make("divergence", "mmd")(X, X_target) == pytest.approx(expected, rel=0.12)


def test_d_h_sees_a_shift_that_no_line_does():
    X, X_target = samples(400, 400)
    assert make("divergence", "h")(X, 4 * X_target) > 1.2 > 0.6 > make("divergence", "proxy_a")(X, 4 * X_target)


@pytest.mark.parametrize("name", NAMES)
def test_sparse_constant_and_identical_rows(name):
    divergence, (X, X_target) = make("divergence", name), samples(80, 80, apart=3)
    assert divergence(sparse.csr_matrix(X), sparse.csr_matrix(X_target)) == pytest.approx(
        divergence(X, X_target), abs=0.1
    )
    assert divergence(np.ones((20, 3)), np.ones((9, 3))) == pytest.approx(0, abs=1e-9)
    assert divergence(X, X) < 0.05


def test_bad_input_is_named():
    with pytest.raises(DaframeError, match="at least 4 rows"):
        make("divergence", "h")(*samples(50, 3))
    with pytest.raises(DaframeError, match="columns"):
        log_density_ratio(np.ones((9, 2)), np.ones((9, 3)))
    with pytest.raises(DaframeError, match="max_rows"):
        make("divergence", {"name": "mmd", "max_rows": 1})(*samples(9, 9))


@pytest.mark.parametrize("a", [0.5, 1])
def test_the_estimates_converge_to_the_closed_forms(a):
    true = np.array(
        [2 * norm.cdf(a / 2) - 1, np.exp(a**2) * norm.cdf(1.5 * a) - 2 * norm.cdf(a / 2) + norm.cdf(-a / 2)]
    )

    def error(n, repeats):
        shifts = [estimate(*samples(n, n, apart=a, seed=seed)) for seed in range(repeats)]
        return np.abs(np.array([[shift.l1, shift.chi2] for shift in shifts]) / true - 1).mean(axis=0)

    few, many = error(200, 10), error(20_000, 2)
    assert (many < few / 3).all() and (many < [0.03, 0.08]).all()


@pytest.mark.parametrize("shape", [(300, 300, 2), (60, 60, 10), (1000, 1000, 100), (1000, 40, 100), (200, 200, 500)])
def test_the_estimates_are_about_zero_for_one_distribution(shape):
    shifts = [estimate(*samples(*shape, seed=seed)) for seed in range(6)]
    assert np.mean([shift.l1 for shift in shifts]) < 0.03 and np.mean([shift.chi2 for shift in shifts]) < 0.03


@pytest.mark.parametrize("sizes", [(4000, 1000), (1000, 4000)])
def test_the_ratio_is_that_of_the_densities_at_any_sizes(sizes):
    parts = samples(*sizes, apart=1)
    for X, log_ratio in zip(parts, log_density_ratio(*parts), strict=True):
        assert np.abs(log_ratio - (X[:, 0] - 0.5)).mean() < 0.2


def test_the_ratio_on_wide_sparse_and_on_constant_rows():
    X, X_target = (sparse.random(150, 3000, 0.01, "csr", random_state=seed) for seed in (0, 1))
    marked = sparse.hstack([np.full((150, 1), 3.0), X_target[:, 1:]], format="csr")
    assert estimate(X, X_target).l1 < 0.1 and estimate(X, marked).l1 > 0.9
    assert estimate(np.ones((20, 2)), np.ones((20, 2))).l1 == 0
