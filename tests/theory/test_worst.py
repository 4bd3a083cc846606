import itertools

import numpy as np
import pytest

from daframe import theory


def test_the_rademacher_complexity_matches_enumeration():
    K = np.random.default_rng(0).uniform(-1, 1, (5, 8))
    exact = np.mean([np.abs(K @ signs).max() / 8 for signs in itertools.product([-1, 1], repeat=8)])
    assert theory.rademacher(K, draws=5000) == pytest.approx(exact, rel=0.02)


@pytest.mark.parametrize("given", [True, False])
def test_theorem3_covers_the_true_supremum(given):
    # K = x x′ with y = 1 and x uniform on [−1, 1]; x′ is uniform on [0, 1]. So g(x) = x/2, and M = 1 + 1/(2γ).
    rng, gamma, covered, bare = np.random.default_rng(0), 0.8, [], []
    for _ in range(200):
        x, landmarks = rng.uniform(-1, 1, 100), rng.uniform(0, 1, 300)
        K = np.outer(x, landmarks)
        tail = (1, gamma / landmarks.mean() / 2) if given else None
        bound = theory.theorem3(K.mean(axis=1), gamma, theory.rademacher(K, draws=10), 300, delta=0.1, tail=tail)
        covered.append(bound.value >= 1 + 0.5 / gamma)
        bare.append(bound.terms["empirical"] >= 1 + 0.5 / gamma)
    assert np.mean(covered) >= 0.9 and np.mean(bare) < 0.5
    assert not bound.vacuous


@pytest.mark.parametrize("order", [1, 2, 3])
def test_the_tail_term_alone_misses_about_as_often_as_it_may(order):
    # The loss is 1 − U^(1/k), so 1 − F(1 − t) = tᵏ. The term has δ/2 to spend.
    rng, tail, missed = np.random.default_rng(0), (order, [1, -2, 6][order - 1]), []
    for _ in range(2000):
        terms = theory.theorem3(rng.random(200) ** (1 / order), 1, 0, 1, delta=0.2, tail=tail).terms
        missed.append(terms["empirical"] + terms["tail"] < 1)
    assert 0.07 < np.mean(missed) < 0.11


@pytest.mark.parametrize(("order", "derivative"), [(1, 1), (2, -2), (3, 6)])
def test_the_tail_fit_recovers_order_and_derivative_from_quantiles(order, derivative):
    assert theory.fit_tail(1 - (np.arange(1, 1000) / 1000) ** (1 / order)) == pytest.approx((order, derivative))


def test_a_tail_of_ties_adds_nothing():
    assert theory.theorem3(np.ones(50), 0.5, 0.1, 50).terms["tail"] == 0
