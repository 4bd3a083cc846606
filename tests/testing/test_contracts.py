import os
from importlib.util import find_spec

import numpy as np
import pytest

from daframe import registry
from daframe.aligners.moments import Moments
from daframe.datasets import Domains
from daframe.datasets.benchmark import Benchmark
from daframe.datasets.moons import Moons
from daframe.divergences import Divergence
from daframe.errors import SolverError
from daframe.learners.logistic import Logistic
from daframe.matchers import Hungarian
from daframe.methods.baselines import SourceOnly
from daframe.methods.similarity_classifier import SimilarityClassifier
from daframe.probabilities import reweigh
from daframe.quantifiers.means import MeanMatching
from daframe.refiners.few_labels import FewLabels
from daframe.similarities import Similarity
from daframe.solvers import Solver
from daframe.testing import ContractError, check_plugin
from daframe.validators import SCORINGS, SourceCV


def case(plugin):
    marks = []
    if issubclass(plugin.cls, Benchmark) or plugin.name == "concepts":
        marks = [pytest.mark.slow, pytest.mark.skipif("DAFRAME_DATA" not in os.environ, reason="needs public data")]
    if "skada" in plugin.cls.__module__:
        marks = [pytest.mark.slow, pytest.mark.skipif(not find_spec("skada"), reason="needs the skada extra")]
    if plugin.name == "pretrained":
        marks = [pytest.mark.pretrained]
    return pytest.param(plugin.kind, plugin.name, marks=marks)


@pytest.mark.parametrize(
    ("kind", "name"), [case(plugin) for kind in registry.KINDS for plugin in registry.plugins(kind) if plugin.built_in]
)
def test_every_built_in_passes(kind, name):
    check_plugin(kind, name)


class Renames(Similarity):
    def __init__(self, scale=1.0):
        self.width = scale

    def __call__(self, X, landmarks):
        return np.zeros((X.shape[0], landmarks.shape[0]))


class ScalesByBatch(Similarity):
    def __call__(self, X, landmarks):
        values = X @ landmarks.T
        return values / abs(values).max()


class ForgetsRestrict(Similarity):
    def fit(self, task, landmarks):
        self.values_ = np.linspace(0, 1, landmarks.shape[0])
        return self

    def __call__(self, X, landmarks):
        return np.tile(self.values_, (X.shape[0], 1))


class Unseeded(Moons):
    def load(self, seed):
        return super().load(None)


class Ragged(Moons):
    def load(self, seed):
        return Domains(np.eye(2), np.arange(2), np.eye(3))


class OwnGenerator(Hungarian):
    def match(self, costs, rng):
        return np.arange(30), np.random.default_rng().permutation(30), None


class Lazy(Solver):
    def _solve(self, problem, start):
        return np.zeros(problem.features.shape[1]), np.zeros(len(problem.signs))


class ReturnsLoss(SourceCV):
    def judge(self, task, scoring):
        score = super().judge(task, scoring)
        return lambda candidate: 1 - score(candidate)[0]


class Blind(Divergence):
    def __call__(self, X, X_target, seed=0):
        return 1.0


class Contrary(SimilarityClassifier):
    def _decide(self, X):
        return -super()._decide(X)


class DropsItsValidator(SourceOnly):
    def _fit(self, task):
        if self.validator != "auto":
            self.validator.judge(task, SCORINGS["accuracy"])
        self.validation_ = [{"score": 1.0, "selected": True}]
        super()._fit(task)


class GivesScores(Logistic):
    def predict_proba(self, X):
        return 5 * super().predict_proba(X)


class ScoresItsOwnRows(Logistic):
    def fit_held_out(self, training):
        self.fit(training)
        return training.source.indicators[training.held_out_rows]


class CentresTheBatch(Moments):
    def transform(self, X):
        return X - X.mean(axis=0)


class PushesAway(Moments):
    def transform(self, X):
        return 2 * X - super().transform(X)


class Backwards(MeanMatching):
    def estimate(self, rows, probabilities):
        return super().estimate(rows, probabilities)[::-1]


class BalancesTheBatch(FewLabels):
    def refine(self, probabilities, X):
        return reweigh(probabilities, 1 / probabilities.mean(axis=0))


@pytest.mark.parametrize(
    ("kind", "cls", "message"),
    [
        ("similarity", Renames, "must store `scale`"),
        ("similarity", ScalesByBatch, "depend on the other rows"),
        ("similarity", ForgetsRestrict, "restrict"),
        ("dataset", Unseeded, "one seed differ"),
        ("dataset", Ragged, "same columns"),
        ("matcher", OwnGenerator, "from `rng`"),
        ("solver", Lazy, "could not certify"),
        ("validator", ReturnsLoss, "Higher scores must be better"),
        ("divergence", Blind, "clear shift"),
        ("learner", GivesScores, "sum to 1"),
        ("learner", ScoresItsOwnRows, "didn't see"),
        ("aligner", CentresTheBatch, "other rows"),
        ("aligner", PushesAway, "further from the source"),
        ("quantifier", Backwards, "commoner"),
        ("refiner", BalancesTheBatch, "other rows"),
        ("method", Contrary, "accuracy on three"),
        ("method", DropsItsValidator, "validator that it is given"),
    ],
)
def test_each_kind_of_mistake_is_caught(monkeypatch, kind, cls, message):
    monkeypatch.setitem(registry._plugins, (kind, "faulty"), [registry.Plugin(kind, "faulty", cls, {})])
    with pytest.raises((ContractError, SolverError), match=message):
        check_plugin(kind, "faulty")
