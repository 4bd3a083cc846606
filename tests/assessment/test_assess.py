import html
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn import metrics
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from daframe import AdaptiveClassifier, DaframeError, assess
from daframe.diagnostics.training_rows import training_rows_finding

NUMBERS = ["debt", "age"]


@pytest.fixture(scope="module")
def model(loans):
    columns = make_column_transformer((OneHotEncoder(), ["use"]), remainder="passthrough")
    return make_pipeline(columns, LogisticRegression()).fit(*loans(800, 0)[:2])


@pytest.fixture(scope="module")
def domains(loans):
    return *loans(800, 1)[:2], *loans(1000, 2, move=0.6)[:2]


@pytest.fixture(scope="module")
def report(model, domains):
    return assess(model, *domains[:3], y_target=domains[3], positive="bad")


def test_the_measured_scores_are_scikit_learns_and_the_intervals_hold_them(model, domains, report):
    X_target, bad = domains[2], domains[3] == "bad"
    called, risk = model.predict(X_target) == "bad", model.predict_proba(X_target)[:, 0]
    truth = {
        "accuracy": metrics.accuracy_score(bad, called),
        "balanced_accuracy": metrics.balanced_accuracy_score(bad, called),
        "auc": metrics.roc_auc_score(bad, risk),
        "f1": metrics.f1_score(bad, called),
        "precision": metrics.precision_score(bad, called),
        "recall": metrics.recall_score(bad, called),
        "brier": metrics.brier_score_loss(bad, risk),
    }
    assert set(report.estimates) == set(truth)
    for name, (_, low, high) in report.estimates.items():
        assert report.result.metrics[f"{name}/target"] == pytest.approx(truth[name])
        assert low <= truth[name] <= high, name


def test_the_targets_labels_change_no_estimate_or_verdict(model, domains, report):
    blind = assess(model, *domains[:3], positive="bad")
    assert (blind.estimates, blind.verdict, blind.findings) == (report.estimates, report.verdict, report.findings)
    assert any("shifted in 'debt'" in finding for finding in blind.findings)
    assert blind.result.tables["reliance"]["column"][0] == "debt"


def test_it_writes_its_page_and_shows_it_in_a_notebook(report, tmp_path):
    report.to_html(tmp_path / "new" / "page.html")
    page = (tmp_path / "new" / "page.html").read_text(encoding="utf-8")
    assert "Confusion matrix" in page and "landmark" not in page
    assert html.unescape(report._repr_html_().split('srcdoc="')[1].split('"')[0]) == page
    assert "The positive class is 'bad'" in repr(report)


@pytest.mark.parametrize("convert", [pl.from_pandas, pa.Table.from_pandas, np.asarray, sparse.coo_matrix])
def test_the_model_gets_rows_of_the_users_own_type(domains, convert):
    X, y, X_target = convert(domains[0][NUMBERS]), domains[1], convert(domains[2][NUMBERS])
    inner, seen = LogisticRegression().fit(X, y), set()

    class Watching:
        def predict(self, rows):
            return inner.predict(rows)

        def predict_proba(self, rows):
            seen.add("sparse" if sparse.issparse(rows) else type(rows))
            return inner.predict_proba(rows)

    found = assess(Watching(), X, y, X_target)
    assert len(seen) == 1 and len(found.result.tables["reliance"]) == 2
    _, low, high = found.estimates["accuracy"]
    assert low < inner.score(X_target, domains[3]) < high


@pytest.mark.parametrize("only_classes", [False, True])
def test_a_model_without_probabilities(loans, domains, only_classes):
    (train, labels, _), (X, y, _), (new, truth, _) = (loans(800, seed) for seed in range(3))
    ridge = RidgeClassifier().fit(train[NUMBERS], labels)

    class Rule:
        predict = ridge.predict

    found = assess(Rule() if only_classes else ridge, X[NUMBERS], y, new[NUMBERS])
    assert found.estimates["accuracy"][0] == pytest.approx(ridge.score(new[NUMBERS], truth), abs=0.05)
    assert ("only classes" if only_classes else "decision values") in found.result.notes[0]


def test_a_list_of_texts_with_a_missing_label_and_a_class_that_no_row_has():
    rng = np.random.default_rng(0)
    words = [[f"word{k}{j}" for j in range(4)] + ["the", "of", "and"] for k in range(3)]

    def texts(y):
        return [" ".join(rng.choice(words[k], 7)) for k in y]

    fitted = make_pipeline(CountVectorizer(), LogisticRegression()).fit(texts([0, 1, 2] * 40), [0, 1, 2] * 40)
    found = assess(fitted, texts([0, 2] * 50), [None, 2] + [0, 2] * 49, texts([0, 2] * 50))
    assert found.estimates["accuracy"][0] > 0.8
    assert list(found.result.tables["by_class"]["rows"]) == [49, 0, 50]
    assert "No labelled row has the class 1" in " ".join(found.result.notes)


@pytest.mark.parametrize("learner", [RandomForestClassifier(30, random_state=0), HistGradientBoostingClassifier()])
def test_training_rows_are_told_from_held_out_ones(loans, learner):
    (train, labels, _), (held_out, y, _), (new, _, _) = (loans(600, seed, seed // 2) for seed in range(3))
    learner.fit(train[NUMBERS], labels)
    fooled, honest = (
        assess(learner, train[NUMBERS], labels, new[NUMBERS]),
        assess(learner, held_out[NUMBERS], y, new[NUMBERS]),
    )
    assert "training rows" in fooled.findings[0] and fooled.result.metrics["verdict/level"] < 2
    assert not any("training rows" in finding for finding in honest.findings)


def test_an_adaptive_classifier_reports_its_own_estimate_and_is_left_as_it_was(loans):
    (X, y, _), (new, _, _), (later, _, _) = (loans(200, seed) for seed in range(3))
    fitted = AdaptiveClassifier(learners=["logistic"]).fit(X, y, X_target=new)
    own = fitted.estimate_accuracy()
    found = assess(fitted, X, y, new)
    assert found.estimates["accuracy"] == own and "Which landmarks decide?" in found.to_html()
    assert list(found.result.predictions["prediction"]) == list(fitted.predict(new))
    other = assess(fitted, X, y, later)
    assert other.estimates["accuracy"] != own == fitted.estimate_accuracy()
    assert "estimated anew" in other.result.notes[0]


def test_bad_arguments_are_named(model, domains):
    X, y, new, _ = domains
    regressor = LinearRegression().fit(X[NUMBERS], X["age"])
    for arguments, words in [
        ((LogisticRegression(), X[NUMBERS], y, new[NUMBERS]), "fitted classifier"),
        ((AdaptiveClassifier(), X, y, new), "fitted classifier"),
        (("model", X, y, new), "has no `predict`"),
        ((regressor, X[NUMBERS], y == "bad", new[NUMBERS]), "not regression"),
        ((model, X, y[1:], new), "800 rows, and y 799"),
        ((model, X, (y == "bad").astype(int), new), "the model's classes are 'bad', 'good'"),
        ((model, X, y, new[NUMBERS]), "fails on X_target"),
        ((model, X, y, new[:0]), "X_target has no rows"),
        ((model, X, pd.Series(["bad"] * len(y)), new), "two classes"),
    ]:
        with pytest.raises(DaframeError, match=words):
            assess(*arguments)
    with pytest.raises(DaframeError, match="Unknown class"):
        assess(model, X, y, new, positive="fine")


@pytest.mark.slow
def test_it_needs_neither_hydra_nor_mlflow():
    program = """
import sys
sys.modules.update(dict.fromkeys(["hydra", "omegaconf", "mlflow"]))
from sklearn.datasets import load_iris
from sklearn.linear_model import RidgeClassifier
from daframe import assess
X, y = load_iris(return_X_y=True)
print(assess(RidgeClassifier().fit(X[::3], y[::3]), X[1::3], y[1::3], X[2::3]).to_html())
"""
    done = subprocess.run([sys.executable, "-X", "utf8", "-c", program], capture_output=True, encoding="utf-8")
    assert "Assessment of RidgeClassifier" in done.stdout, done.stderr


def test_no_random_state_means_zero(model, domains, report):
    again = assess(model, *domains[:3], positive="bad", random_state=None)
    pd.testing.assert_frame_equal(again.result.tables["reliance"], report.result.tables["reliance"])
    assert again.estimates == report.estimates


def test_a_linear_model_s_training_rows_are_noticed_and_other_rows_are_not():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(12, 400, 8))
    y = X[..., 0] + rng.logistic(size=(12, 400)) > 0
    fitted = LogisticRegression().fit(X[0], y[0])
    assert "training rows" in assess(fitted, X[0], y[0], X[1]).findings[0]
    for rows, labels in zip(X[2:], y[2:].astype(int), strict=True):
        probabilities = fitted.predict_proba(rows)
        assert training_rows_finding(labels, probabilities.argmax(axis=1), probabilities, probabilities, rows) is None
