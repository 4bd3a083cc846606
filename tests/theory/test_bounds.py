import numpy as np
import pytest

from daframe import theory
from daframe.errors import DaframeError


def masses(rng, n):
    """Often lopsided, and often with holes."""
    values = rng.dirichlet(np.full(n, rng.choice([0.3, 1, 10]))) * (rng.random(n) > rng.choice([0, 0.4]))
    return values / values.sum() if values.any() else np.full(n, 1 / n)


def lemma(form, margins, gamma, source, target):
    losses = theory.hinge(margins, gamma)
    shift = theory.finite_shift(source, target, margins < gamma)
    if form == "l1":
        return theory.lemma1_l1(source @ losses, shift, losses[source + target > 0].max())
    return theory.lemma1_chi2(source @ losses, shift, losses[source > 0].max())


@pytest.mark.parametrize("form", ["l1", "chi2"])
def test_lemma1_and_theorem2_hold_on_thousands_of_finite_distributions(form):
    rng, informative = np.random.default_rng(0), 0
    for _ in range(3000):
        n, m, gamma = rng.integers(1, 6), rng.integers(1, 6), rng.uniform(0.02, 1)
        # Each x occurs with both labels, so the labelling is noisy and differs between the domains.
        K = np.tile(rng.uniform(-2, 2, (n, m)).clip(-1, 1), (2, 1))
        y, landmark_y = np.repeat([-1, 1], n), rng.choice([-1, 1], m)
        source, target, first, second = masses(rng, 2 * n), masses(rng, 2 * n), masses(rng, m), masses(rng, m)

        shared = lemma(form, theory.signed_margins(K, y, landmark_y, first), gamma, source, target)
        true = [target @ np.maximum(1 - y * (K @ (landmark_y * R)) / gamma, 0) for R in (first, second)]
        assert true[0] <= shared.value + 1e-9
        assert true[1] <= theory.theorem2(shared, first, second, gamma).value + 1e-9
        informative += shared.value < 1.1 * true[0]
    assert informative > 200


def test_the_l1_form_is_tight_where_mass_moves_from_no_loss_to_the_worst():
    bound = lemma("l1", np.array([1.0, -0.5]), 0.5, np.array([0.9, 0.1]), np.array([0.6, 0.4]))
    assert bound.terms == pytest.approx({"source": 0.2, "shift": 0.6})
    assert bound.value == pytest.approx(0.4 * 2) and not bound.vacuous and bound.assumptions


def test_the_chi2_form_is_tight_there_too():
    bound = lemma("chi2", np.array([1.0, -0.5]), 0.5, np.array([0.9, 0.1]), np.array([0.6, 0.4]))
    assert bound.inputs["divergence"] == pytest.approx(0.1 * 3**2)
    assert bound.value == pytest.approx(0.4 * 2)


@pytest.mark.parametrize("form", ["l1", "chi2"])
def test_theorem2_is_tight_where_landmark_mass_changes_side(form):
    K, one, first, second = np.ones((1, 2)), np.ones(1), [0.7, 0.3], [0.4, 0.6]
    shared = lemma(form, theory.signed_margins(K, one, [1, -1], first), 0.5, one, one)
    true = theory.goodness(theory.signed_margins(K, one, [1, -1], second), 0.5)
    assert theory.theorem2(shared, first, second, 0.5).value == pytest.approx(true) == pytest.approx(1.4)


def test_the_printed_theorem2_fails_with_the_targets_landmarks_in_the_indicator_or_worst_margin():
    # Under R₂ the second point has no loss, so ε′ computed for R₂ doesn't bound the step that it stands for.
    K, y = np.array([[1.0, 1.0], [-1.0, 1.0]]), np.ones(2)
    source, target = np.array([1.0, 0.0]), np.array([0.0, 1.0])
    first, second = (theory.signed_margins(K, y, [1, 1], R) for R in ([0.5, 0.5], [0, 1]))
    assert lemma("l1", second, 1, source, target).value < target @ theory.hinge(first)
    assert lemma("l1", first, 1, source, target).value == pytest.approx(target @ theory.hinge(first))


def test_chi2_is_infinite_for_mass_outside_the_source_even_without_source_loss():
    assert lemma("chi2", np.array([1.0, -1.0]), 1, np.array([1.0, 0.0]), np.array([0.5, 0.5])).value == np.inf


def test_a_divergence_that_overflows_still_gives_a_bound():
    assert np.log(theory.lemma1_chi2(0.25, theory.Shift(1, 1000), 4).value) == pytest.approx(500)


def test_finite_divergences_follow_their_definitions():
    source, target = np.random.default_rng(1).dirichlet(np.ones(9), 2)
    active = np.arange(9) % 2 == 0
    shift = theory.finite_shift(source, target, active)
    assert shift.l1 == pytest.approx(np.maximum(target - source, 0) @ active)
    assert shift.chi2 == pytest.approx((source * np.maximum(target / source - 1, 0) ** 2) @ active)


@pytest.mark.parametrize(
    "call",
    [
        lambda: theory.lemma1_l1(-1, theory.Shift(0, 0), 1),
        lambda: theory.finite_shift([1, -1], [1, 1]),
        lambda: theory.theorem2(theory.Bound({}), [1], [1, 1], 0.5),
        lambda: theory.goodness([1], 0),
        lambda: theory.goodness([1], 1, "square"),
        lambda: theory.signed_margins(np.ones((2, 2)), [0, 1], [1, 1]),
        lambda: theory.landmark_count_01(0.5, 0, 0.1),
        lambda: theory.landmark_count_hinge(0.5, 1, 0.1, 0.1),
        lambda: theory.theorem3([0, 1], 0.5, 0.1, 10, tail=(2, 1.0)),
    ],
)
def test_values_outside_the_definitions_are_refused(call):
    with pytest.raises(DaframeError):
        call()
