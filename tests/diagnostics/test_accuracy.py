import numpy as np
import pytest
from scipy.special import softmax
from scipy.stats import norm
from sklearn import metrics

from daframe import AdaptiveClassifier, DaframeError
from daframe.diagnostics.accuracy import estimate_accuracy, estimate_classifier
from daframe.methods.adaptive.expected import expected_metrics
from daframe.samples import LabelledRows
from daframe.task import Task


def draw(seed, n=800, share=0.5, noise=1.0):
    rng = np.random.default_rng(seed)
    y = (rng.random(n) < share).astype(int)
    return noise * rng.normal(size=(n, 5)) + np.outer(2 * y - 1, np.eye(5)[0]), y


def task_for(X_target):
    X, y = draw(0)
    return Task(X, y, np.ones(len(y)), np.arange(2), X_target)


@pytest.mark.parametrize(("share", "threshold"), [(0.5, 0), (0.5, 1.5), (0.9, 0), (0.9, 1), (0.9, -1)])
def test_any_rule_is_scored_as_the_closed_form_says(share, threshold):
    X_target = draw(1, share=share)[0]
    truth = share * norm.sf(threshold - 1) + (1 - share) * norm.cdf(threshold + 1)
    found = estimate_accuracy(task_for(X_target), (X_target[:, 0] > threshold).astype(int))
    assert found.value == pytest.approx(truth, abs=0.04)
    assert found.low < truth < found.high
    assert found.source_cv == pytest.approx(norm.cdf(1), abs=0.03)
    assert found.shares[1] == pytest.approx(share, abs=0.06)


def test_a_rule_that_a_shift_broke_is_found_out_and_the_interval_widens():
    X_target, y_target = draw(1)
    still = estimate_accuracy(task_for(X_target), (X_target[:, 0] > 0).astype(int))
    predictions = (X_target[:, 0] + 3 > 0).astype(int)
    moved = estimate_accuracy(task_for(X_target + 3), predictions)
    assert moved.low < np.mean(predictions == y_target) < moved.high < moved.source_cv
    assert moved.agreement > 0.9
    assert moved.high - moved.low > 2 * (still.high - still.low)


def test_without_a_target_the_estimate_is_the_sources_accuracy():
    value, low, high = AdaptiveClassifier().fit(*draw(0)).estimate_accuracy()
    assert low < norm.cdf(1) < high < value + 0.03


@pytest.mark.parametrize("predictions", [np.zeros(3, int), np.full(800, 2), np.full(800, "a")])
def test_bad_predictions_are_refused(predictions):
    with pytest.raises(DaframeError, match="accuracy estimate"):
        estimate_accuracy(task_for(draw(1)[0]), predictions)


def measured(y, probabilities, positive=1):
    predicted = probabilities.argmax(axis=1)
    return {
        "accuracy": metrics.accuracy_score(y, predicted),
        "balanced_accuracy": metrics.balanced_accuracy_score(y, predicted),
        "auc": metrics.roc_auc_score(y, probabilities[:, 1]),
        "f1": metrics.f1_score(y, predicted, pos_label=positive),
        "precision": metrics.precision_score(y, predicted, pos_label=positive),
        "recall": metrics.recall_score(y, predicted, pos_label=positive),
        "brier": metrics.brier_score_loss(y, probabilities[:, 1]),
    }


def overconfident(X, share=0.2):
    return softmax(3 * np.column_stack([np.zeros(len(X)), 2 * X[:, 0] + np.log(share / (1 - share))]), axis=1)


def test_with_known_labels_the_expected_metrics_are_scikit_learns():
    X, y = draw(0, share=0.2)
    probabilities = overconfident(X).round(1)
    found = expected_metrics(np.eye(2)[y], probabilities, probabilities.argmax(axis=1))
    assert {name: np.ravel(each.value)[-1] for name, each in found.items()} == pytest.approx(measured(y, probabilities))


@pytest.mark.parametrize("positive", [0, 1])
@pytest.mark.parametrize("features", [True, False])
def test_every_metric_of_an_overconfident_classifier_is_estimated(features, positive):
    (X, y), (X_target, y_target) = draw(2, 4000, 0.2), draw(3, 2000, 0.2)
    task = Task(X, y, np.ones(len(y)), np.arange(2), X_target) if features else None
    held_out, probabilities = LabelledRows(overconfident(X), y, np.ones(len(y))), overconfident(X_target)
    predicted = probabilities.argmax(axis=1)
    found = estimate_classifier(held_out, probabilities, predicted, task, costs=np.array([1, 4])).metrics(positive)
    truth = measured(y_target, probabilities, positive)
    truth["cost"] = np.mean((predicted != y_target) * np.where(y_target, 4, 1))
    for name, (value, low, high) in found.items():
        assert low < truth[name] < high and value == pytest.approx(
            truth[name], abs=0.05, rel=0.15 * (name == "cost")
        ), name


def test_a_class_without_held_out_rows_is_no_obstacle():
    X, y = draw(0)
    probabilities = np.column_stack([0.99 * overconfident(X, 0.5), np.full(len(y), 0.01)])
    held_out, task = LabelledRows(probabilities, y, np.ones(len(y))), Task(X, y, np.ones(len(y)), np.arange(3), X)
    found = estimate_classifier(held_out, probabilities, probabilities.argmax(axis=1), task)
    assert found.value == pytest.approx(norm.cdf(1), abs=0.04)


def test_later_rows_get_their_own_estimate():
    model = AdaptiveClassifier().fit(*draw(0), X_target=draw(1)[0])
    X, y = draw(2, 3000)
    for rows in abs(X[:, 0]) < 0.7, abs(X[:, 0]) > 0.7:
        found = model.estimate_.on_new_rows(model.predict_proba(X[rows]), model.predict(X[rows]), drifted=True)
        assert found.value == pytest.approx(model.score(X[rows], y[rows]), abs=0.05)
        assert found.high - found.low > model.estimate_.high - model.estimate_.low
