import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import make_blobs
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import check_estimator

from daframe import DaframeError
from daframe.methods.baselines import SourceOnly, TargetOracle
from daframe.methods.scikit_learn import ScikitLearn


@pytest.fixture(scope="module")
def blobs():
    X, y = make_blobs(240, 3, centers=np.eye(3), cluster_std=0.3, random_state=0)
    return X[:120], y[:120] - 1, X[120:], y[120:] - 1


def test_source_only_is_a_logistic_regression(blobs):
    X, y, X_target, _ = blobs
    expected = LogisticRegression(C=10).fit(X, y).predict_proba(X_target)
    np.testing.assert_allclose(SourceOnly().fit(X, y, X_target=X_target + 5).predict_proba(X_target), expected)
    check_estimator(SourceOnly(), on_skip=None)


def test_the_oracle_learns_the_targets_labels(blobs):
    X, y, X_target, y_target = blobs
    labels = np.where(np.arange(120) < 10, None, -y_target)
    assert TargetOracle(labels).fit(X, y, X_target=X_target).score(X_target, -y_target) > 0.9


def test_the_oracle_is_never_scored_on_a_label_that_it_saw():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(200, 300)), rng.integers(2, size=200)
    assert LogisticRegression(C=10).fit(X, y).score(X, y) == 1
    assert TargetOracle(y).fit(X, y, X_target=X).score(X, y) < 0.62


@pytest.mark.parametrize("classifier", [SVC(C=0.01), SVC(break_ties=True), KNeighborsClassifier(2)], ids=str)
@pytest.mark.parametrize("n_classes", [2, 4])
def test_any_classifier_predicts_as_it_does_alone(classifier, n_classes):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(400, 2)), np.arange(400) % n_classes
    path = f"{type(classifier).__module__}.{type(classifier).__name__}"
    wrapped = ScikitLearn(path, classifier.get_params()).fit(X[:100], y[:100])
    np.testing.assert_array_equal(wrapped.predict(X), classifier.fit(X[:100], y[:100]).predict(X))
    assert hasattr(wrapped, "predict_proba") == hasattr(classifier, "predict_proba")


def test_a_classifier_of_dense_rows_gets_them(blobs):
    X, y, X_target, y_target = blobs
    model = ScikitLearn("sklearn.naive_bayes.GaussianNB").fit(sparse.csr_matrix(X), y)
    assert model.score(sparse.csr_matrix(X_target), y_target) > 0.9


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (ScikitLearn("sklearn.svm.SVD"), "can't be imported"),
        (ScikitLearn("pathlib.Path"), "not a scikit-learn classifier"),
        (ScikitLearn(params={"see": 1}), "don't suit"),
        (ScikitLearn("sklearn.neighbors.KNeighborsClassifier", class_weight={1: 2}), "no sample weights"),
        (SourceOnly(C=0), "positive"),
        (TargetOracle(), "needs X_target"),
    ],
)
def test_bad_settings_are_refused(blobs, model, cause):
    with pytest.raises(DaframeError, match=cause):
        model.fit(*blobs[:2])
