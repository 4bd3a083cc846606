from dataclasses import replace

import numpy as np
import pytest
from scipy.special import logsumexp
from scipy.stats import norm

from daframe.datasets.gaussians import Gaussians
from daframe.datasets.moons import MoonDensity, Moons, arcs
from daframe.errors import DaframeError
from daframe.theory.densities import rotate

ANGLES = [0.5, 3, 10, 22.5, 45, 67, 90, 120, 150, 180]


def gaussians(angle, sigma=0.5):
    return Gaussians(angle, sigma).load(0).densities


def linear_loss(mean, deviation):
    """E [1 − m]₊ for a normal margin m."""
    z = (1 - mean) / deviation
    return deviation * (z * norm.cdf(z) + norm.pdf(z))


@pytest.mark.parametrize(("angle", "sigma"), [*((angle, 0.5) for angle in ANGLES), (90, 1), (180, 0.25), (-40, 0.1)])
def test_the_integrals_match_the_closed_forms(angle, sigma):
    a = 2 * np.sqrt(2) * np.sin(np.radians(abs(angle)) / 2) / sigma
    joint = gaussians(angle, sigma).shifts()[0]
    assert joint.l1 == pytest.approx(2 * norm.cdf(a / 2) - 1, rel=1e-4)
    assert joint.chi2 == pytest.approx(
        np.exp(a**2) * norm.cdf(1.5 * a) - 2 * norm.cdf(a / 2) + norm.cdf(-a / 2), rel=1e-4
    )


@pytest.mark.parametrize("angle", [0, *ANGLES])
@pytest.mark.parametrize("w", [(0, 0), (0.1, 0.1), (1.5, 0.5)])
def test_the_bounds_are_at_or_above_the_true_loss(angle, w):
    w = np.array(w, dtype=float)
    # The clipping lies where neither domain has mass, and makes the limit on |h| true.
    limit = 6 * np.linalg.norm(w)
    integrals = gaussians(angle).integrate(lambda X: (X @ w).clip(-limit, limit), limit)
    true = linear_loss(rotate(np.ones(2), angle) @ w, 0.5 * np.linalg.norm(w)) if w.any() else 1
    assert integrals.target_loss == pytest.approx(true, rel=2e-3)
    assert integrals.l1.value >= true and integrals.chi2.value >= true
    if angle == 0:
        assert integrals.l1.value < 1.02 * true


def test_the_indicator_can_blank_out_the_peak_of_the_chi2_integrand():
    # At 90°, class +1 moves from (1, 1) to (−1, 1). With h = 1 − x₁ − 1.5 it has a loss only where x₁ > −1.5, and class
    # −1, which moves to (1, −1), has one everywhere but past x₁ = 1.5.
    restricted = (
        gaussians(90).integrate(lambda X: np.where(np.abs(X[:, 0]) > 1.5, -2 * np.sign(X[:, 0]), 0), 2).restricted
    )
    x = np.linspace(0, 1.5, 100_001)
    source, target = norm.pdf(x, -1, 0.5), norm.pdf(x, 1, 0.5)
    assert restricted.l1 == pytest.approx(np.trapezoid(target - source, x), rel=2e-3)
    assert restricted.chi2 == pytest.approx(np.trapezoid((target - source) ** 2 / source, x), rel=0.05)


def test_at_a_half_turn_the_marginals_agree_and_only_the_joint_divergence_shows_the_shift():
    densities = gaussians(180)
    assert densities.marginals()["l1"] < 1e-9 and densities.shifts()[0].l1 > 0.99


def test_the_marginal_divergences_match_a_plain_lattice():
    points = np.stack(np.meshgrid(*[np.arange(-8, 8, 0.02) + 0.01] * 2), axis=-1).reshape(-1, 2)
    source, target = (
        sum(norm.pdf(points, y * mean, 0.5).prod(axis=1) for y in (-1, 1)) / 2 for mean in np.array([[1, 1], [-1, 1]])
    )
    excess, marginal = np.maximum(target - source, 0), gaussians(90).shifts()[1]
    assert marginal.l1 == pytest.approx(excess.sum() * 0.02**2, rel=1e-3)
    assert marginal.chi2 == pytest.approx((excess**2 / source).sum() * 0.02**2, rel=1e-3)


@pytest.mark.parametrize("noise", [0.05, 0.3, 2])
def test_the_moons_density_is_the_noise_averaged_along_the_arcs(noise):
    points = np.vstack([np.random.default_rng(0).uniform(-3, 3, (60, 2)), [[0, 0], [1, 0], [0, -1], [0, 1]]])
    t = (np.arange(40_000) + 0.5) * np.pi / 40_000
    for y in 0, 1:
        squares = ((points[:, None] - arcs(t, np.full(len(t), y))) ** 2).sum(axis=2)
        expected = logsumexp(-squares / (2 * noise**2), axis=1) - np.log(2 * len(t) * 2 * np.pi * noise**2)
        assert MoonDensity(noise)(points)[:, y] == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("dataset", [Moons(40, n=100_000), Gaussians(40, n=100_000)])
def test_the_densities_describe_the_rows_that_are_drawn(dataset):
    data = dataset.load(0)

    def decide(X):
        return np.tanh(X[:, 0] - 2 * X[:, 1])

    integrals = data.densities.integrate(decide, 1)
    for loss, X, y in (integrals.source_loss, data.X, data.y), (integrals.target_loss, data.X_target, data.y_target):
        assert loss == pytest.approx(np.mean(1 - np.where(y > 0, 1, -1) * decide(X)), abs=0.01)


def test_the_moons_integrals_agree_with_a_finer_grid():
    densities = Moons(50).load(0).densities
    for coarse, fine in zip(densities.shifts(), replace(densities, resolution=6).shifts(), strict=True):
        assert coarse == pytest.approx(fine, rel=1e-3)


def test_a_source_loss_that_underflows_does_not_make_the_chi2_bound_zero():
    integrals = gaussians(180, 0.05).integrate(lambda X: (5 * X[:, 0]).clip(-2, 2), 2)
    assert integrals.source_loss == 0 and integrals.chi2.value >= integrals.target_loss > 2.9


def test_noise_too_fine_to_integrate_is_refused():
    densities = gaussians(30, 1e-12)
    assert densities.marginals() is None
    with pytest.raises(DaframeError, match="too fine"):
        densities.shifts()
