import subprocess
import sys
from importlib.util import find_spec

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
from daframe.methods.skada_adapters import ADAPTERS, Skada

# Not importorskip: importing SKADA changes scikit-learn's configuration.
needs_skada = pytest.mark.skipif(find_spec("skada") is None, reason="SKADA is not installed")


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


@pytest.mark.parametrize("classifier", [SVC(C=0.01), KNeighborsClassifier(2)], ids=str)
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


@pytest.mark.parametrize("adapter", ADAPTERS)
@needs_skada
def test_every_skada_adapter_runs_with_a_class_named_minus_one(blobs, adapter):
    X, y, X_target, y_target = blobs
    assert Skada(adapter, scorer=None).fit(X, y, X_target=X_target).score(X_target, y_target) > 0.8


@needs_skada
def test_skada_is_tuned_by_its_own_scorer(blobs):
    X, y, X_target, y_target = blobs
    model = Skada(grid={"C": [1e-4, 1], "reg": 0.01}).fit(X, y, X_target=X_target + 3)
    assert [trial["C"] for trial in model.validation_ if trial["selected"]] == [1]
    assert model.score(X_target + 3, y_target) > 0.9
    with pytest.raises(DaframeError, match="classifier=logistic"):
        Skada(scorer="PredictionEntropyScorer").check_parts()


@pytest.mark.slow
@needs_skada
def test_skada_leaves_scikit_learns_configuration_alone():
    script = (
        "import sklearn, numpy; from daframe.methods.skada_adapters import Skada; before = sklearn.get_config();"
        "X = numpy.arange(40.).reshape(20, 2); Skada('CORAL', scorer=None).fit(X, X[:, 0] > 9, X_target=X).predict(X);"
        "assert sklearn.get_config() == before"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
