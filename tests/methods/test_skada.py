"""`method=skada` and the `skada_*` validators, against SKADA called directly."""

import inspect
import pkgutil
import subprocess
import sys
import warnings
from importlib import import_module
from importlib.util import find_spec

import numpy as np
import pytest
from sklearn import config_context
from sklearn.datasets import make_blobs
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from daframe import DaframeError
from daframe.experiment.model_file import load_model, save_model
from daframe.experiment.predictor import Predictor
from daframe.methods.baselines import SourceOnly
from daframe.methods.skada_adapters import Skada
from daframe.methods.skada_catalogue import CATALOGUE, SCORERS
from daframe.task import Task
from daframe.validators.skada_scorers import splits_of

# Not importorskip: importing SKADA changes scikit-learn's configuration.
pytestmark = pytest.mark.skipif(find_spec("skada") is None, reason="SKADA is not installed")

N = 48


@pytest.fixture
def skada():
    with config_context(enable_metadata_routing=True), warnings.catch_warnings(action="ignore"):
        yield import_module("skada")


def domains(n_classes):
    """Classes that overlap, so that another fit gives other predictions; and fresh target rows."""
    X, y = make_blobs(2 * N + 300, centers=np.eye(4)[:n_classes], cluster_std=0.5, random_state=0)
    moved = X * [1.3, 0.8, 1, 1.1] + 0.3
    return X[:N], y[:N], moved[N : 2 * N], moved[2 * N :]


def packed(X, y, X_target):
    lengths = [len(X), len(X_target)]
    return np.vstack([X, X_target]), np.append(y, np.full(len(X_target), -1)), np.repeat([1, -1], lengths)


def classes_in(skada, base):
    modules = [name for _, name, is_package in pkgutil.iter_modules(skada.__path__) if not is_package]
    found = {cls for name in modules for cls in vars(import_module(f"skada.{name}")).values() if inspect.isclass(cls)}
    return {cls for cls in found if issubclass(cls, base) and not cls.__name__.lstrip("_").startswith("Base")}


def test_no_shallow_classification_method_is_missing(skada):
    found = classes_in(skada, (skada.BaseAdapter, skada.base.DAEstimator)) - {skada.base.DAEstimator}
    # The subsamplers only drop rows.
    paths = {f"{cls.__module__}.{cls.__name__}" for cls in found if cls.__module__ != "skada.transformers"}
    assert paths - {"skada._ot.JDOTRegressor"} == {entry.path for entry in CATALOGUE.values()}


def test_no_scorer_is_missing(skada):
    found = {cls.__name__ for cls in classes_in(skada, skada.metrics._BaseDomainAwareScorer)}
    assert found == {*SCORERS, "SupervisedScorer"}


def directly(skada, name, classifier, settings):
    """By SKADA's own function for the method, where it has one."""
    if name == "Gradual":
        return import_module("skada._gradual_da").GradualEstimator(base_estimator=classifier, **settings)
    if name in ("JDOT", "DASVM"):
        hinge = {"metric": "hinge"} if name == "JDOT" and isinstance(classifier, SVC) else {}
        return getattr(skada, f"{name}Classifier")(classifier, **settings, **hinge)
    seeded = {"random_state": 0} if name in ("KLIEPReweight", "SubspaceAlignment") else {}
    return getattr(skada, name)(classifier.set_fit_request(sample_weight=True), **settings, **seeded)


CLASSIFIERS = {"logistic": (3, lambda: LogisticRegression(C=3)), "svc": (2, lambda: SVC(C=3, max_iter=10**6))}


@pytest.mark.parametrize("classifier", CLASSIFIERS)
@pytest.mark.parametrize("name", CATALOGUE)
def test_each_method_predicts_as_in_skada_also_when_reopened(skada, tmp_path, name, classifier):
    if CATALOGUE[name].needs_torch and find_spec("torch") is None:
        pytest.skip("needs PyTorch")
    n_classes, build = CLASSIFIERS[classifier]
    X, y, X_target, fresh = domains(2 if name == "DASVM" else n_classes)
    settings = {key: 2 if key == "n_components" else values[0] for key, values in CATALOGUE[name].grid.items()}
    X_both, y_both, domain = packed(X, y, X_target)
    theirs = directly(skada, name, build(), settings)
    theirs.fit(X_both, y_both, sample_domain=domain)
    routed = {"sample_domain": np.full(len(fresh), -1)} if CATALOGUE[name].is_adapter else {}

    # SKADA's mark for a hidden label, −1, is an ordinary class here.
    ours = Skada(name, classifier=build(), grid=settings, scorer=None).fit(X, y - 1, X_target=X_target)
    save_model(Predictor(ours), tmp_path)
    for model in ours, load_model(tmp_path).method:
        np.testing.assert_array_equal(model.predict(fresh) + 1, theirs.predict(fresh, **routed))
    assert len(set(ours.predict(fresh))) > 1


@pytest.mark.parametrize("name", ["CORAL", "KMMReweight", "OTLabelProp", "JDOT", "DASVM", "Gradual"])
def test_a_classifier_is_named_by_its_path_and_tuned_by_its_params(name):
    X, y, X_target, _ = domains(2)
    model = Skada(name, classifier="sklearn.tree.DecisionTreeClassifier", params={"max_depth": [1, 3]})
    model.set_params(validator="source_cv").fit(X, y, X_target=X_target)
    assert isinstance(model.classifier_, DecisionTreeClassifier)
    assert [model.classifier_.max_depth] == [each["max_depth"] for each in model.validation_ if each["selected"]]
    assert not any("error" in record for record in model.validation_)


def test_a_class_that_gets_no_weight_is_never_predicted():
    X, y, X_target, _ = domains(3)
    X, y = np.vstack([X + 50, X]), np.append(np.full(N, -5), y)
    model = Skada("NearestNeighborReweight", scorer=None).fit(X, y, X_target=X_target)
    assert set(model.predict(X_target)) == {0, 1, 2}


def their_scores(scorer, pipeline, X, y, X_target):
    """The mean over the same folds, with SKADA's own pipeline and scorer."""
    scores = []
    for split in splits_of(Task(X, y, np.ones(len(y)), np.unique(y), X_target), 3):
        rest = np.setdiff1d(np.arange(len(y)), split.source)
        X_both, y_both, domain = packed(X[rest], y[rest], X_target)
        pipeline.fit(X_both, y_both, sample_domain=domain)
        X_both, y_both, domain = packed(X[split.source], y[split.source], X_target[split.target])
        scores.append(scorer(pipeline, X_both, y_both, sample_domain=domain))
    return np.mean(scores)


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("adapts", [False, True])
@pytest.mark.parametrize("name", SCORERS)
def test_each_validator_scores_as_skadas_scorer(skada, name, adapts, n_classes):
    X, y, X_target, _ = domains(n_classes)
    classifier = LogisticRegression(C=3, max_iter=1000).set_score_request(sample_weight=True)
    # DEV's weights come from the adapter's output, which for this one is the rows themselves.
    adapter, reg = ("GaussianReweight", "auto") if name == "DeepEmbeddedValidation" else ("LinearOTMapping", 0.1)
    steps = [getattr(skada, f"{adapter}Adapter")(reg=reg), classifier.set_fit_request(sample_weight=True)]
    if not adapts:
        steps[0] = skada.GaussianReweightAdapter()
        classifier.set_fit_request(sample_weight=False)
    seeded = {"random_state": 0} if name in ("DeepEmbeddedValidation", "MixValScorer") else {}
    if name == "DeepEmbeddedValidation":
        # As a column: SKADA broadcasts its own flat losses against the weights, to a square.
        seeded["loss_func"] = lambda y, probabilities: -np.log(probabilities[np.arange(len(y)), y])[:, None]
    expected = their_scores(getattr(skada.metrics, name)(**seeded), skada.make_da_pipeline(*steps), X, y, X_target)

    model = Skada(adapter, classifier="logistic", grid={"C": [3, 1e-3], "reg": reg}, scorer=name)
    if not adapts:
        model = SourceOnly(C=[3, 1e-3], validator=SCORERS[name])
    assert model.fit(X, y, X_target=X_target).validation_[0]["score"] == pytest.approx(expected, abs=2e-6)


def test_the_default_grid_is_tuned_by_circular_validation():
    X, y, X_target, _ = domains(3)
    model = Skada(classifier="logistic", grid={"C": [1e-6, 1]}).fit(X, y, X_target=X_target + 3)
    assert [(record["C"], record["reg"]) for record in model.validation_[:4]] == [
        (1e-6, 1e-8),
        (1e-6, 0.1),
        (1e-6, 1),
        (1, 1e-8),
    ]
    assert model.classifier_.C == 1


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (Skada("DASVM"), "two classes"),
        (Skada("KMMReweight", classifier="sklearn.neighbors.KNeighborsClassifier"), "no sample weights"),
        (Skada(grid={"regg": 1}), "Did you mean 'reg'"),
        (Skada(scorer="MixValScorer", validator="reverse"), "Set only validator"),
        (Skada(scorer=["MixValScorer", "MaNoScorer"]), "can't be a grid"),
    ],
)
def test_bad_settings_are_refused(model, cause):
    X, y, X_target, _ = domains(3)
    with pytest.raises(DaframeError, match=cause):
        model.fit(X, y, X_target=X_target)


@pytest.mark.slow
def test_skada_leaves_scikit_learns_configuration_alone():
    script = (
        "import sklearn, numpy; from daframe.methods.skada_adapters import Skada; before = sklearn.get_config();"
        "X = numpy.arange(40.).reshape(20, 2); Skada('CORAL', scorer=None).fit(X, X[:, 0] > 9, X_target=X).predict(X);"
        "assert sklearn.get_config() == before"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
