import numpy as np
import pytest

from daframe import theory


def test_goodness_by_hand():
    margins = theory.signed_margins(np.array([[1, 0.2], [0.4, 0.6], [0.8, 0]]), [1, -1, -1], [1, -1])
    assert margins == pytest.approx([0.4, 0.1, -0.4])
    assert theory.goodness(margins, 0.2, "01") == pytest.approx(2 / 3)
    assert theory.goodness(margins, 0.2) == pytest.approx((0 + 0.5 + 3) / 3)
    assert theory.goodness(margins, 0.2, weights=[1, 1, 0]) == pytest.approx(0.25)
    assert theory.worst_margin(margins, 0.2) == pytest.approx(3) and theory.simple_worst_margin(0.2).value == 6


def test_the_area_under_the_01_curve_is_one_minus_the_mean_clipped_margin():
    margins = np.random.default_rng(0).uniform(-1, 1, 500)
    assert theory.goodness_curve(margins, "01").mean() == pytest.approx(1 - margins.clip(0, 1).mean(), abs=0.01)


@pytest.mark.parametrize("scale", [0, 0.01, 5])
def test_a_fitted_alpha_is_a_landmark_distribution_with_the_classifiers_own_loss(scale):
    rng = np.random.default_rng(0)
    K, y, coef = rng.uniform(-1, 1, (30, 8)), rng.choice([-1, 1], 30), scale * rng.normal(size=8)
    masses, labels, gamma = theory.landmark_distribution(coef)
    loss = theory.goodness(theory.signed_margins(K, y, labels, masses), gamma)
    assert loss == pytest.approx(np.maximum(1 - y * (K @ coef), 0).mean())


@pytest.fixture(scope="module")
def problem():
    """A finite population with a noisy similarity, of which a quarter is reasonable."""
    rng = np.random.default_rng(0)
    y = rng.choice([-1, 1], 200)
    K = np.outer(y, y) * np.where(rng.random((200, 200)) < 0.7, 1.0, -1.0)
    reasonable = np.arange(200) < 50
    K[:, ~reasonable] = rng.choice([-1, 1], (200, 150))
    return K, y, reasonable


def failures(problem, count, holds):
    """How often the separator of the theorem's proof, the mean over the reasonable landmarks drawn, falls short."""
    K, y, reasonable = problem
    draws = np.random.default_rng(1).multinomial(count, np.full(200, 1 / 200), 300) * reasonable
    return np.mean([not (drawn.any() and holds(theory.signed_margins(K, y, y, drawn))) for drawn in draws])


def test_the_01_landmark_count_keeps_its_guarantee(problem):
    K, y, reasonable = problem
    gamma, delta = 0.25, 0.05
    epsilon = theory.goodness(theory.signed_margins(K, y, y, reasonable), gamma, "01")
    count = theory.landmark_count_01(gamma, 0.25, delta)
    assert count == np.ceil(8 * (np.log(40) + 8 * np.log(40) / gamma**2))

    def holds(margins):
        return theory.goodness(margins, gamma / 2, "01") <= epsilon + delta

    assert failures(problem, count, holds) <= delta < failures(problem, 20, holds)


def test_the_hinge_landmark_count_keeps_its_guarantee(problem):
    K, y, reasonable = problem
    gamma, delta, excess = 0.4, 0.005, 0.1
    epsilon = theory.goodness(theory.signed_margins(K, y, y, reasonable), gamma)
    count = theory.landmark_count_hinge(gamma, 0.25, delta, excess)
    assert count == np.ceil(8 * np.log(400) * 10001)

    def holds(margins):
        return theory.goodness(margins, gamma) <= epsilon + excess

    assert failures(problem, count, holds) <= delta < failures(problem, 20, holds)
