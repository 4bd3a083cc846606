"""`daframe assess`, the estimates of `daframe predict`, and the commands that a run advises."""

import json
import shlex

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from daframe import tracking


def loans(n, seed, spread=2.0):
    rng = np.random.default_rng(seed)
    debt = rng.normal(0, spread, n)
    risk = expit(2 * debt - 1)
    return pd.DataFrame({"debt": debt, "risk": risk, "y": np.where(rng.random(n) < risk, "bad", "good")})


@pytest.fixture
def fitted(lab, no_figures):
    loans(400, 0).drop(columns="risk").to_csv("old rows.csv", index=False)
    loans(400, 1)[["debt"]].to_csv("new.csv", index=False)
    return lab.ok(
        "adapt", "old rows.csv", "new.csv", "--label", "y", "method.learners=[logistic]", "decision.positive=bad"
    )


def test_an_assessment_is_a_run_but_no_model(lab, fitted):
    for name, seed in ("reference.csv", 2), ("logged.csv", 3):
        loans(300, seed).to_csv(name, index=False)
    out = lab.ok("assess", "reference.csv", "logged.csv", "--label", "y", "--probability", "risk", "name=watch")
    assert "The positive class is 'bad'" in out and "Verdict" in out
    (run,) = lab.runs("FINISHED", name="watch")
    rows = loans(300, 3)
    assert run.data.metrics["accuracy/target"] == np.mean((rows["risk"] > 0.5) == (rows["y"] == "bad"))
    assert run.data.metrics["auc/target_estimate"] == pytest.approx(run.data.metrics["auc/target"], abs=0.05)
    assert run.data.params["dataset.source"] == "reference.csv"

    assert "method=adaptive" in lab.ok("predict", "latest", "new.csv")
    code, _, err = lab("predict", run.info.run_id, "new.csv")
    assert code == 1 and "fitted elsewhere" in err
    assert tracking.choose_run("latest", "outputs", oracles=True).folder == tracking.find_run(run.info.run_id)
    code, _, err = lab(
        "assess", "reference.csv", "logged.csv", "--label", "y", "--probability", "risk", "--positive", "x"
    )
    assert code == 1 and "--positive" in err and not lab.runs("FAILED", name="watch")


def test_predict_estimates_the_file_and_each_period(lab, fitted):
    easy, hard = loans(600, 4).assign(day="2025-01-15"), loans(600, 5, spread=0.6).assign(day="2025-02-20")
    later = pd.concat([hard, easy, easy[:3].assign(day=None)], ignore_index=True)
    later[["debt", "day"]].to_csv("later.csv", index=False)
    out = lab.ok("predict", "latest", "later.csv", "--by", "day", "--period", "month")
    assert "90% interval" in out and "The positive class is 'bad'" in out and "3 rows have no date" in out
    periods = pd.read_csv("predictions_periods.csv")
    assert periods[["period", "rows", "drifted"]].to_numpy().tolist() == [
        ["2025-01", 600, False],
        ["2025-02", 600, True],
    ]
    assert pd.isna(periods["drifted_in"][0]) and periods["drifted_in"][1].startswith("'debt'")
    assert ["'debt'" in line for line in out.splitlines() if line.startswith("2025-")] == [False, True]
    right = pd.read_csv("predictions.csv")["prediction"] == later["y"]
    assert list(periods["accuracy"]) == pytest.approx(list(right.groupby(later["day"]).mean()), abs=0.06)

    lab.ok("predict", "latest", "later.csv", "--by", "day")  # Its own earlier files are replaced.
    (lab.path / "mine_periods.csv").write_text("period,notes\n")
    for arguments, words in (("--by", "day", "--out", "mine.csv"), "exists"), (("--by", "debt"), "date"):
        code, _, err = lab("predict", "latest", "later.csv", *arguments)
        assert code == 1 and words in err
    assert (lab.path / "mine_periods.csv").read_text() == "period,notes\n" and not (lab.path / "mine.csv").exists()


def test_the_advised_command_runs(lab, fitted):
    (line,) = [line for line in fitted.splitlines() if "daframe adapt" in line and "labels.file=" in line]
    listed = tracking.find_run("latest") / "to_label.csv"
    table = pd.read_csv(listed)
    table.assign(label=loans(400, 1)["y"].to_numpy()[table["row"] - 1]).to_csv(listed, index=False)
    lab.ok(*shlex.split(line)[1:])
    assert "accuracy/audit" in json.loads((tracking.find_run("latest") / "metrics.json").read_text())
