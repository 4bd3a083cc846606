"""What every method gets from `Method`: tables, labels, weights and labelled target rows."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn import config_context
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from daframe import DaframeError
from daframe.methods.baselines import SourceOnly
from daframe.methods.labels import read_shares
from daframe.methods.scikit_learn import ScikitLearn

RNG = np.random.default_rng(0)
y = np.arange(90) % 3 + 1
NUMBERS = pd.DataFrame({"a": RNG.normal(y), "b": RNG.normal(size=90) * 50})
TABLE = NUMBERS.assign(ward=np.where(y == 1, "east", "west"), gaps=np.where(y == 2, np.nan, RNG.normal(size=90)))


class Spy(SourceOnly):
    def _fit(self, task):
        self.task_ = task
        super()._fit(task)
        self.own_predictions_ = self.predict(task.X)


class Separate(Spy):
    prepares_tables = separates_labelled = applies_class_weight = True


@pytest.mark.parametrize("table", [NUMBERS, TABLE], ids=["numbers", "mixed"])
@pytest.mark.parametrize("form", [pd.DataFrame, pa.table, lambda frame: frame.to_dict("list")])
def test_any_named_table_is_matched_by_name(table, form):
    backwards = table[table.columns[::-1]]
    expected = SourceOnly().fit(table, y, X_target=table).predict_proba(table)
    model = SourceOnly().fit(form(table), y, X_target=form(backwards))
    np.testing.assert_allclose(model.predict_proba(form(backwards.assign(extra=1))), expected)
    assert list(model.feature_names_in_) == list(table)
    with pytest.raises(DaframeError, match=r"Missing: '?a"):
        model.predict(form(table.drop(columns="a")))


def test_only_tables_that_need_it_are_prepared():
    np.testing.assert_array_equal(Spy().fit(NUMBERS, y).task_.X, NUMBERS)
    assert Separate().fit(NUMBERS, y).task_.layout.origins == ["a", "b"]
    task = Spy().fit(TABLE, y).task_
    assert np.isfinite(task.X).all() and np.isnan(task.native.X).sum() == 30
    assert task.native.layout.kinds.count("category") == 1


def test_a_fit_may_predict_its_own_prepared_rows():
    model = Spy().fit(TABLE, y)
    np.testing.assert_array_equal(model.own_predictions_, model.predict(TABLE))


def test_labelled_rows_are_pooled_and_weighted_unless_the_method_does_that():
    arguments = {"X": TABLE, "y": y, "X_labelled": TABLE[:2], "y_labelled": [3, 4]}
    pooled = Spy(class_weight={3: 5}).fit(**arguments).task_
    assert pooled.X_labelled is None and pooled.X.shape[0] == pooled.native.X.shape[0] == 92
    assert pooled.y[-2:].tolist() == [2, 3] and pooled.weights[-4:].tolist() == [1, 5, 5, 1]

    model = Separate(class_weight={3: 5})
    task = model.make_task(TABLE, y, None, None, TABLE[:2], [3, 4], None)
    assert task.X.shape[0] == 90 and task.y_labelled.tolist() == [2, 3] and (task.weights == 1).all()
    assert model.class_weight_.tolist() == [1, 1, 5, 1]


@pytest.mark.parametrize(
    "model",
    [
        SourceOnly(class_weight={1: 50, 2: 1}),
        SourceOnly(class_weight={"1": 50}),
        ScikitLearn("sklearn.linear_model.LogisticRegression", {"class_weight": {"1": 50, "2": 1}}),
        ScikitLearn(make_pipeline(StandardScaler(), LogisticRegression(class_weight={1: 50, 2: 1}))),
    ],
)
def test_class_weights_name_the_users_classes(model):
    X = StandardScaler().fit_transform(NUMBERS)
    expected = LogisticRegression(C=getattr(model, "C", 1), class_weight={1: 50}, max_iter=1000).fit(X, y)
    np.testing.assert_allclose(model.fit(X, y).predict_proba(X), expected.predict_proba(X), atol=1e-3)


def test_other_parameters_that_name_a_class_do_too():
    assert set(ScikitLearn(DummyClassifier(strategy="constant", constant=1)).fit(NUMBERS, y).predict(NUMBERS)) == {1}


@pytest.mark.parametrize("labels", [y, y > 1, y.astype(float)], ids=["whole", "truth", "float"])
def test_labels_held_as_objects_are_fitted_and_scored(labels):
    model = SourceOnly().fit(NUMBERS, labels.astype(object))
    assert model.classes_.dtype == labels.dtype
    assert model.score(NUMBERS, pd.Series(labels, dtype=object)) == np.mean(model.predict(NUMBERS) == labels)


def test_labels_that_differ_by_case_or_spaces_are_one_class():
    clean = np.where(y > 1, "yes", "no").astype(object)
    untidy = clean.copy()
    untidy[:3] = ["No ", "YES", "yes\xa0"]
    model = SourceOnly().fit(NUMBERS, untidy, X_labelled=NUMBERS[:1], y_labelled=["NO"])
    assert model.classes_.tolist() == ["no", "yes"]
    assert model.score(NUMBERS, untidy) == model.score(NUMBERS, clean)
    assert SourceOnly().fit(NUMBERS, np.where(y > 1, "a", "A")).classes_.tolist() == ["A", "a"]


def test_too_many_classes_are_called_continuous_only_if_they_are_numbers():
    X = np.zeros((201, 1))
    with pytest.raises(DaframeError, match=r"^The label has 201 classes"):
        SourceOnly().fit(X, [f"kind {k}" for k in range(201)])
    with pytest.raises(DaframeError, match="looks continuous"):
        SourceOnly().fit(X, np.arange(201))


def test_the_global_output_setting_changes_nothing():
    expected = SourceOnly().fit(TABLE, y).predict_proba(TABLE)
    with config_context(transform_output="pandas"):
        np.testing.assert_array_equal(SourceOnly().fit(TABLE, y).predict_proba(TABLE), expected)


@pytest.mark.parametrize("given", [[0.2, 0.3, 0.5], {1: 0.2, 2: 0.3}, {"3": 0.5, "1.0": 0.2}, np.array([2, 3, 5]) / 10])
def test_shares_are_read_in_any_form(given):
    np.testing.assert_allclose(read_shares(given, np.array([1, 2, 3]), "shares"), [0.2, 0.3, 0.5])


def test_a_preprocessor_of_your_own_gets_the_rows_as_they_are():
    texts = [f"word{label} and others" for label in y]
    assert SourceOnly(preprocessor=TfidfVectorizer()).fit(texts, y, X_target=texts[:9]).score(texts, y) == 1
    only_a = make_column_transformer((StandardScaler(), ["a"]))
    model = SourceOnly(preprocessor=only_a).fit(TABLE, y, X_target=TABLE[["a"]])
    np.testing.assert_array_equal(model.predict(TABLE[["a"]]), model.predict(TABLE.iloc[:, ::-1]))
