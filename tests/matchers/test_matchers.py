from itertools import permutations

import numpy as np
import pytest

from daframe import DaframeError
from daframe.registry import make


def pairs_of(spec, n, m, seed=0):
    rng = np.random.default_rng(seed)
    X, X_target = rng.normal(size=(n, 2)), rng.normal(size=(m, 2))
    return X, X_target, make("matcher", spec)(X, X_target, np.tanh, rng)


def cost(source, target, weights=None):
    each = ((np.tanh(source) - np.tanh(target)) ** 2).sum(axis=1)
    return each.sum() if weights is None else each @ weights


@pytest.mark.parametrize(("name", "m"), [("hungarian", 4), ("hungarian", 6), ("transport", 4)])
@pytest.mark.parametrize("seed", range(3))
def test_the_cost_in_phi_space_is_the_least_of_all_matchings(name, m, seed):
    X, X_target, pairs = pairs_of(name, 4, m, seed)
    least = min(cost(X, X_target[list(chosen)]) for chosen in permutations(range(m), 4))
    assert cost(pairs.source, pairs.target, pairs.weights) == pytest.approx(least)


def test_nearest_pairs_each_source_row_with_its_neighbour():
    X, X_target, pairs = pairs_of("nearest", 5, 9)
    assert cost(pairs.source, pairs.target) == pytest.approx(
        sum(min(cost(x[None], t[None]) for t in X_target) for x in X)
    )


@pytest.mark.parametrize("name", ["hungarian", "random"])
def test_subsets_have_the_stated_size_and_no_row_twice(name):
    pairs = pairs_of({"name": name, "size": 10, "target_size": 30}, 100, 100)[2]
    assert len(np.unique(pairs.source, axis=0)) == len(np.unique(pairs.target, axis=0)) == len(pairs.source) == 10


def test_perfect_pairs_stay_together():
    rows = np.arange(40.0).reshape(20, 2)
    pairs = pairs_of({"name": "perfect", "pairs": (rows, -rows), "size": 5}, 3, 3)[2]
    assert len(pairs.source) == 5
    np.testing.assert_array_equal(pairs.target, -pairs.source)


def test_a_matching_beyond_memory_is_refused_with_the_setting():
    with pytest.raises(DaframeError, match=r"Lower matcher\.size"):
        pairs_of({"name": "hungarian", "size": 10**6}, 10**6, 10**6)
