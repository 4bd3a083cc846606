import pickle

import cvxpy as cp
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from daframe import DaframeError, SimilarityClassifier
from daframe.datasets.moons import Moons
from daframe.matchers import Hungarian
from daframe.similarities import Gaussian, Similarity

DATA = Moons(angle=30, n=60, n_test=200).load(100)
X, y, X_target = DATA.X, DATA.y, DATA.X_target
SIGNS = 2.0 * y - 1
K, K_TARGET = (np.exp(-cdist(rows, X, "sqeuclidean")) for rows in (X, X_target))
FIXED = {"similarity": Gaussian(1.0), "lam": 0.3}


def hinge(alpha):
    return cp.sum(cp.pos(1 - (SIGNS[:, None] * K) @ alpha))


@pytest.mark.parametrize("model", [SimilarityClassifier(), SimilarityClassifier("precomputed", lam=1.0)], ids=repr)
def test_scikit_learns_checks(model):
    check_estimator(model, on_skip=None)


def test_precomputed_is_problem_4():
    model = SimilarityClassifier("precomputed", lam=0.5).fit(K, y)
    alpha = cp.Variable(60)
    problem = cp.Problem(cp.Minimize(hinge(alpha) + 0.5 * cp.norm1(alpha)))
    best = problem.solve(cp.CLARABEL)
    alpha.value = model.coef_[0]
    assert model.coef_.shape == (1, 60)
    assert problem.objective.value == pytest.approx(best, rel=1e-6)
    np.testing.assert_allclose(model.decision_function(K_TARGET), K_TARGET @ model.coef_[0], atol=1e-12)


def test_a_margin_gives_problem_3():
    model = SimilarityClassifier(Gaussian(1.0), margin=0.2).fit(X, y)
    alpha = cp.Variable(60)
    best = cp.Problem(cp.Minimize(hinge(alpha)), [cp.norm1(alpha) <= 5]).solve(cp.CLARABEL)
    alpha.value = model.coef_[0]
    assert np.abs(model.coef_).sum() <= 5 + 1e-9
    assert hinge(alpha).value == pytest.approx(best, rel=1e-6)


def test_pairs_give_the_literal_problem_9():
    model = SimilarityClassifier(**FIXED, matcher=Hungarian(size=60, draws=1), pair_weight=0.2)
    model.fit(X, y, X_target=X_target)
    alpha = cp.Variable(60)
    pairs = zip(*linear_sum_assignment(cdist(K, K_TARGET, "sqeuclidean")), strict=True)
    terms = sum(cp.norm1(cp.multiply(K[s] - K_TARGET[t], alpha)) for s, t in pairs)
    problem = cp.Problem(cp.Minimize(hinge(alpha) + 0.3 * cp.norm1(alpha) + 0.2 * terms))
    best = problem.solve(cp.CLARABEL)
    alpha.value = model.coef_[0]
    assert problem.objective.value == pytest.approx(best, rel=1e-6)


@pytest.mark.parametrize("labels", [["b", "a"], [-1, 7], [False, True], [2.0, -3.0]])
def test_labels_come_back_as_they_were_given(labels):
    labels = np.array(labels)
    model = SimilarityClassifier(**FIXED).fit(X, labels[y])
    np.testing.assert_array_equal(model.predict(X), labels[SimilarityClassifier(**FIXED).fit(X, y).predict(X)])


def test_more_classes_are_one_against_the_rest():
    rows, classes = make_blobs(60, centers=3, random_state=0)
    model = SimilarityClassifier(**FIXED).fit(rows, classes)
    each = [SimilarityClassifier(**FIXED).fit(rows, classes == k).coef_[0] for k in range(3)]
    np.testing.assert_allclose(model.coef_, each, atol=1e-9)


def test_class_weights_are_row_weights():
    by_class = SimilarityClassifier(**FIXED, class_weight={0: 3, 1: 1}).fit(X, y)
    by_row = SimilarityClassifier(**FIXED).fit(X, y, sample_weight=np.where(y == 0, 3, 1))
    assert by_class.objective_ == pytest.approx(by_row.objective_)
    assert by_class.objective_ > SimilarityClassifier(**FIXED).fit(X, y).objective_


def test_tuning_repeats_whatever_the_threads_and_survives_pickling():
    models = [
        SimilarityClassifier("gaussian_st", matcher=Hungarian(draws=2), n_jobs=n_jobs).fit(X, y, X_target=X_target)
        for n_jobs in (1, 2, 9)
    ]
    for model in map(pickle.loads, map(pickle.dumps, models[1:])):
        assert model.validation_ == models[0].validation_
        np.testing.assert_array_equal(model.decision_function(X_target), models[0].decision_function(X_target))


def test_a_grid_scores_each_candidate_as_a_fit_of_its_own_does():
    def scores(lam, pair_weight):
        model = SimilarityClassifier(Gaussian(1.0), lam=lam, pair_weight=pair_weight, validator="reverse")
        model.set_params(matcher=Hungarian(draws=1)).fit(X, y, X_target=X_target)
        return [(record["score"], record["tie_break"]) for record in model.validation_]

    alone = [scores(lam, weight)[0] for lam in (0.1, 1.0) for weight in (0.05, 0.5)]
    np.testing.assert_allclose(scores([0.1, 1.0], [0.05, 0.5]), alone, atol=1e-5)


def test_a_similarity_that_learns_never_sees_held_out_labels():
    class Memory(Similarity):
        supervised = True

        def fit(self, task, landmarks):
            self.known_ = {row.tobytes(): 2.0 * label - 1 for row, label in zip(task.X, task.y, strict=True)}
            return self

        def __call__(self, X, landmarks):
            return np.outer([self.known_.get(row.tobytes(), 0.0) for row in X], np.ones(len(landmarks)))

    model = SimilarityClassifier(Memory(), lam=1.0, validator="source_cv").fit(X, y)
    assert model.score(X, y) == 1
    assert model.validation_[0]["score"] == 0.5


@pytest.mark.parametrize("strategy", ["random", "kmeans"])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
def test_large_inputs_are_capped(strategy, form):
    data = Moons(angle=0, n=600).load(100)
    model = SimilarityClassifier(landmarks=strategy, max_landmarks=30, max_tuning_rows=100).fit(form(data.X), data.y)
    assert model.coef_.shape == (1, 30)
    assert len(model.held_out_[0]) == 100
    assert model.score(form(data.X_test), data.y_test) > 0.97


def test_the_preprocessor_sees_and_transforms_both_domains():
    settings = {**FIXED, "matcher": Hungarian(draws=1), "pair_weight": 0.1}
    frames = [pd.DataFrame(rows * [1, 100], columns=["a", "b"]) for rows in (X, X_target)]
    model = SimilarityClassifier(**settings, preprocessor=StandardScaler()).fit(frames[0], y, X_target=frames[1])
    scale = StandardScaler().fit(np.vstack([X, X_target])).transform
    plain = SimilarityClassifier(**settings).fit(scale(X), y, X_target=scale(X_target))
    np.testing.assert_allclose(model.decision_function(frames[1]), plain.decision_function(scale(X_target)), atol=1e-6)


@pytest.mark.parametrize(
    ("settings", "fit", "message"),
    [
        ({}, {"y": X[:, 0]}, "not regression.*threshold"),
        ({}, {"y": np.zeros(60)}, "only one class"),
        ({}, {"X_target": X[:0]}, "X_target can't be used.*0 sample"),
        ({}, {"X_target": K}, "X_target can't be used.*60 features"),
        ({"matcher": "hungarian"}, {}, "matcher=hungarian needs unlabelled target rows"),
        ({"validator": "reverse"}, {}, "validator=reverse needs unlabelled target rows"),
        ({"matcher": "hungarian", "margin": 0.1}, {}, "margin.*matcher=hungarian"),
        ({"lam": 0}, {}, "lam must be a positive"),
        ({"lam": 1e-9}, {}, "at least 0.0001"),
        ({"similarity": "chi2"}, {}, "similarity=chi2 is for histograms"),
        ({"landmarks": "kmean"}, {}, "Did you mean 'kmeans'"),
    ],
)
def test_bad_input_is_refused_with_its_cause(settings, fit, message):
    with pytest.raises(DaframeError, match=message):
        SimilarityClassifier(**settings).fit(**{"X": X, "y": y, **fit})
