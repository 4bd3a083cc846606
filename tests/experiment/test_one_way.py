"""Data flows one way: into the model, and from there into the Result."""

from dataclasses import FrozenInstanceError, replace

import joblib
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn import config_context

from daframe import DaframeError, SimilarityClassifier, registry
from daframe.datasets import Domains
from daframe.encoders import Encoder
from daframe.experiment import runner
from daframe.experiment.result import Result
from daframe.methods.baselines import SourceOnly
from daframe.reporting import summary, write_report
from daframe.validators import SCORINGS


def patients(seed, shift=0.0, n=80):
    rng = np.random.default_rng(seed)
    y = np.arange(n) % 2
    table = {"dose": rng.normal(3 * y + shift), "age": rng.normal(50, 10, n), "ward": rng.choice(["east", "west"], n)}
    return pd.DataFrame(table), y


DATA = Domains(*patients(0), *patients(1, shift=1.5), *patients(2, shift=1.5))


def run(method="source_only", data=DATA, **sections):
    method = {"name": method} if isinstance(method, str) else method
    return runner.run({"seed": 0, "dataset": {"name": "moons"}, "method": method, **sections}, data)


@pytest.fixture
def register(monkeypatch):
    for kind in registry.KINDS:
        registry.plugins(kind)
    monkeypatch.setattr(registry, "_plugins", dict(registry._plugins))
    return registry.register


@pytest.mark.parametrize("method", ["adaptive", "sf"])
def test_no_step_changes_the_model_or_what_an_earlier_one_logged(method, monkeypatch):
    def watched(step):
        def evaluate(fitted):
            model, tables = joblib.hash(fitted.predictor), {n: t.copy() for n, t in fitted.result.tables.items()}
            step(fitted)
            assert joblib.hash(fitted.predictor) == model
            assert all(table.equals(fitted.result.tables[name]) for name, table in tables.items())

        return evaluate

    monkeypatch.setattr(runner, "DIAGNOSTICS", tuple(map(watched, runner.DIAGNOSTICS)))
    assert "verdict" in run(method).texts


def test_the_model_is_complete_without_diagnostics():
    model = run(diagnostics=False).predictor
    moved = patients(3, shift=9)[0]
    assert "'dose'" in model.drift.check(model.conform(moved), model.prepare(moved))[0]
    with pytest.raises(FrozenInstanceError):
        model.decision = None


def test_a_result_refuses_a_second_value():
    result = Result({})
    result.log("known", 1)
    result.log("undefined", np.nan)
    result.texts["known"] = "One."
    for again in (
        lambda: result.log("known", 2),
        lambda: result.log("undefined", 2),
        lambda: result.texts.update(known="Two."),
    ):
        with pytest.raises(KeyError, match="already"):
            again()


@pytest.mark.parametrize("method", ["source_only", "sf"])
def test_a_model_takes_any_named_table_and_keeps_a_frames_index(method):
    result = run(method, diagnostics=False)
    model, rows = result.predictor, DATA.X_target.iloc[:, ::-1].set_axis(["twice", *range(78), "twice"])
    expected = result.predictions[["probability_0", "probability_1"]]
    assert model.predict(rows).equals(result.predictions.set_axis(rows.index))
    assert model.predict_proba(rows).index.equals(rows.index)
    for table in (rows, pa.Table.from_pandas(rows, preserve_index=False), rows.to_dict("list")):
        np.testing.assert_allclose(model.predict_proba(table)[[0, 1]], expected, atol=1e-6)


def test_the_global_output_setting_changes_no_result():
    with config_context(transform_output="pandas"):
        found = run("adaptive").predictions
    assert found.equals(run("adaptive").predictions)


def test_a_row_that_cannot_be_encoded_keeps_its_place_and_is_neither_fitted_nor_scored(register, tmp_path):
    @register("encoder", "lengths")
    class Lengths(Encoder):
        takes = ("text",)

        def fit(self, values, kind):
            return self

        def transform(self, values):
            return np.array([[np.nan if "damaged" in value else len(value) / 40] for value in values])

        def describe(self):
            return "its length"

    def with_notes(rows, y, damaged):
        notes = [f"a note in several words on case {k}{' and more' * 3 * label}" for k, label in enumerate(y)]
        return rows.assign(note=[note + " damaged" if k in damaged else note for k, note in enumerate(notes)])

    data = replace(
        DATA,
        X=with_notes(DATA.X, DATA.y, [0]),
        X_target=with_notes(DATA.X_target, DATA.y_target, [2, 5]),
        X_test=with_notes(DATA.X_test, DATA.y_test, [7]),
    )
    result = run("sf", data, encoder={"name": "lengths"}, labels={"use": "fit", "count": 78})
    found, model = result.predictions, result.predictor
    assert np.flatnonzero(found["prediction"].isna()).tolist() == [2, 5] and found.iloc[2].isna().all()
    assert model.method.model_.n_candidates == 79
    assert result.metrics["accuracy/target"] == np.mean((found["prediction"] == data.y_target).drop([2, 5]))
    assert not {3, 6} & set(result.tables["to_label"]["row"])
    assert "2 target rows" in " ".join(result.notes)
    assert model.predict(data.X_target).equals(found)
    assert model.predict(data.X_target[2:3]).columns.equals(found.columns)
    assert model.predict_proba(data.X_target).isna().sum().tolist() == [2, 2]
    with pytest.raises(DaframeError, match="positions 2, 5"):
        model.method.predict(data.X_target)
    assert run("target_oracle", data, encoder={"name": "lengths"}).metrics["accuracy/target"] > 0.85


def test_only_a_plugin_that_asks_gets_the_targets_labels_and_is_an_oracle(register):
    @register("method", "ordinary")
    class Ordinary(SourceOnly):
        def __init__(self, pairs=3, y_target=None, divergence="kl", class_shares=None, C=1):
            vars(self).update(pairs=pairs, y_target=y_target, divergence=divergence, class_shares=class_shares, C=C)

    @register("method", "asking")
    class Asking(Ordinary):
        receives = ("y_target",)

    assert registry.get("method", "ordinary").keys == ["pairs", "y_target", "divergence", "class_shares", "C"]
    result = run({"name": "ordinary", "pairs": 5}, decision={"class_shares": [0.5, 0.5]}, diagnostics=False)
    method = result.predictor.method
    assert not result.oracle and (method.pairs, method.y_target, method.class_shares) == (5, None, None)
    result = run("asking", diagnostics=False)
    assert result.oracle and result.predictor.method.y_target is DATA.y_target


def test_class_shares_may_be_given_by_either_key_but_not_differently():
    method = {"name": "adaptive", "class_shares": {"1": 0.3}}
    with pytest.raises(DaframeError, match="disagree"):
        run(method, decision={"class_shares": {"1": 0.6}})
    result = run(method)
    assert result.texts["class_balance"] == "as given"
    assert result.tables["class_balance"]["target"].tolist() == pytest.approx([0.7, 0.3])


@pytest.mark.parametrize(
    ("y", "predicted", "n_classes", "expected"),
    [([0, 0, 0], [0, 0, 0], 2, 1), ([0, 0, 0], [0, 0, 1], 2, 0), ([0, 0, 1, 1], [0, 2, 1, 1], 3, (2 / 3 + 1) / 2)],
)
def test_f1_skips_the_classes_that_the_target_lacks(y, predicted, n_classes, expected):
    assert SCORINGS["f1"](np.array(y), np.array(predicted), np.ones(len(y)), n_classes) == pytest.approx(expected)


def test_what_a_method_adds_reaches_the_predictions_the_summary_and_the_verdict(register, tmp_path):
    @register("method", "talkative")
    class Talkative(SourceOnly):
        findings_ = (("suspected_leak", "dose", "dose may give the label away."),)

        def predict_unadapted(self, X):
            return 1 - self.predict(X)

    easy = Domains(*patients(0, n=300), *patients(1, n=300))
    assert run(data=easy).texts["verdict"].startswith("This looks sound.")
    result = run("talkative", easy)
    assert result.predictions["unadapted_prediction"].equals(1 - result.predictions["prediction"])
    assert result.texts["verdict"].startswith("Use with care. The label may leak into 'dose'")
    assert "dose may give the label away." in summary(result)
    assert "dose may give the label away." in write_report(result, tmp_path).read_text()


@pytest.mark.parametrize("columns", [["dose", "age", "ward"], ["age", "dose"]], ids=["prepared", "raw"])
def test_the_column_that_holds_the_signal_is_named_beside_its_shift(columns):
    result = run(data=Domains(DATA.X[columns], DATA.y, DATA.X_target[columns]))
    first, *others = result.tables["reliance"].itertuples()
    assert first.column == "dose" and first.reliance > 0.2 > 2 * max(row.reliance for row in others)
    assert first.shift == result.tables["shift"].set_index("column")["shift"]["dose"]
    assert "relies most on 'dose'. It shifted" in summary(result)


def test_a_column_that_was_handled_is_named_once_and_only_a_leak_counts_against_the_verdict():
    (X, y), (X_target, y_target) = patients(0, n=300), patients(1, n=300)
    converted = run(data=Domains(X, y, X_target.assign(dose=X_target["dose"] * 1000 + 5000), y_target))
    assert converted.tables["handled"]["column"].tolist() == ["dose"]
    assert "shifted" not in converted.texts["reliance"]
    assert converted.tables["findings"].empty and converted.texts["verdict"].startswith("This looks sound.")

    leaking = run(data=Domains(X.assign(flag=y), y, X_target.assign(flag=np.arange(300) // 150), y_target))
    assert "'flag'" in leaking.texts["verdict"] and leaking.metrics["verdict/level"] < 2


def test_the_texts_say_which_similarity_they_describe_and_whether_it_predicts(register, tmp_path):
    @register("method", "contrary")
    class Contrary(SimilarityClassifier):
        similarity_note_ = "They describe a stand-in."

        def _decide(self, X):
            return -super()._decide(X)

    texts = run("sf").texts
    assert "similarity=gaussian" in texts["similarity"] and "surrogate" not in texts["landmarks"]
    page = write_report(run("contrary"), tmp_path).read_text()
    assert "They describe a stand-in." in page and "is a surrogate" in page and "for 0% of the target" in page
