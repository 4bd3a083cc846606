import numpy as np
import pytest
from scipy.special import softmax

from daframe.methods.adaptive.clusters import Clusters


@pytest.fixture
def blobs():
    y = np.arange(600) % 3
    return 10 * np.eye(3)[y] + np.random.default_rng(0).normal(size=(600, 3)), y


def test_a_vote_that_is_the_same_within_each_cluster_gains_nothing_from_neighbours(blobs):
    X, y = blobs
    assert Clusters.of(X, softmax(np.eye(3)[y], axis=1), y, 0) == Clusters(0, pytest.approx(0), pytest.approx(0))


def test_a_vote_that_errs_row_by_row_does(blobs):
    X, y = blobs
    voted = softmax(2 * np.eye(3)[y] + np.random.default_rng(1).normal(size=(600, 3)), axis=1)
    found = Clusters.of(X, voted, y, 0)
    assert found.overruled == np.mean(voted.argmax(axis=1) != y) > 0.05
    assert found.independence > 0.5


def test_random_classes_are_as_mixed_as_chance(blobs):
    X, y = blobs
    final = np.random.default_rng(2).permutation(y)
    assert Clusters.of(X, np.eye(3)[final], final, 0).mixed == pytest.approx(2 / 3, abs=0.04)
