"""Other libraries' estimators: they predict the same after a round trip, and altered indices are refused."""

import numpy as np
import pytest
from lightgbm import LGBMClassifier
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import (
    GradientBoostingClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
    StackingClassifier,
    VotingClassifier,
)
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import all_estimators

from daframe import storage
from daframe.errors import DaframeError
from daframe.methods.scikit_learn import ScikitLearn
from daframe.storage import boosters, scikit_learn

pytestmark = pytest.mark.filterwarnings("ignore")

rng = np.random.default_rng(0)
X = np.column_stack([rng.integers(0, 5, 90), rng.random((90, 2))])
y = (X[:, 0] % 2 + (X[:, 1] > 0.5)).astype(int)


def plain_classifiers():
    for name, cls in all_estimators("classifier"):
        try:
            classifier = cls()
        except TypeError:  # It wraps others.
            continue
        if name != "SelfTrainingClassifier" and not name.endswith("Chain"):
            sizes = {"n_estimators": 3, "max_iter": 3, "Cs": 2, "radius": 9}
            yield classifier.set_params(**{key: sizes[key] for key in sizes.keys() & classifier.get_params().keys()})


def categorical_boosting():
    return HistGradientBoostingClassifier(max_iter=3, min_samples_leaf=3, categorical_features=[0])


def lightgbm(**settings):
    return LGBMClassifier(n_estimators=3, min_child_samples=3, min_data_per_group=3, verbose=-1, n_jobs=1, **settings)


LOGISTIC = LogisticRegression(max_iter=5)
COMPOSED = [
    categorical_boosting(),
    lightgbm(),
    lightgbm(min_split_gain=1e9),
    lightgbm(boosting_type="rf", subsample=0.5, subsample_freq=1),
    KNeighborsClassifier(algorithm="ball_tree", metric="manhattan"),
    CalibratedClassifierCV(RandomForestClassifier(2), method="isotonic", cv=2),
    GridSearchCV(LOGISTIC, {"C": [1, 2]}, scoring="accuracy", cv=2),
    VotingClassifier([("a", LOGISTIC), ("b", DecisionTreeClassifier())]),
    StackingClassifier([("a", LOGISTIC)], cv=2),
    make_pipeline(SimpleImputer(), FunctionTransformer(np.log1p), SelectKBest(k=2), StandardScaler(), SVC()),
    make_pipeline(make_column_transformer((OneHotEncoder(), [0]), remainder="passthrough"), LOGISTIC),
]


def again(value, folder):
    storage.write(value, folder / "model.zip")
    return storage.read(folder / "model.zip")[0]


@pytest.mark.parametrize("labels", [y, y % 2], ids=["three", "two"])
@pytest.mark.parametrize("classifier", [*plain_classifiers(), *COMPOSED], ids=lambda each: type(each).__name__)
def test_a_classifier_predicts_the_same(classifier, labels, tmp_path):
    if type(classifier).__name__ == "QuadraticDiscriminantAnalysis":
        classifier = clone(classifier).set_params(reg_param=0.1)
    fitted = clone(classifier).fit(X, labels)
    loaded = again(fitted, tmp_path)
    for method in "predict", "predict_proba", "decision_function":
        if hasattr(fitted, method):
            np.testing.assert_allclose(getattr(loaded, method)(X), getattr(fitted, method)(X), rtol=1e-12)


def test_a_classifier_fitted_with_metadata_routing(tmp_path):
    with config_context(enable_metadata_routing=True):
        fitted = CalibratedClassifierCV(cv=2).fit(X, y)
        np.testing.assert_allclose(again(fitted, tmp_path).predict_proba(X), fitted.predict_proba(X))


def test_lightgbm_keeps_its_categories_and_gaps(tmp_path):
    rows = np.where(np.random.default_rng(0).random(X.shape) < 0.1, np.nan, X)
    booster = lightgbm().fit(rows, y, categorical_feature=[0]).booster_
    assert "cat_threshold" in booster.model_to_string()
    np.testing.assert_array_equal(again(booster, tmp_path).predict(rows), booster.predict(rows))


def test_a_parameter_that_the_writer_lacked_or_had_deprecated_has_its_default(tmp_path):
    fitted = clone(LOGISTIC).fit(X, y)
    del fitted.tol
    fitted.fit_intercept = "deprecated"
    assert again(fitted, tmp_path).get_params() == LOGISTIC.get_params()


@pytest.mark.parametrize(
    ("field", "value"),
    [("left_child", 10**6), ("right_child", 0), ("right_child", -1), ("feature", 3), ("feature", -2)],
)
def test_a_tree_cannot_point_outside_itself(field, value):
    fields = scikit_learn.tree_fields(DecisionTreeClassifier().fit(X, y).tree_)
    fields["state"]["nodes"][field][0] = value
    with pytest.raises(DaframeError, match="damaged"):
        scikit_learn.build_tree(**fields)


def first_node(field, value):
    def alter(model):
        tree = next(tree for tree in model._predictors[0] if tree.nodes["is_categorical"][0])
        tree.nodes[field][0] = value

    return alter


@pytest.mark.parametrize(
    ("classifier", "alter"),
    [
        (DecisionTreeClassifier(), lambda model: setattr(model, "n_features_in_", 1)),
        (DecisionTreeClassifier(), lambda model: setattr(model, "_validate_X_predict", np.positive)),
        (RandomForestClassifier(2), lambda model: model.estimators_.append(DecisionTreeClassifier().fit(X @ X.T, y))),
        (
            GradientBoostingClassifier(n_estimators=2),
            lambda model: setattr(model, "estimators_", model.estimators_.reshape(1, 6)),
        ),
        (categorical_boosting(), first_node("left", 10**6)),
        (categorical_boosting(), first_node("right", 0)),
        (categorical_boosting(), first_node("feature_idx", 3)),
        (categorical_boosting(), first_node("feature_idx", 1)),
        (categorical_boosting(), first_node("bitset_idx", 99)),
        (KNeighborsClassifier(), lambda model: model._y.fill(7)),
        (SVC(), lambda model: setattr(model, "_dual_coef_", model._dual_coef_[:, :1])),
    ],
)
def test_parts_that_do_not_fit_together_are_refused(classifier, alter, tmp_path):
    fitted = clone(classifier).fit(X, y)
    alter(fitted)
    with pytest.raises(DaframeError, match="damaged"):
        again(fitted, tmp_path)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("left_child=", "left_child=1 "),
        ("left_child=-", "left_child="),
        ("right_child=-", "right_child=-99"),
        ("split_feature=", "split_feature=9"),
        ("num_leaves=", "num_leaves=9"),
        ("cat_boundaries=0 ", "cat_boundaries=0 9"),
        ("num_tree_per_iteration=3", "num_tree_per_iteration=9"),
        ("num_class:3", "num_class:9"),
    ],
)
def test_lightgbm_gets_no_text_that_points_outside_a_tree(old, new):
    text = lightgbm(num_leaves=2).fit(X, y, categorical_feature=[0]).booster_.model_to_string()
    assert old in text
    with pytest.raises(DaframeError, match="damaged"):
        boosters.build_booster(text.replace(old, new), None)


class Unlisted(ClassifierMixin, BaseEstimator):
    pass


@pytest.mark.parametrize(
    ("classifier", "cause"),
    [
        (Unlisted(), "Unlisted, which daframe won't load"),
        (make_pipeline(FunctionTransformer(lambda rows: rows), LOGISTIC), "<lambda>"),
        (lightgbm(linear_tree=True), "linear trees"),
        (ScikitLearn(lightgbm(linear_tree=True)), "linear trees"),
    ],
)
def test_what_cannot_be_stored_is_known_before_the_fit(classifier, cause):
    with pytest.raises(DaframeError, match=f"couldn't be saved: .*{cause}"):
        storage.check_storable(classifier)


@pytest.mark.parametrize("classifier", [RandomForestClassifier(2), SVC(kernel="precomputed")])
def test_the_check_leaves_a_storable_classifier_unfitted(classifier):
    storage.check_storable(classifier)
    assert not hasattr(classifier, "classes_")
