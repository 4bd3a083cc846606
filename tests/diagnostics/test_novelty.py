import numpy as np
import pytest
from scipy import sparse

from daframe.diagnostics.novelty import Novelty
from daframe.methods.adaptive.estimate import USUALLY_NOVEL


def draw(seed, n=600):
    rng = np.random.default_rng(seed)
    y = rng.integers(2, size=n)
    return rng.normal(size=(n, 6)) + np.outer(4 * y - 2, np.eye(6)[0]), y


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
def test_the_rows_of_a_new_class_are_novel(form):
    (X, y), X_target = draw(0), draw(1)[0]
    X_target[:200, 4] += 7
    novel = Novelty.fit(form(X), y, form(X_target))(form(X_target))
    assert novel[:200].mean() > 0.9 and novel[200:].mean() < 0.04


@pytest.mark.parametrize("shift", [0, 2, 10])
def test_a_shift_of_every_row_makes_none_novel(shift):
    X_target = draw(1)[0] + shift
    assert Novelty.fit(*draw(0), X_target)(X_target).mean() < 0.04


def test_nothing_is_said_of_few_or_equal_rows():
    assert Novelty.fit(*draw(0, 20), draw(1)[0]) is None
    assert Novelty.fit(np.ones((600, 3)), draw(0)[1], np.ones((600, 3))) is None


def test_a_shift_that_takes_some_rows_farther_than_others_is_no_new_class():
    X_target = draw(1)[0]
    X_target[:, 4] += np.random.default_rng(2).normal(6, 2.5, 600)
    assert Novelty.fit(*draw(0), X_target)(X_target).mean() < USUALLY_NOVEL
