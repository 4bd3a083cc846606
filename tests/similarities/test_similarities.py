import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.spatial.distance import pdist

from daframe import DaframeError
from daframe.core import project
from daframe.registry import make
from daframe.similarities import Function, Gaussian, GaussianST, Normalised
from daframe.task import Task

NAMES = ["gaussian", "laplacian", "cosine", "linear", "polynomial", "chi2", "intersection", "gaussian_st"]


def task_of(X, X_target=None):
    n = X.shape[0]
    return Task(X, np.arange(n) % 2, np.ones(n), np.array([0, 1]), X_target)


@pytest.mark.parametrize(
    ("spec", "formula"),
    [
        ({"name": "gaussian", "width": 2}, lambda a, b, r: np.exp(-np.sum((a - b) ** 2) / 4)),
        ({"name": "laplacian", "width": 2}, lambda a, b, r: np.exp(-np.abs(a - b).sum() / 2)),
        ({"name": "chi2", "width": 2}, lambda a, b, r: np.exp(-np.sum((a - b) ** 2 / (a + b)) / 2)),
        ("cosine", lambda a, b, r: a @ b / np.sqrt((a @ a) * (b @ b))),
        ("linear", lambda a, b, r: a @ b / r**2),
        ({"name": "polynomial", "degree": 2, "offset": 3}, lambda a, b, r: ((a @ b / r**2 + 3) / 4) ** 2),
        ("intersection", lambda a, b, r: np.minimum(a, b).sum() / max(a.sum(), b.sum())),
    ],
)
def test_values_match_the_formula(spec, formula):
    X = np.random.default_rng(0).random((7, 4))
    radius = np.linalg.norm(X, axis=1).max()
    values = make("similarity", spec).fit(task_of(X), X[:3])(X, X[:3])
    np.testing.assert_allclose(values, [[formula(a, b, radius) for b in X[:3]] for a in X], atol=1e-12)


@given(st.sampled_from(NAMES), st.integers(0, 999), st.sampled_from([1e-6, 1, 1e6]))
def test_sparse_equals_dense_within_the_unit_range(name, seed, scale):
    rng = np.random.default_rng(seed)
    X, far = (factor * scale * rng.random((9, 5)) * (rng.random((9, 5)) < 0.5) for factor in (1, 30))
    values = [
        project(make("similarity", name).fit(task_of(form(X), form(far)), form(X)), form(far), form(X))
        for form in (np.asarray, sparse.csr_matrix)
    ]
    np.testing.assert_allclose(*values, atol=1e-7)
    assert np.abs(values).max() <= 1 + 1e-9


def test_the_default_width_is_the_median_distance():
    X = np.random.default_rng(0).normal(size=(40, 3))
    assert Gaussian().fit(task_of(X), X).width_ == pytest.approx(np.median(pdist(X)))


@pytest.mark.parametrize(("columns", "multiples"), [(2, [1, 0.5, 0.25, 2]), (30, [1, 0.5, 2]), (3000, [1, 2])])
def test_widths_that_isolate_every_row_are_not_tried(columns, multiples):
    X = np.random.default_rng(0).normal(size=(100, columns))
    widths = [variant.width for variant in Gaussian().variants(task_of(X))]
    assert widths == pytest.approx(np.median(pdist(X)) * np.array(multiples))


def test_the_gaussian_keeps_its_digits_far_from_the_origin():
    X = np.random.default_rng(0).normal(size=(5, 2))
    np.testing.assert_allclose(Gaussian(1.0)(X + 1e9, X + 1e9), Gaussian(1.0)(X, X), atol=1e-6)


def test_normalising_follows_definition_4_with_the_statistics_of_the_fit():
    X, X_target, new = np.random.default_rng(0).normal([[[0]], [[1]], [[2]]], size=(3, 20, 2))
    fitted = GaussianST(1.5).fit(task_of(X, X_target), X)
    both = Gaussian(1.5)(np.vstack([X, X_target]), X)
    expected = np.clip((Gaussian(1.5)(new, X) - both.mean(axis=0)) / both.std(axis=0, ddof=1), -1, 1)
    np.testing.assert_allclose(fitted(new, X), expected, atol=1e-12)
    keep = np.array([3, 11])
    np.testing.assert_allclose(fitted.restrict(keep)(new[:1], X[keep]), expected[:1, keep], atol=1e-12)


def test_a_constant_column_becomes_zero():
    X = np.random.default_rng(0).normal(size=(30, 2))
    fitted = Normalised(lambda A, B: np.full((len(A), len(B)), 0.1)).fit(task_of(X), X)
    assert not fitted(X, X).any()


@pytest.mark.parametrize(
    ("similarity", "message"),
    [
        (Function(lambda A, B: 9 * A @ B.T), "within"),
        (Function(lambda A, B: np.full((len(A), len(B)), np.nan)), "within"),
        (Function(lambda A, B: np.zeros(3)), "shape"),
        (make("similarity", "intersection"), "Negative"),
        (Gaussian(-1), "positive"),
    ],
)
def test_a_similarity_that_breaks_its_contract_is_refused(similarity, message):
    X = np.random.default_rng(0).normal(size=(5, 2))
    with pytest.raises(DaframeError, match=message):
        project(similarity, X, X)
