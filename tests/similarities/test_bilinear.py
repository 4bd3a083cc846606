import numpy as np
import pytest
from scipy import sparse

from daframe import SimilarityClassifier
from daframe.errors import DaframeError
from daframe.similarities.bilinear import Bilinear
from daframe.task import Task


def task_of(X, y):
    return Task(X, y, np.ones(len(y)), np.arange(2))


@pytest.fixture(scope="module")
def rows():
    rng = np.random.default_rng(0)
    y = np.arange(80) % 2
    return (rng.normal(size=(80, 3)) + np.outer(2 * y - 1, [1, 0.5, 0])) @ rng.normal(size=(3, 3)), y


@pytest.mark.parametrize(("gamma", "beta"), [(0.2, 0.01), (0.02, 0.001), (0.05, 1.0), (0.001, 0.01)])
def test_it_solves_the_problem_over_all_matrices(rows, gamma, beta):
    import cvxpy as cp

    X, y = rows
    fitted = Bilinear(gamma, beta).fit(task_of(X, y), X)
    signed = X * (2 * y - 1)[:, None] / np.linalg.norm(X, axis=1).max()
    A = cp.Variable((3, 3))
    objective = cp.sum(cp.pos(1 - signed @ A @ signed.mean(axis=0) / gamma)) / 80 + beta * cp.sum_squares(A)
    best = cp.Problem(cp.Minimize(objective), [cp.sigma_max(A) <= 1]).solve(cp.CLARABEL)
    A.value = np.outer(fitted.left_, fitted.right_)
    assert objective.value == pytest.approx(best, abs=1e-4) and np.linalg.norm(A.value, 2) <= 1 + 1e-9
    assert fitted(X, X) * np.outer(2 * y - 1, 2 * y - 1) == pytest.approx(signed @ A.value @ signed.T)


def test_it_stays_in_range_far_from_the_source_and_takes_sparse_rows(rows):
    X, y = rows
    values = Bilinear().fit(task_of(X, y), X)(1000 * X, 1000 * X)
    assert 0.1 < np.abs(values).max() <= 1
    Z = sparse.csr_matrix(X)
    assert Bilinear().fit(task_of(Z, y), Z)(1000 * Z, 1000 * Z) == pytest.approx(values, abs=1e-3)


def test_classes_with_one_mean_give_the_zero_similarity():
    X = np.array([[1.0, 0], [-1, 0], [0, 1], [0, -1]])
    assert not Bilinear().fit(task_of(X, np.array([0, 0, 1, 1])), X)(X, X).any()


def test_another_method_learns_one_matrix_a_class():
    y = np.arange(90) % 3
    X = 4 * np.eye(3)[y] - 4 / 3 + np.random.default_rng(0).normal(0, 0.5, (90, 3))
    model = SimilarityClassifier("bilinear", lam=0.1).fit(X, y)
    assert len(model.model_.space.similarities) == 3 and model.score(X, y) > 0.95


@pytest.mark.parametrize("setting", [{"beta": 0}, {"margin": -1}, {"margin": "wide"}])
def test_bad_settings_are_named(rows, setting):
    with pytest.raises(DaframeError, match=f"similarity.{next(iter(setting))}"):
        Bilinear(**setting).fit(task_of(*rows), rows[0])
