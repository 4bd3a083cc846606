"""Decisions, labels, shift, views and the verdict, through whole runs."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.stats import binomtest

from daframe import DaframeError
from daframe.datasets import Domains
from daframe.datasets.writing import write_csv
from daframe.experiment import runner
from daframe.experiment.model_file import load_model, save_model
from daframe.experiment.result import Result
from daframe.reporting import summary, write_report

QUICK = {"seed": 0, "method": {"name": "sf", "lam": 0.5}, "validator": {"name": "none"}}


def patients(n, seed, shift=0.0):
    rng = np.random.default_rng(seed)
    ill = rng.random(n) < 0.5
    return pd.DataFrame(
        {
            "id": [f"=p{seed}-{k}" for k in range(n)],
            "dose": rng.normal(1.5 * ill + shift),
            "age": rng.normal(50, 10, n),
            "ward": rng.choice(["east", "west"], n),
            "state": np.where(ill, "ill", "well"),
        }
    )


TARGET = patients(120, 1, shift=0.6)


@pytest.fixture
def run(tmp_path):
    patients(100, 0).to_csv(tmp_path / "source.csv", index=False)
    dataset = {"name": "files", "label": "state", "id": "id"} | {
        d: str(tmp_path / f"{d}.csv") for d in ("source", "target")
    }

    def run(target=TARGET, answers=None, **sections):
        target.to_csv(tmp_path / "target.csv", index=False)
        if answers is not None:
            write_csv(answers, tmp_path / "labels.csv")
            sections["labels"] = sections.get("labels", {}) | {"file": str(tmp_path / "labels.csv")}
        config = QUICK | {"dataset": dataset} | sections
        return runner.run(config, runner.load(config))

    return run


def answered(result):
    rows = result.tables["to_label"]
    return rows.assign(label=TARGET["state"].to_numpy()[rows["row"] - 1])


def test_predictions_are_the_methods_with_probabilities_and_a_flag(run):
    result = run()
    found, predictor = result.predictions, result.predictor
    assert list(found) == ["id", "prediction", "probability_ill", "probability_well", "unsure"]
    assert list(found["prediction"]) == list(predictor.method.predict(predictor.prepare(TARGET)))
    assert list(found["prediction"] == "well") == list(found["probability_well"] > 0.5)
    right = found["prediction"] == TARGET["state"]
    assert result.metrics["accuracy/target_sure"] == pytest.approx(right[~found["unsure"]].mean())
    assert result.metrics["accuracy/target_sure"] > result.metrics["accuracy/target_unsure"]


def test_a_threshold_and_the_matching_costs_agree(run):
    found = run(decision={"threshold": 0.8}).predictions
    assert list(found["prediction"] == "well") == list(found["probability_well"] > 0.8)
    assert found.equals(run(decision={"costs": {"ill": 4}}).predictions)


def test_probabilities_average_to_the_given_shares(run):
    result = run(decision={"class_shares": {"ill": 0.2}})
    assert result.predictions["probability_ill"].mean() == pytest.approx(0.2, abs=1e-3)
    assert "and 80% of the target" in " ".join(result.tables["findings"]["text"])


@pytest.mark.parametrize(
    ("sections", "message"),
    [
        ({"decision": {"threshold": 1.5}}, "from 0 to 1"),
        ({"decision": {"threshold": 0.3, "costs": [1, 2]}}, "not both"),
        ({"decision": {"costs": {"il": 2}}}, "Did you mean 'ill'"),
        ({"decision": {"costs": [1, 2, 3]}}, "a number for each"),
        ({"decision": {"costs": [1, -2]}}, "at least 0"),
        ({"decision": {"class_shares": [0.5, 0.9]}}, "sum to 1"),
        ({"labels": {"use": "both"}}, "labels.use"),
        ({"labels": {"count": -1}}, "labels.count"),
        ({"answers": pd.DataFrame({"row": [1], "class": ["ill"]})}, "row and label"),
        ({"answers": pd.DataFrame({"row": [1], "label": [""]})}, "is empty"),
        ({"answers": pd.DataFrame({"row": [0], "label": ["ill"]})}, "from 1 to 120"),
        ({"answers": pd.DataFrame({"row": [1], "label": ["sick"]})}, "Unknown class"),
        ({"answers": pd.DataFrame({"row": [1], "id": ["x"], "label": ["ill"]})}, "must keep the rows"),
        ({"answers": pd.DataFrame({"row": [3, 3], "use": ["fit", "audit"], "label": "ill"})}, "used once"),
        ({"answers": pd.DataFrame({"row": range(1, 11), "label": "ill"})}, "random sample"),
    ],
)
def test_bad_settings_and_labels_are_refused(run, sections, message):
    with pytest.raises(DaframeError, match=message):
        run(**sections)


def test_an_audit_measures_the_model_and_leaves_it_alone(run):
    blind = TARGET.drop(columns="state")
    first = run(blind)
    answers = answered(first)
    audited = run(blind, answers)
    assert audited.predictions.equals(first.predictions)
    right = np.sum(first.predictions["prediction"].to_numpy()[answers["row"] - 1] == answers["label"])
    expected = right / 30, *binomtest(int(right), 30).proportion_ci()
    assert [audited.metrics[f"accuracy/audit{end}"] for end in ("", "_low", "_high")] == pytest.approx(expected)
    assert "audited accuracy" in audited.texts["verdict"]
    assert audited.tables["to_label"]["row"].nunique() == 60

    answers.loc[3, "label"] = ""
    assert run(blind, answers).metrics["accuracy/audit_low"] <= audited.metrics["accuracy/audit_low"] + 1e-12
    assert run(blind, answers.assign(label="Other")).metrics["accuracy/audit"] == 0


def test_rows_labelled_for_fitting_are_fitted_and_never_scored_or_audited(run):
    first = run(labels={"use": "fit", "count": 40})
    answers = answered(first)
    fitted = run(answers=answers)
    assert fitted.predictor.method.model_.n_candidates == 140
    assert not fitted.predictions.equals(first.predictions)
    assert "accuracy/audit" not in fitted.metrics
    right = (fitted.predictions["prediction"] == TARGET["state"]).drop(answers["row"] - 1)
    assert fitted.metrics["accuracy/target"] == pytest.approx(right.mean())

    both = answered(fitted)
    assert both["use"].value_counts().to_dict() == {"fit": 40, "audit": 30} and both["row"].is_unique
    audited = run(answers=both)
    assert audited.predictions.equals(fitted.predictions)
    assert audited.metrics["accuracy/audit"] == pytest.approx(right[both["row"][40:] - 1].mean())
    with pytest.raises(DaframeError, match="random sample"):
        run(answers=answers, labels={"use": "audit"})


def test_the_targets_labels_change_no_finding_verdict_or_list(run):
    known, blind = run(), run(TARGET.drop(columns="state"))
    assert known.texts["verdict"] == blind.texts["verdict"]
    assert known.predictions.equals(blind.predictions)
    for name in ("findings", "to_label", "projection", "landmarks"):
        assert known.tables[name].equals(blind.tables[name])


def test_landmarks_are_named_by_the_users_rows(run):
    result, source = run(), patients(100, 0)
    table, model = result.tables["landmarks"], result.predictor.method.model_
    rows = table["landmark"].str.removeprefix("source row ").astype(int) - 1
    assert list(table["id"]) == list(source["id"][rows])
    heaviest = np.abs(model.coef[0]).argmax()
    np.testing.assert_allclose(result.predictor.prepare(source).numbers[rows[0]], model.space.landmarks[heaviest])
    assert table["votes"][0] == ("for well" if model.coef[0, heaviest] > 0 else "for ill")


def test_a_saved_model_keeps_its_decision_and_notices_drift(run, tmp_path):
    result = run(decision={"costs": [3, 1], "class_shares": [0.4, 0.6]})
    save_model(result.predictor, tmp_path / "model")
    model = load_model(tmp_path / "model")
    assert model.predict(TARGET).equals(result.predictions)
    fresh, moved = patients(200, 2, shift=0.6), patients(200, 2, shift=3)
    assert model.drift.check(model.conform(fresh), model.prepare(fresh)) == []
    assert "'dose'" in model.drift.check(model.conform(moved), model.prepare(moved))[0]


def odd_domains(n=40, width=3, classes=2, n_target=30, form=np.asarray):
    rng = np.random.default_rng(0)
    y = np.arange(n) % classes
    return Domains(form(rng.random((n, width)) + y[:, None] % 2), y, form(rng.random((n_target, width))))


ODD = {
    "sparse and wide": (odd_domains(width=1500, form=lambda X: sparse.csr_matrix(X * (X % 1 > 0.95))), {}),
    "one feature": (odd_domains(width=1), {}),
    "two rows and one": (odd_domains(n=2, n_target=1), {}),
    "many classes": (odd_domains(n=60, width=2, classes=15), {}),
    "constant rows": (odd_domains(width=2, form=np.ones_like), {}),
    "no weight": (odd_domains(), {"method": {"name": "sf", "lam": 1e6}}),
    "precomputed": (odd_domains(width=40), {"similarity": {"name": "precomputed"}}),
    "histograms": (odd_domains(width=2), {"similarity": {"name": "chi2"}}),
    "truth values": (replace(odd_domains(), y=np.arange(40) % 2 > 0), {"labels": {"use": "fit"}}),
}


@pytest.mark.parametrize("name", ODD)
def test_odd_data_gets_a_verdict_and_a_report(name, tmp_path):
    data, sections = ODD[name]
    result = runner.run(QUICK | {"dataset": {"name": "moons"}} | sections, data)
    assert result.predictions.filter(like="probability_").sum(axis=1).tolist() == pytest.approx(
        [1] * data.X_target.shape[0], abs=1e-4
    )
    stored = Result.from_json(result.to_json())
    assert "Verdict: " in summary(stored)
    assert "Which landmarks decide" in write_report(stored, tmp_path).read_text()
    if name in ("no weight", "constant rows"):
        assert stored.texts["verdict"].startswith("Don't rely on this.")


def test_rows_of_a_new_class_are_unsure_and_the_result_is_not_sound(tmp_path):
    rng = np.random.default_rng(0)
    y, y_target = rng.integers(2, size=(2, 600))
    X, X_target = (rng.normal(size=(600, 5)) + np.outer(4 * labels - 2, np.eye(5)[0]) for labels in (y, y_target))
    config = {"seed": 0, "method": {"name": "source_only"}}
    assert runner.run(config, Domains(X, y, X_target)).metrics["verdict/level"] == 2
    X_target[:200, 3] += 6
    result = runner.run(config, Domains(X, y, X_target))
    assert result.metrics["verdict/level"] < 2 and "new class" in result.texts["verdict"]
    assert "dapt" not in result.texts["verdict"]
    unsure = result.predictions["unsure"].to_numpy(bool)
    assert unsure[:200].mean() > 0.9 and unsure[200:].mean() < 0.1
    save_model(result.predictor, tmp_path / "model")
    assert list(load_model(tmp_path / "model").predict(X_target)["unsure"]) == list(unsure)
