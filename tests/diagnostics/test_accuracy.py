import numpy as np
import pytest
from scipy.stats import norm

from daframe import AdaptiveClassifier, DaframeError
from daframe.diagnostics.accuracy import estimate_accuracy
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
