"""The default method with other parts, and on tables as users bring them."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import LinearSVC

from daframe import AdaptiveClassifier, DaframeError
from daframe.aligners import Aligner
from daframe.experiment.model_file import load_model, save_model
from daframe.experiment.predictor import Predictor


class Mirror(Aligner):
    weight = 100.0

    def fit(self, pair):
        self.centre_ = pair.target.mean(axis=0) + pair.source_mean

    def transform(self, X):
        return self.centre_ - X


def checkerboard(rng, n):
    X = rng.uniform(-1, 1, (n, 6))
    return X, np.sin(5 * X[:, 0]) * np.sin(5 * X[:, 1]) + 0.5 * X[:, 2] > 0


@pytest.mark.parametrize("classifier", [GaussianNB(), LinearSVC(), KNeighborsClassifier(9), RandomForestClassifier(20)])
def test_any_scikit_learn_classifier_is_a_learner_and_is_saved(draw, tmp_path, classifier):
    source, target, names = draw(300, width=3), draw(300, width=3), np.array(["yes", "no"])
    model = AdaptiveClassifier(learners=[classifier]).fit(source.X, names[source.y], X_target=target.X + 9)
    assert model.score(target.X + 9, names[target.y]) > 0.75
    assert not hasattr(classifier, "classes_")
    save_model(Predictor(model), tmp_path)
    np.testing.assert_allclose(load_model(tmp_path).method.predict_proba(target.X), model.predict_proba(target.X))


def test_a_learner_s_class_weight_refers_to_the_user_s_labels(draw):
    source = draw(300)
    for favoured in (1, 2):
        learner = LogisticRegression(class_weight={favoured: 1000})
        model = AdaptiveClassifier(learners=[learner]).fit(source.X, source.y + 1)
        assert np.mean(model.predict(source.X) == favoured) > 0.85


def test_an_aligner_of_one_s_own_votes_by_its_odds(draw):
    source, target = draw(400), draw(400)
    default, own = (AdaptiveClassifier(align=align) for align in (True, ["moments", Mirror()]))
    assert default.fit(source.X, source.y, X_target=9 - target.X).score(9 - target.X, target.y) < 0.3
    assert own.fit(source.X, source.y, X_target=9 - target.X).score(9 - target.X, target.y) > 0.78


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"learners": []}, "at least one"),
        ({"learners": ["bosting"]}, "Did you mean 'boosting'"),
        ({"learners": [{"name": "kernel", "centres": 0}]}, "centres"),
        ({"learners": [{"name": "boosting", "leaves": [1]}]}, "leaves"),
        ({"learners": ["boosting"]}, "abstained"),
        ({"align": [{"name": "moments", "weight": -1}]}, "weight"),
        ({"quantifier": "none"}, "Unknown quantifier"),
        ({"propagate": {"name": "propagation", "neighbours": 0.5}}, "neighbours"),
        ({"hedging": 2}, "hedging"),
        ({"predict_with": "trees"}, "predict_with"),
    ],
)
def test_bad_parts_are_refused_by_name(draw, settings, message):
    source = draw(30)
    with pytest.raises(DaframeError, match=message):
        AdaptiveClassifier(**settings).fit(source.X, source.y)


@pytest.mark.parametrize("n", [3000, 25_000])
def test_without_a_shift_it_keeps_the_accuracy_of_boosting(rng, n):
    (X, y), (X_target, y_target) = checkerboard(rng, n), checkerboard(rng, 4000)
    reference = HistGradientBoostingClassifier(random_state=0).fit(X, y).score(X_target, y_target)
    model = AdaptiveClassifier().fit(X, y, X_target=X_target)
    assert model.score(X_target, y_target) > reference - 0.005
    assert model.estimate_accuracy()[0] == pytest.approx(model.score(X_target, y_target), abs=0.025)


def test_a_weak_classifier_is_weak_evidence_on_the_shares(rng):
    """A population that moves along a weak predictor looks just like a large change of the shares."""
    X, X_target = rng.normal(size=(2, 4000, 3)) * [[[1, 1, 1]], [[1, 1.4, 0.7]]] + [[[0, 0, 0]], [[0.3, 0, 0]]]
    y, y_target = (rng.random(4000) < expit(0.5 * rows[:, 0] - 1.3) for rows in (X, X_target))
    model = AdaptiveClassifier().fit(X, y, X_target=X_target)
    assert model.target_shares_[1] == pytest.approx(y_target.mean(), abs=0.05)
    assert model.score(X_target, y_target) > 1 - y_target.mean() - 0.01


@pytest.mark.parametrize("n_stores", [600, 1500])
def test_categories_of_any_count_and_gaps_are_learnt_from(rng, n_stores):
    stores, amount = rng.integers(n_stores, size=9000), rng.normal(size=9000)
    missing = rng.random(9000) < 0.2
    y = (rng.random(n_stores) < 0.5)[stores] & ~missing
    table = pd.DataFrame({"store": [f"s{store}" for store in stores], "amount": np.where(missing, np.nan, amount)})
    model = AdaptiveClassifier().fit(table[:8000], y[:8000], X_target=table[8000:])
    assert model.score(table[8000:], y[8000:]) > 0.93


def test_a_population_that_moved_along_the_predictor_keeps_the_rule(rng):
    X = rng.normal(size=(6000, 5))
    y = rng.random(6000) < expit(2 * X[:, 0] + X[:, 1])
    moved = X[:, 0] + rng.normal(0, 0.4, 6000) > 0
    model = AdaptiveClassifier().fit(X[~moved], y[~moved], X_target=X[moved])
    assert model.score(X[moved], y[moved]) > np.mean((2 * X[:, 0] + X[:, 1] > 0)[moved] == y[moved]) - 0.02
    assert model.target_shares_[1] == pytest.approx(y[moved].mean(), abs=0.1)


@pytest.mark.parametrize("jitter", [0, 0.01])
def test_copies_of_rows_change_neither_the_accuracy_nor_its_estimate(rng, jitter):
    X, X_target = rng.normal(size=(2, 400, 12))
    y, y_target = (rng.random(400) < expit(1.5 * rows[:, 0]) for rows in (X, X_target))
    copies = np.repeat(X, 6, axis=0) + rng.normal(0, jitter, (2400, 12))
    once = AdaptiveClassifier().fit(X, y, X_target=X_target)
    often = AdaptiveClassifier().fit(copies, np.repeat(y, 6), X_target=X_target)
    assert often.score(X_target, y_target) == pytest.approx(once.score(X_target, y_target), abs=0.02)
    assert often.estimate_accuracy()[0] == pytest.approx(once.estimate_accuracy()[0], abs=0.04)
    assert not once.findings_ and "2,000 of the source's 2,400 rows" in often.findings_[0][2]


def test_equal_rows_of_a_few_categories_are_no_copies(rng):
    X = rng.integers(2, size=(1000, 3)).astype(float)
    model = AdaptiveClassifier().fit(X, X.sum(axis=1) % 2)
    assert not model.findings_
    assert model.score(X, X.sum(axis=1) % 2) == 1 and model.estimate_accuracy()[1] > 0.97


def test_the_unadapted_prediction_ignores_the_target_s_shares(draw):
    source, target = draw(1000), draw(1000, 0.05)
    model = AdaptiveClassifier().fit(source.X, source.y, X_target=target.X)
    assert np.mean(model.predict_unadapted(target.X) == (target.X[:, 0] > 1)) > 0.93
    assert model.predict(target.X).mean() < 0.08


@pytest.mark.parametrize("predict_with", ["vote", "similarity"])
def test_it_says_which_classifier_the_theory_describes(draw, predict_with):
    source, target = draw(300), draw(300)
    model = AdaptiveClassifier(predict_with=predict_with).fit(source.X, source.y, X_target=target.X)
    own = np.array_equal(model.decision_function(target.X), model.model_.decision(target.X)[:, 0])
    assert own == (predict_with == "similarity") == ("the model itself" in model.similarity_note_)
    assert model.fidelity_ > 0.9


def loans(rng, n, move=0.0):
    """Rows whose first column decides, their labels, and what the Bayes rule says."""
    X = rng.normal(size=(n, 3)) + np.array([move, 0, 0])
    risk = expit(2 * X[:, 0] - 1.5)
    return X, rng.random(n) < risk, risk > 0.5


def test_a_population_that_moves_towards_a_class_keeps_its_rule(rng):
    (X, y, _), (X_target, y_target, best) = loans(rng, 2000), loans(rng, 2000, move=0.6)
    model = AdaptiveClassifier().fit(X, y, X_target=X_target)
    assert model.score(X_target, y_target) > np.mean(best == y_target) - 0.015
    assert model.target_shares_[1] == pytest.approx(y_target.mean(), abs=0.04)


def test_changed_shares_are_found_beside_a_shift_that_the_classes_ignore(rng):
    y, y_target = rng.random(1500) < 0.2, rng.random(1500) < 0.8
    X, X_target = (rng.normal(size=(1500, 20)) + 3 * np.outer(each, np.eye(20)[0]) for each in (y, y_target))
    X_target[:, 1:] += 0.25
    best = X_target[:, 0] > 1.5 - np.log(4) / 3
    model = AdaptiveClassifier(align=False).fit(X, y, X_target=X_target)
    assert model.shifted_
    assert model.score(X_target, y_target) > np.mean(best == y_target) - 0.02
