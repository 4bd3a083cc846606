import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from daframe import SimilarityClassifier
from daframe.datasets.moons import Moons
from daframe.registry import make
from daframe.task import Task
from daframe.validators import SCORINGS, Oracle, Scores, folds_of

DATA = Moons(angle=30, n=60, n_test=2).load(100)
TASK = Task(DATA.X, DATA.y, np.ones(60), np.array([0, 1]), DATA.X_target)


class Fixed:
    """A candidate whose fits all give the same decision values."""

    def __init__(self, source, target):
        self.scores = Scores(np.reshape(source, (-1, 1)), np.reshape(target, (-1, 1)))

    def fit(self, folds=(None,)):
        return [self.scores for _ in folds]


@given(st.integers(0, 999), st.integers(2, 4))
def test_scorings_equal_scikit_learns(seed, n_classes):
    rng = np.random.default_rng(seed)
    y, predicted, weights = np.arange(30) % n_classes, rng.integers(n_classes, size=30), rng.random(30)
    expected = {
        "accuracy": metrics.accuracy_score(y, predicted, sample_weight=weights),
        "balanced_accuracy": metrics.balanced_accuracy_score(y, predicted, sample_weight=weights),
        "f1": metrics.f1_score(y, predicted, sample_weight=weights, average="binary" if n_classes == 2 else "macro"),
    }
    assert {name: score(y, predicted, weights, n_classes) for name, score in SCORINGS.items()} == pytest.approx(
        expected
    )


def test_folds_are_stratified_and_keep_twins_together():
    twice = Task(np.vstack([DATA.X] * 2), np.tile(DATA.y, 2), np.ones(120), TASK.classes)
    folds = folds_of(twice, 3)
    assert sorted(np.concatenate(folds)) == list(range(120))
    for fold in folds:
        assert np.bincount(twice.y[fold]).tolist() == [20, 20]
        np.testing.assert_array_equal(fold[:20] + 60, fold[20:])


def test_reverse_validation_equals_the_appendix_done_step_by_step():
    def similarities(X, landmarks):
        return np.exp(-(((X[:, None] - landmarks) ** 2).sum(axis=2)) / 0.8**2)

    def scores(X, y, landmarks, rows, lam):
        plain = SimilarityClassifier("precomputed", lam=lam, solver="cvxpy").fit(similarities(X, landmarks), y)
        return plain.predict(similarities(rows, landmarks))

    lams = [0.3, 2.0]
    model = SimilarityClassifier({"name": "gaussian", "width": 0.8}, lam=lams, validator="reverse")
    model.fit(DATA.X, DATA.y, X_target=DATA.X_target)
    for lam, record in zip(lams, model.validation_, strict=True):
        right = 0
        for fold in folds_of(TASK, 3):
            rest = np.setdiff1d(np.arange(60), fold)
            labels = scores(DATA.X[rest], DATA.y[rest], DATA.X, DATA.X_target, lam)
            right += np.sum(scores(DATA.X_target, labels, DATA.X_target, DATA.X[fold], lam) == DATA.y[fold])
        assert record["score"] == pytest.approx(right / 60, abs=1e-6)


def test_self_labels_of_one_class_give_a_constant_reverse_classifier():
    model = SimilarityClassifier({"name": "gaussian", "width": 1}, lam=[1e6, 0.1], validator="reverse")
    model.fit(DATA.X, DATA.y, X_target=DATA.X_target)
    assert (model.validation_[0]["score"], model.penalty_.lam) == (0.5, 0.1)


@pytest.mark.parametrize("limit", [2000, 40])
def test_the_oracle_scores_on_the_targets_labels(limit):
    settings = {"similarity": {"name": "gaussian", "width": 0.5}, "lam": 0.1, "max_tuning_rows": limit}
    model = SimilarityClassifier(validator=Oracle(DATA.y), **settings).fit(DATA.X, DATA.y, X_target=DATA.X)
    flipped = SimilarityClassifier(validator=Oracle(1 - DATA.y), **settings).fit(DATA.X, DATA.y, X_target=DATA.X)
    assert model.validation_[0]["score"] > 0.9
    assert flipped.validation_[0]["score"] == pytest.approx(1 - model.validation_[0]["score"])


def test_importance_weights_favour_being_right_near_the_target():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(400, 1)), np.arange(400) % 2
    task = Task(X, y, np.ones(400), TASK.classes, rng.normal(1, 1, size=(400, 1)))
    judge = make("validator", "importance_weighted").judge(task, SCORINGS["accuracy"])
    # Right exactly where x > 0, which holds 84% of the target and half of the source.
    assert judge(Fixed((2 * y - 1) * X[:, 0], []))[0] == pytest.approx(0.84, abs=0.06)


def test_entropy_matches_the_closed_form():
    judge = make("validator", "entropy").judge(TASK, SCORINGS["accuracy"])
    # The values (−v, v) with e^2v = 3 are the probabilities 1/4 and 3/4.
    assert judge(Fixed([], np.tile([1, -1], 30) * np.log(3) / 2)) == pytest.approx(
        np.log(0.25) / 4 + np.log(0.75) * 0.75
    )


@pytest.mark.parametrize("name", ["entropy", "neighbourhood_density"])
def test_one_class_for_every_row_loses(name):
    judge = make("validator", name).judge(TASK, SCORINGS["accuracy"])
    assert judge(Fixed([], np.full(60, 50.0))) < judge(Fixed([], np.tile([0.1, -0.1], 30)))


def test_neighbourhood_density_is_the_log_size_of_tight_clusters():
    judge = make("validator", "neighbourhood_density").judge(TASK, SCORINGS["accuracy"])
    assert judge(Fixed([], np.tile([50.0, -50.0], 30))) == pytest.approx(np.log(29), abs=1e-4)
