import itertools
from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import linprog

from daframe.datasets.gaussians import Gaussians
from daframe.errors import DaframeError
from daframe.methods.bound_search import minimise_chi2
from daframe.methods.bounds import Chi2BoundClassifier, GoodnessClassifier, L1BoundClassifier
from daframe.registry import make
from daframe.similarities import Gaussian
from daframe.solvers import WorstMargin

METHODS = [GoodnessClassifier, L1BoundClassifier, Chi2BoundClassifier]


def losses_of(model, X, y):
    return np.maximum(1 - y * model.decision_function(X), 0)


def chi2_objective(losses, d):
    return losses.mean(axis=0) + np.sqrt(d * losses.max(axis=0) * losses.mean(axis=0))


def plain_program(A, rho, gamma):
    """min E + ρM over (α, losses, M), written out for SciPy. Returns its value and losses."""
    n, m = A.shape
    upper = np.block([[-A, -np.eye(n), np.zeros((n, 1))], [np.zeros((n, m)), np.eye(n), -np.ones((n, 1))]])
    total = np.r_[np.ones(m), np.zeros(n + 1)][None]
    best = linprog(np.r_[np.zeros(m), np.full(n, 1 / n), rho], upper, np.repeat([-1, 0], n), total, [1 / gamma])
    return best.fun, np.maximum(1 - A @ best.x[:m], 0)


@pytest.mark.parametrize(
    ("seed", "gamma", "d"), [(0, 0.2, 0.1), (1, 0.2, 30), (2, 0.05, 3), (3, 0.02, 1e4), (4, 0.5, 1e9)]
)
def test_both_optima_are_no_worse_than_a_dense_search_of_the_front(seed, gamma, d):
    data = Gaussians(sigma=1.0, n=30).load(seed)
    A = Gaussian(1.0)(data.X, data.X) * np.outer(data.y, data.y)
    model = Chi2BoundClassifier(Gaussian(1.0), margin=gamma, shift=d).fit(data.X, data.y)
    searched = min(chi2_objective(plain_program(A, rho, gamma)[1], d) for rho in [0, *np.logspace(-4, 2, 80)])
    assert chi2_objective(losses_of(model, data.X, data.y), d) <= searched * (1 + 2e-6) + 1e-7
    assert model.gap_ < 2e-6 and (model.coef_ * data.y >= 0).all()
    assert np.abs(model.coef_).sum() == pytest.approx(1 / gamma)

    losses = losses_of(L1BoundClassifier(Gaussian(1.0), margin=gamma, shift=0.3).fit(data.X, data.y), data.X, data.y)
    assert losses.mean() + 0.3 * losses.max() == pytest.approx(plain_program(A, 0.3, gamma)[0], abs=1e-6)


def test_the_search_beats_every_point_of_a_lattice_over_the_weights():
    rng, solver = np.random.default_rng(0), make("solver", "auto")
    lattice = (
        np.array([(a, b, 100 - a - b) for a, b in itertools.product(range(101), repeat=2) if a + b <= 100]).T / 100
    )
    for _ in range(60):
        X, y, d = rng.normal(size=(25, 2)), rng.choice([-1.0, 1.0], 25), 10 ** rng.uniform(-2, 6)
        problem = WorstMargin(Gaussian(1.5)(X, X[:3]) * [1, -1, 1], y, np.full(25, 1 / 25), 0.0, 10.0)
        found = chi2_objective(problem.losses(minimise_chi2(problem, np.log(d), solver).coef), d)
        everywhere = np.maximum(1 - y[:, None] * (problem.features @ lattice) * 10, 0)
        assert found <= chi2_objective(everywhere, d).min() * (1 + 2e-6)


@pytest.mark.parametrize("outlier", [2.5, 6.0])
def test_the_search_finds_the_better_of_two_local_minima(outlier):
    # One landmark gives every row a loss of 0.5; the other gives one row all of it. Mixing them is worse than either.
    features = np.column_stack([np.full(100, 0.5), np.r_[1 - outlier, np.ones(99)]])
    problem = WorstMargin(features, np.ones(100), np.full(100, 0.01), 0.0, 1.0)
    ends = [chi2_objective(problem.losses(coef), 1e6) for coef in np.eye(2)]
    assert chi2_objective(problem.losses(np.array([0.5, 0.5])), 1e6) > max(ends)
    for solver in "auto", "highs", "cvxpy":
        optimum = minimise_chi2(replace(problem), np.log(1e6), make("solver", solver))
        assert optimum.coef == pytest.approx(np.eye(2)[np.argmin(ends)], abs=1e-5)


def test_a_divergence_past_the_range_of_floats_is_solved():
    data = Gaussians(n=60).load(0)
    huge, large = (
        Chi2BoundClassifier("gaussian", marginals={"l1": 1, "log_chi2": v}).fit(data.X, data.y) for v in (5000, 60)
    )
    assert huge.coef_ == pytest.approx(large.coef_)


def test_without_adaptation_the_decision_is_the_mean_signed_similarity_over_gamma():
    data = Gaussians(n=50).load(0)
    model = GoodnessClassifier(Gaussian(1.0), margin=0.2).fit(data.X, data.y)
    assert model.decision_function(data.X_target) == pytest.approx(Gaussian(1.0)(data.X_target, data.X) @ data.y / 10)


def test_with_the_learnt_similarity_problem_5_moves_the_loss_and_never_the_predictions():
    data = Gaussians(45).load(1)
    models = [method(margin=0.2).fit(data.X, data.y, X_target=data.X_target) for method in METHODS]
    none, l1, chi2 = (losses_of(model, data.X_test, data.y_test).mean() for model in models)
    assert max(l1, chi2) < none
    assert all((model.predict(data.X_test) == models[0].predict(data.X_test)).all() for model in models)


def test_an_optimum_of_zero_keeps_the_unadapted_predictions():
    data = Gaussians(90, sigma=1.5).load(0)
    model = L1BoundClassifier(shift=1.0).fit(data.X, data.y)
    assert np.abs(model.decision_function(data.X)).max() < 1e-6 and model.gap_ < 1e-6
    assert (model.predict(data.X) == GoodnessClassifier().fit(data.X, data.y).predict(data.X)).all()


@pytest.mark.parametrize("method", METHODS[1:])
def test_free_weights_scale_the_loss_away(method):
    data = Gaussians(sigma=0.2, n=40).load(0)
    free, bound = (
        method("linear", margin=1, weighting=w, shift=1).fit(data.X, data.y) for w in ("free", "distribution")
    )
    assert losses_of(free, data.X, data.y).max() < 1e-6 < 0.1 < losses_of(bound, data.X, data.y).mean()


def test_the_divergence_comes_from_the_densities_or_the_target_rows():
    data = Gaussians(30, n=2000).load(0)
    marginals = data.densities.marginals()
    assert L1BoundClassifier(marginals=marginals, max_landmarks=20).fit(data.X, data.y).shift_ == marginals
    estimated = L1BoundClassifier(max_landmarks=20).fit(data.X, data.y, X_target=data.X_target).shift_
    assert estimated["l1"] == pytest.approx(marginals["l1"], abs=0.04)
    assert L1BoundClassifier(max_landmarks=20).fit(data.X, data.y).shift_["l1"] == 0


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("similarity", ["bilinear", "linear", "gaussian_st", "cosine"])
def test_three_classes_of_sparse_rows_with_few_landmarks(method, similarity):
    y = np.arange(90) % 3
    X = sparse.csr_matrix(4 * np.eye(3)[y] - 4 / 3 + np.random.default_rng(0).normal(0, 0.5, (90, 3)))
    labels = np.array(["a", "b", "c"])[y]
    assert method(similarity, max_landmarks=30).fit(X, labels, X_target=1.2 * X).score(X, labels) > 0.9


def test_precomputed_similarities_must_be_square():
    data = Gaussians(n=40).load(0)
    K = Gaussian(1.0)(data.X, data.X)
    given = L1BoundClassifier("precomputed", shift=0.1).fit(K, data.y)
    assert given.coef_ == pytest.approx(L1BoundClassifier(Gaussian(1.0), shift=0.1).fit(data.X, data.y).coef_)
    with pytest.raises(DaframeError, match="square"):
        given.fit(K[:, :9], data.y)


@pytest.mark.parametrize(
    "setting", [{"margin": 0}, {"margin": 2}, {"shift": -1}, {"weighting": "any"}, {"max_landmarks": 0}]
)
def test_bad_settings_are_named(setting):
    with pytest.raises(DaframeError, match=next(iter(setting))):
        Chi2BoundClassifier(**setting).check_parts()
