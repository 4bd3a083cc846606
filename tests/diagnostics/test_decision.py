import numpy as np
import pytest
from scipy.special import expit, softmax

from daframe.diagnostics.decision import Decision, fit_class_weights, fit_sharpness, fit_unsure_below, reweigh


class Scores:
    """A classifier whose rows are their own decision values."""

    classes_ = np.array(["a", "b", "c"])

    def decision_function(self, X):
        return X

    def predict(self, X):
        return self.classes_[X.argmax(axis=1)]


def test_the_true_sharpness_is_recovered():
    rng = np.random.default_rng(0)
    scores = rng.normal(0, 0.01, 20_000)
    assert fit_sharpness(scores, (rng.random(20_000) < expit(300 * scores)).astype(int)) == pytest.approx(300, rel=0.05)


def test_a_few_rows_without_error_give_no_certainty():
    sharpness = fit_sharpness(np.array([-1.0, 1.0] * 4), np.array([0, 1] * 4))
    assert expit(sharpness) == pytest.approx(9 / 10, abs=1e-3)


def test_known_shares_give_bayes_posterior_under_those_shares():
    rng = np.random.default_rng(0)
    x = rng.normal(np.where(rng.random(50_000) < 0.8, 1, -1))
    balanced = np.column_stack([expit(-2 * x), expit(2 * x)])
    adjusted = reweigh(balanced, fit_class_weights(balanced, np.array([0.2, 0.8])))
    np.testing.assert_allclose(adjusted[:, 1], expit(2 * x + np.log(4)), atol=0.01)


def test_a_class_of_share_zero_is_never_predicted():
    X = np.random.default_rng(0).normal(0, 50, (200, 3))
    weights = fit_class_weights(softmax(X, axis=1), np.array([0.5, 0, 0.5]))
    assert set(Decision(1.0, weights).apply(Scores(), X)["prediction"]) == {"a", "c"}


def test_at_most_half_the_rows_are_flagged_unless_all_are_alike():
    def flagged(X):
        return Decision(1.0, unsure_below=fit_unsure_below(softmax(X, axis=1))).apply(Scores(), X)["unsure"].mean()

    X = np.random.default_rng(0).normal(size=(200, 3))
    assert flagged(0.3 * X) == 0.5
    assert flagged(10 * X) == np.mean(softmax(10 * X, axis=1).max(axis=1) < 0.7) < 0.2
    assert flagged(0 * X) == 1


def test_costs_pick_the_class_of_least_expected_cost_row_by_row():
    X, costs = np.random.default_rng(0).normal(size=(100, 3)), np.array([1.0, 5.0, 2.0])
    decision = Decision(2.0, costs=costs, unsure_below=0.6)
    found, chances = decision.apply(Scores(), X), softmax(2 * X, axis=1)
    best = (chances @ (costs[:, None] * (1 - np.eye(3)))).argmin(axis=1)
    assert list(found["prediction"]) == list(Scores.classes_[best])
    assert list(found["unsure"]) == list((chances * costs).max(axis=1) / (chances @ costs) < 0.6)
    assert decision.apply(Scores(), X[7:8]).iloc[0].equals(found.iloc[7])


def test_with_a_threshold_the_unsure_rows_are_those_on_both_sides_of_it():
    chance = np.array([0.01, 0.08, 0.12, 0.3, 0.9])
    found = Decision(1.0, costs=np.array([0.1, 0.9]))
    assert list(found.unsure(np.column_stack([1 - chance, chance]), (chance > 0.1).astype(int))) == [0, 1, 1, 0, 0]
