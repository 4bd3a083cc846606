import numpy as np
import pytest
from sklearn import metrics

from daframe.diagnostics.measures import Labelled


def drawn(n_classes, positive, n=2000):
    rng = np.random.default_rng(0)
    probabilities = rng.dirichlet(np.arange(1, n_classes + 1), n)
    y = (probabilities.cumsum(axis=1) < rng.random((n, 1))).sum(axis=1)
    return Labelled(y, probabilities.argmax(axis=1), probabilities, positive)


@pytest.mark.parametrize(("n_classes", "positive"), [(2, 0), (2, 1), (4, None)])
def test_the_scores_and_confusions_are_scikit_learns(n_classes, positive):
    rows = drawn(n_classes, positive)
    y, predicted = rows.y, rows.predicted
    given = rows.probabilities if positive is None else rows.probabilities[:, 1]
    averaging = {"average": "macro"} if positive is None else {"pos_label": positive}
    assert rows.scores() == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(y, predicted),
            "balanced_accuracy": metrics.balanced_accuracy_score(y, predicted),
            "auc": metrics.roc_auc_score(y, given, multi_class="ovr"),
            "f1": metrics.f1_score(y, predicted, **averaging),
            "precision": metrics.precision_score(y, predicted, **averaging),
            "recall": metrics.recall_score(y, predicted, **averaging),
            "brier": metrics.brier_score_loss(y, given),
            "log_loss": metrics.log_loss(y, given),
        }
    )
    classes = np.arange(n_classes)
    matrix = rows.confusion(classes).pivot(index="class", columns="predicted", values="rows").fillna(0)
    assert (matrix.to_numpy() == metrics.confusion_matrix(y, predicted)).all()
    assert list(rows.by_class(classes)["recall"]) == pytest.approx(metrics.recall_score(y, predicted, average=None))


@pytest.mark.parametrize(("n_classes", "positive"), [(2, 0), (4, None)])
def test_true_probabilities_lie_on_the_diagonal(n_classes, positive):
    bins = drawn(n_classes, positive, 20_000).calibration()
    assert list(bins["rows"]) == [2000] * 10
    assert list(bins["observed"]) == pytest.approx(bins["probability"], abs=0.035)


def test_a_class_that_the_model_lacks_is_always_missed():
    rows = Labelled(np.array([0, 1, 2]), np.array([0, 1, 1]), np.eye(2)[[0, 1, 1]], 1)
    assert (rows.scores()["accuracy"], rows.scores()["precision"]) == (2 / 3, 0.5)
    assert rows.confusion(np.array(["a", "b"])).iloc[-1].tolist() == ["(other classes)", "b", 1]
