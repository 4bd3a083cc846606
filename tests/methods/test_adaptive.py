import pickle

import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import make_classification, make_moons
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.utils.estimator_checks import check_estimator

from daframe import AdaptiveClassifier, DaframeError
from daframe.datasets.moons import Moons
from daframe.registry import make


def gaussians(seed, n=600, share=0.5, width=8):
    """Two classes whose means are 2 apart, so that the best accuracy at equal shares is 0.841."""
    rng = np.random.default_rng(seed)
    y = (rng.random(n) < share).astype(int)
    return rng.normal(size=(n, width)) + np.outer(2 * y - 1, np.full(width, width**-0.5)), y


def test_it_is_a_scikit_learn_classifier():
    check_estimator(AdaptiveClassifier(), on_skip=None)


@pytest.mark.parametrize("angle", [30, 75, -75])
def test_the_rigid_aligner_turns_the_moons_back(angle):
    data = Moons(angle).load(0)
    model = AdaptiveClassifier(align=["moments", "rigid"]).fit(data.X, data.y, X_target=data.X_target)
    assert model.score(data.X_test, data.y_test) > 0.95
    assert model.gap_ < 1e-6
    assert 0 < len(model.model_.support) < 100


def test_a_change_of_units_is_undone():
    (X, y), (X_target, y_target) = gaussians(0), gaussians(1)
    X_target = X_target * np.geomspace(0.1, 50, 8) + 30
    model = AdaptiveClassifier().fit(X, y, X_target=X_target)
    assert model.shifted_
    assert model.score(X_target, y_target) > 0.78
    assert AdaptiveClassifier(align=False).fit(X, y, X_target=X_target).score(X_target, y_target) < 0.65


def test_columns_in_wild_units_need_no_scaling():
    (X, y), (X_target, y_target), units = gaussians(0), gaussians(1), np.geomspace(1e-6, 1e6, 8)
    model = AdaptiveClassifier().fit(X * units + 1e3, y, X_target=X_target * units + 1e3)
    assert not model.shifted_
    assert model.score(X_target * units + 1e3, y_target) > 0.81


def test_label_shift_is_recognised_and_gains():
    (X, y), (X_target, y_target) = gaussians(0), gaussians(1, share=0.1)
    model = AdaptiveClassifier().fit(X, y, X_target=X_target)
    assert not model.shifted_
    assert model.target_shares_[1] == pytest.approx(y_target.mean(), abs=0.05)
    assert model.score(X_target, y_target) > LogisticRegression().fit(X, y).score(X_target, y_target) + 0.05


def test_known_shares_settle_what_the_rows_cannot():
    (X, y), (X_target, y_target) = gaussians(0), gaussians(1, share=0.9)
    X_target, names = X_target - 1.5, np.array(["no", "yes"])
    told = AdaptiveClassifier(class_shares={"yes": 0.9}).fit(X, names[y], X_target=X_target)
    np.testing.assert_allclose(told.target_shares_, [0.1, 0.9], atol=1e-6)
    assert told.score(X_target, names[y_target]) > 0.9
    assert AdaptiveClassifier().fit(X, y, X_target=X_target).score(X_target, y_target) < 0.8


@pytest.mark.parametrize("shares", [{0: 0.5, 1: 0.9}, {7: 0.5}, {0: -0.1}, {0: "half"}, [0.2, 0.3, 0.5], "target"])
def test_bad_shares_are_refused(shares):
    with pytest.raises(DaframeError, match="class_shares"):
        AdaptiveClassifier(class_shares=shares).fit(*gaussians(0, 50))


def test_class_weights_are_costs_and_not_corrected_away():
    (X, y), (X_target, y_target) = gaussians(0), gaussians(1, share=0.1)
    plain, balanced, costly = (
        AdaptiveClassifier(class_weight=weight).fit(X, y, X_target=X_target) for weight in (None, "balanced", {1: 30})
    )
    scores = [balanced_accuracy_score(y_target, model.predict(X_target)) for model in (plain, balanced)]
    assert scores[1] > scores[0] + 0.05
    assert costly.predict(X_target).mean() > balanced.predict(X_target).mean()
    np.testing.assert_allclose(costly.target_shares_, plain.target_shares_)


def test_probabilities_agree_with_predictions_and_with_the_accuracy():
    X, y = make_classification(1600, 10, n_informative=6, n_classes=3, flip_y=0.1, random_state=0)
    X_target, y_target = X[800:] + 1, y[800:]
    model = AdaptiveClassifier().fit(X[:800], y[:800], X_target=X_target)
    found, (value, low, high) = model.predict_proba(X_target), model.estimate_accuracy()
    np.testing.assert_array_equal(found.argmax(axis=1), model.predict(X_target))
    np.testing.assert_allclose(model.predict_proba(X_target[:1]), found[:1])
    assert found.max(axis=1).mean() == pytest.approx(value, abs=0.005)
    assert low < model.score(X_target, y_target) < high < low + 0.3


def test_probabilities_rank_rows_even_if_all_get_the_common_class():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(4000, 4))
    chance = 0.1 / (1 + np.exp(-2 * X[:, 0]))
    y = rng.random(4000) < chance
    model = AdaptiveClassifier().fit(X[:3000], y[:3000], X_target=X[3000:])
    assert not model.predict(X[3000:]).any()
    assert np.corrcoef(model.predict_proba(X[3000:])[:, 1], chance[3000:])[0, 1] > 0.7


def test_a_million_hashed_columns_make_a_small_model():
    rng, y = np.random.default_rng(0), np.arange(200) % 2
    words = np.column_stack([rng.integers(2**20, size=(200, 10)), 500_000 + y])
    X = sparse.csr_matrix((np.ones(words.size), words.ravel(), np.arange(201) * 11), (200, 2**20))
    model = AdaptiveClassifier().fit(X[:100], y[:100], X_target=X[100:])
    assert model.score(X[100:], y[100:]) == 1
    assert len(pickle.dumps(model)) < 50e6


def test_labelled_target_rows_teach_what_the_source_cannot():
    (X, y), (X_target, y_target) = gaussians(0), gaussians(1)
    model = AdaptiveClassifier().fit(
        X, y, X_target=X_target[200:], X_labelled=X_target[:200], y_labelled=1 - y_target[:200]
    )
    assert model.score(X_target[200:], 1 - y_target[200:]) > 0.7


def test_a_class_may_occur_only_in_the_labelled_target_rows():
    (X, y), new = gaussians(0, 200), gaussians(1, 60)[0] + 6 * (-1) ** np.arange(8)
    model = AdaptiveClassifier().fit(
        X, y, X_target=np.vstack([gaussians(2, 200)[0], new[20:]]), X_labelled=new[:20], y_labelled=[2] * 20
    )
    assert np.mean(model.predict(new[20:]) == 2) > 0.9


def test_the_nearer_of_two_sources_counts_more():
    (near, y), (far, y_far), (X_target, y_target) = (gaussians(seed, 300) for seed in range(3))
    X, y = np.vstack([near, far + 0.7 * (-1) ** np.arange(8)]), np.append(y, 1 - y_far)
    pooled = AdaptiveClassifier().fit(X, y, X_target=X_target).score(X_target, y_target)
    apart = AdaptiveClassifier().fit(X, y, X_target=X_target, sources=["near"] * 300 + ["far"] * 300)
    assert apart.score(X_target, y_target) > max(0.8, pooled + 0.03)


def test_sparse_counts_whose_class_lies_outside_the_principal_components():
    rng = np.random.default_rng(0)
    y = np.arange(1000) % 2
    rates = np.full((1000, 1500), 0.03)
    rates[:, :40] = 0.08 * (y[:, None] == np.arange(40) % 2)
    X = sparse.csr_matrix(rng.poisson(rates))
    reference = LogisticRegression().fit(X[:500], y[:500]).score(X[500:], y[500:])
    assert AdaptiveClassifier().fit(X[:500], y[:500], X_target=X[500:]).score(X[500:], y[500:]) > reference - 0.03


def test_rows_that_take_few_values():
    rng = np.random.default_rng(0)
    y = (rng.random(4000) < np.repeat([0.5, 0.2], 2000)).astype(int)
    X = (rng.random((4000, 2)) < np.where(y[:, None], [0.8, 0.6], [0.2, 0.4])).astype(float)
    model = AdaptiveClassifier().fit(X[:2000], y[:2000], X_target=X[2000:])
    assert model.target_shares_[1] == pytest.approx(0.2, abs=0.04)
    # At these shares, the best rule says 1 only for (1, 1).
    np.testing.assert_array_equal(model.predict([[0, 0], [0, 1], [1, 0], [1, 1]]), [0, 0, 0, 1])
    assert model.estimate_accuracy()[0] == pytest.approx(0.832, abs=0.03)


@pytest.mark.parametrize("n_target", [1, 2, 5, 45])
@pytest.mark.parametrize("n", [2, 6])
@pytest.mark.parametrize("width", [1, 3, 250])
def test_tiny_inputs(n, n_target, width):
    rng, y = np.random.default_rng(0), np.arange(n) % 2
    X, y_target = rng.normal(size=(n, width)) + 10 * y[:, None], np.arange(n_target) % 2
    X_target = rng.normal(size=(n_target, width)) + 10 * y_target[:, None]
    model = AdaptiveClassifier().fit(X, y, X_target=X_target)
    assert model.score(X_target, y_target) == 1
    value, low, high = model.estimate_accuracy()
    assert 0 <= low <= value <= high <= 1
    assert high - low > 0.15


@pytest.mark.parametrize("constant", ["source", "target", "both"])
def test_constant_rows(constant):
    (X, y), X_target = gaussians(0, 100, share=0.8), gaussians(1, 100)[0]
    X, X_target = X * (constant == "target"), X_target * (constant == "source")
    found = AdaptiveClassifier().fit(X, y, X_target=X_target).predict_proba(X_target)
    assert np.isfinite(found).all()
    assert (found.argmax(axis=1) == 1).all()


@pytest.mark.parametrize("similarity", ["gaussian", {"name": "laplacian", "width": 0.5}])
def test_any_similarity_can_carry_the_result(similarity):
    data = Moons(40).load(0)
    model = AdaptiveClassifier(similarity, align="rigid", max_landmarks=100)
    model.fit(data.X, data.y, X_target=data.X_target)
    assert isinstance(model.model_.space.similarities[0], type(make("similarity", similarity)))
    assert model.score(data.X_test, data.y_test) > 0.95


def test_row_order_and_threads_change_nothing():
    X, y = make_moons(200, noise=0.2, random_state=0)
    first = AdaptiveClassifier().fit(X[:100], y[:100], X_target=X[100:] + 1)
    second = AdaptiveClassifier(n_jobs=2).fit(X[99::-1], y[99::-1], X_target=X[100:] + 1)
    np.testing.assert_array_equal(first.decision_function(X), second.decision_function(X))


@pytest.mark.parametrize(("name", "source", "target"), [("gas_drift", 1, 6), ("mnist_usps", "usps", "mnist")])
def test_real_shifts_gain_fifteen_points(real_data, name, source, target):
    data = make("dataset", {"name": name, "source": source, "target": target, "max_rows": 600}).load(0)
    ours, baseline = (
        make("method", {"name": method, "preprocessor": data.preprocessor})
        .fit(data.X, data.y, X_target=data.X_target)
        .score(data.X_target, data.y_target)
        for method in ("adaptive", "source_only")
    )
    assert ours > baseline + 0.15


def test_prepared_rows_are_scored_once_and_anew_after_another_fit(monkeypatch):
    rng = np.random.default_rng(0)
    X, X_target = rng.normal(size=(2, 200, 3))
    model = AdaptiveClassifier(learners=["logistic"]).fit(X, X[:, 0] > 0, X_target=X_target)
    expected = model.predict_proba(X_target), model.predict(X_target), model.predict_unadapted(X_target)

    learner, calls = type(model.vote_.vote.voters[0].learner), []
    predict_proba = learner.predict_proba
    monkeypatch.setattr(learner, "predict_proba", lambda self, X: calls.append(len(X)) or predict_proba(self, X))
    rows = model.prepare(X_target)
    found = model.predict_proba(rows), model.predict(rows), model.predict_unadapted(rows)
    assert calls == [200]
    for one, other in zip(found, expected, strict=True):
        np.testing.assert_array_equal(one, other)
    assert np.mean(model.fit(X, X[:, 0] < 0, X_target=X_target).predict(rows) == expected[1]) < 0.05
