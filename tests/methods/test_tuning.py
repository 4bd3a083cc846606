"""A list for a setting of one value is a grid, for every method."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.datasets import make_blobs
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from daframe import AdaptiveClassifier, DaframeError, GoodnessClassifier, SimilarityClassifier, registry
from daframe.experiment.model_file import load_model, save_model
from daframe.experiment.predictor import Predictor
from daframe.methods import Method
from daframe.methods.baselines import SourceOnly, TargetOracle
from daframe.methods.scikit_learn import ScikitLearn
from daframe.methods.tuning.candidates import candidates_of, check_candidates
from daframe.methods.tuning.search import TuningWarning
from daframe.task import Task
from daframe.validators import SCORINGS, Oracle, folds_of

ROWS, LABELS = make_blobs(150, centers=np.eye(3), cluster_std=0.5, random_state=1)
X, y, X_target, y_target = ROWS[:90], LABELS[:90], ROWS[90:] + 0.3, LABELS[90:]
FOLDS = folds_of(Task(X, y, np.ones(90), np.arange(3)), 3)
SPLITS = [(np.setdiff1d(np.arange(90), fold), fold) for fold in FOLDS]
LABEL_FREE = [plugin.name for plugin in registry.plugins("validator") if plugin.built_in and not plugin.oracle]


class Neighbours(Method):
    """A plugin without tuning code, which reads its setting only when it predicts."""

    def __init__(self, k=1):
        self.k = k

    def _fit(self, task):
        self.rows_, self.y_ = task.X, task.y

    def _decide(self, X):
        return KNeighborsClassifier(self.k).fit(self.rows_, self.y_).predict_proba(X)


def fit(model):
    return model.fit(X, y, X_target=X_target)


def table(model):
    return pd.DataFrame(fit(model).validation_)


def test_source_cv_equals_scikit_learns_on_the_same_folds():
    grid = [1e-4, 0.1, 100]
    expected = [np.mean(cross_val_predict(LogisticRegression(C=C), X, y, cv=SPLITS) == y) for C in grid]
    for model in SourceOnly(C=grid), ScikitLearn(LogisticRegression(), {"C": np.array(grid)}):
        found = table(model.set_params(validator="source_cv"))
        assert found["C"].tolist() == grid
        assert found["score"].tolist() == pytest.approx(expected, abs=1e-6)
        chosen = LogisticRegression(C=found["C"][found["selected"]].item()).fit(X, y)
        np.testing.assert_allclose(model.predict_proba(X_target), chosen.predict_proba(X_target), atol=1e-9)
        assert found["score"][found["selected"]].item() == found["score"].max()


def test_reverse_validation_is_the_default_with_a_target_and_equals_its_definition():
    def predict(k, rows, labels, new):
        return KNeighborsClassifier(k).fit(rows, labels).predict(new)

    def score(k):
        backward = [predict(k, X_target, predict(k, X[rest], y[rest], X_target), X[fold]) for rest, fold in SPLITS]
        return np.mean(np.concatenate(backward) == y[np.concatenate(FOLDS)])

    assert table(Neighbours([1, 9]))["score"].tolist() == pytest.approx([score(1), score(9)], abs=1e-6)


@pytest.mark.parametrize("model", [SourceOnly(C=[0.1, 10]), SimilarityClassifier(lam=[0.1, 1])], ids=type)
@pytest.mark.parametrize("validator", sorted(set(LABEL_FREE) - {"none"}))
def test_every_validator_tells_candidates_apart(model, validator):
    assert table(clone(model).set_params(validator=validator))["score"].nunique() > 1


def test_the_oracle_scores_the_targets_labels_and_none_takes_the_first():
    expected = [KNeighborsClassifier(k).fit(X, y).score(X_target, y_target) for k in (1, 9)]
    model = Neighbours([1, 9]).set_params(validator=Oracle(y_target))
    assert table(model)["score"].tolist() == pytest.approx(expected, abs=1e-6)
    assert fit(model.set_params(validator="none")).k == 1
    assert not hasattr(model, "validation_")


def test_a_fit_keeps_the_grid_for_clones_and_later_fits_until_it_is_replaced():
    model = fit(Neighbours([60, 5]).set_params(validator="source_cv"))
    assert (model.k, model.get_params()) == (5, {"k": [60, 5]})
    assert fit(clone(model)).validation_ == model.validation_ == fit(model).validation_
    model.k = 5
    with pytest.warns(TuningWarning, match="no grid"):
        assert len(table(model)) == 1


def test_a_tuned_model_reopens_with_its_choice(tmp_path, monkeypatch):
    monkeypatch.setitem(registry._plugins, ("method", "near"), [registry.Plugin("method", "near", Neighbours, {})])
    model = fit(Neighbours([60, 5]).set_params(validator="source_cv"))
    save_model(Predictor(model), tmp_path)
    reopened = load_model(tmp_path).method
    expected = KNeighborsClassifier(5).fit(X, y).predict_proba(X_target)
    np.testing.assert_array_equal(reopened.decision_function(X_target), expected)
    assert reopened.validation_ == model.validation_


MLP, BAYES = "sklearn.neural_network.MLPClassifier", "sklearn.naive_bayes.GaussianNB"
PIPELINE = make_pipeline(StandardScaler(), LogisticRegression())


@pytest.mark.parametrize(
    ("model", "count"),
    [
        (ScikitLearn(MLP, {"hidden_layer_sizes": [64, 32]}), 1),
        (ScikitLearn(MLP, {"hidden_layer_sizes": [[64, 32], [8], [4]], "alpha": [0.1, 1]}), 6),
        (ScikitLearn(BAYES, {"priors": [0.2, 0.3, 0.5]}), 1),
        (ScikitLearn(params={"kernel": ["rbf", "linear"], "class_weight": [None, "balanced"]}), 4),
        (ScikitLearn([MLP, BAYES]), 2),
        (ScikitLearn(PIPELINE, {"logisticregression__C": [1, 2]}), 2),
        (ScikitLearn(LogisticRegression(C=[1, 2])), 2),
        (ScikitLearn(PIPELINE), 1),
        (SourceOnly(class_weight=[1, 2, 3]), 1),
        (SourceOnly(class_weight=[None, "balanced", [1, 2, 3]]), 3),
        (AdaptiveClassifier(learners=["logistic", "kernel"], align=["moments", "rigid"]), 1),
        (AdaptiveClassifier(class_shares=[0.2, 0.3, 0.5]), 1),
        (AdaptiveClassifier(learners=[["logistic"], ["logistic", "kernel"]], hedging=[0, 0.5, 1]), 6),
        (AdaptiveClassifier(learners=["logistic", {"name": "kernel", "centres": [20, 40]}]), 2),
        (AdaptiveClassifier(align=[True, False], quantifier=["means", "em"]), 4),
        (AdaptiveClassifier(align={"grid": [True, ["moments"]]}), 2),
        (GoodnessClassifier({"name": "gaussian", "width": [1, 2]}), 2),
        (SimilarityClassifier({"name": "polynomial", "degree": [2, 3]}, lam=[1, 2, 3]), 2),
    ],
)
def test_a_list_is_a_grid_only_where_the_setting_takes_one_value(model, count):
    assert len(candidates_of(model)) == count
    check_candidates(model)


class Vague(Neighbours):
    def __init__(self, k=None, sizes: Sequence[int] | None = None):
        self.k = k
        self.sizes = sizes

    def _fit(self, task):
        super()._fit(task)
        self.k_ = np.max(self.k)

    def _decide(self, X):
        return KNeighborsClassifier(self.k_).fit(self.rows_, self.y_).predict_proba(X)


def test_a_guess_is_announced_and_can_be_overruled():
    with pytest.warns(TuningWarning, match="k takes a list, so the list was taken as one value"):
        assert fit(Vague([1, 9])).k == [1, 9]
    with pytest.warns(TuningWarning, match="taken as a grid"):
        assert len(table(Vague([1, 9]).set_params(validator="source_cv"))) == 2
    assert len(table(Vague({"grid": [1, 9]}, sizes=[64, 32]))) == 2
    assert fit(Vague({"grid": [[1, 9]]})).k == [1, 9]


class Ignores(Neighbours):
    def __init__(self, k: int = 1, sizes: Sequence[int] = (), validator="source_cv"):
        self.k = k
        self.sizes = sizes
        self.validator = validator


class TunesItself(Ignores):
    def _fit(self, task):
        super()._fit(task)
        assert callable(registry.make("validator", self.validator).judge(task, SCORINGS["accuracy"]))
        self.validation_ = [{"size": size, "score": 0.5, "selected": size == 2} for size in self.sizes]


class OnlyReports(Ignores):
    def _fit(self, task):
        super()._fit(task)
        self.validation_ = [{"score": 0.5, "selected": True}]


class Delegates(Ignores):
    def _fit(self, task):
        self.inner_ = SourceOnly(C=list(self.sizes), validator=self.validator).fit(task.X, task.y)


@pytest.mark.filterwarnings("error")
def test_a_plugin_cannot_ignore_its_validator_unnoticed():
    assert table(Ignores([60, 5]))["selected"].tolist() == [False, True]
    with pytest.warns(TuningWarning, match=r"validator=source_cv chose nothing.* sizes=\[1, 2\] is one value"):
        assert len(table(Ignores(sizes=[1, 2]))) == 1
    assert table(TunesItself(sizes=[1, 2]))["size"].tolist() == [1, 2]
    assert len(fit(Delegates(sizes=[1, 2])).inner_.validation_) == 2
    for model in OnlyReports(), AdaptiveClassifier("gaussian", validator="source_cv"):
        with pytest.warns(TuningWarning, match="chose nothing"):
            fit(model)


def test_a_similarity_classifiers_other_settings_join_its_own_grid():
    def model(max_landmarks):
        return SimilarityClassifier({"name": "gaussian", "width": [1, 2]}, lam=[0.1, 1], max_landmarks=max_landmarks)

    joint, apart = fit(model([3, 40])), {count: fit(model(count)) for count in (3, 40)}
    found = pd.DataFrame(joint.validation_)
    assert found["score"].tolist() == [record["score"] for each in apart.values() for record in each.validation_]
    np.testing.assert_allclose(joint.coef_, apart[found["max_landmarks"][found["selected"]].item()].coef_)


class Flips(SimilarityClassifier):
    def __init__(self, flip: bool = False):
        super().__init__("linear", lam=0.1)
        self.flip = flip

    def _decide(self, X):
        return super()._decide(X) * (-1 if self.flip else 1)


def test_a_subclass_of_it_is_scored_with_its_own_code():
    assert table(Flips([True, False]).set_params(validator="source_cv"))["selected"].tolist() == [False, True]


def test_each_class_weight_of_a_grid_is_applied():
    heavy = {0: 1000}
    model = SourceOnly(class_weight=[heavy, None], validator="source_cv")
    assert table(model)["selected"].tolist() == [False, True]
    first = fit(model.set_params(validator="none")).predict_proba(X)
    np.testing.assert_allclose(first, fit(SourceOnly(class_weight=heavy)).predict_proba(X))


@pytest.mark.parametrize("validator", ["reverse", "skada_mixval"])
def test_the_default_method_is_tuned_on_a_table_with_labelled_rows_and_a_class_of_one_row(validator):
    frame = pd.DataFrame(ROWS, columns=list("abc")).assign(site=np.where(ROWS[:, 0] > 0.3, "east", "west"))
    model = AdaptiveClassifier(learners=[["logistic"], ["kernel"]], validator=validator)
    model.fit(
        frame[:90],
        ["rare", *map(str, y[1:])],
        X_target=frame[95:],
        X_labelled=frame[90:95],
        y_labelled=list(map(str, y_target[:5])),
    )
    assert [record["score"] > 0.5 for record in model.validation_] == [True, True]
    assert len(model.learners) == 1


def test_a_candidate_that_fails_is_reported_and_left_out():
    with pytest.warns(TuningWarning, match="1 of 2 candidates failed"):
        found = table(SourceOnly(C=[-1, 1]))
    assert found["selected"].tolist() == [False, True]
    assert "positive" in found["error"][0]


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (SourceOnly(C=[]), "is empty"),
        (SourceOnly(C=[-1, -2]), "No candidate.*positive"),
        (SourceOnly(validator="revers"), "Did you mean 'reverse'"),
        (SourceOnly(preprocessor=[None, StandardScaler()]), "can't be a grid"),
        (AdaptiveClassifier(hedging=[0.5, 2]), "from 0 to 1"),
        (TargetOracle(y_target, C=[1, 2]), "validator=oracle"),
        (ScikitLearn(params={"C": range(1, 200), "gamma": range(1, 200)}), "more than 10,000"),
    ],
)
def test_bad_grids_are_refused(model, cause):
    with pytest.raises(DaframeError, match=cause):
        fit(model)
