"""Which run `predict latest` and `report` take."""

import io
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from daframe import tracking

pytestmark = pytest.mark.usefixtures("no_figures")
ADAPT = ("adapt", "old.csv", "new.csv", "--label", "y", "method=probe", "diagnostics=false", "n_jobs=1")


def write_table(name, labels=(1, 0)):
    """The probe answers 1 where b is low, so it is always right on these labels, and always wrong on (0, 1)."""
    pd.DataFrame({"a": np.sin(range(20)), "b": [0.1, 0.9] * 10, "y": [*labels] * 10}).to_csv(name, index=False)


@pytest.fixture
def adapt(lab):
    write_table("old.csv")
    write_table("new.csv")

    def run(*overrides):
        lab.ok(*ADAPT, *overrides)
        return lab.jobs()[0].info.run_id

    return run


def predict(lab):
    return lab.ok("predict", "latest", "new.csv")


def test_it_names_the_model_and_takes_no_oracle_or_deleted_run(lab, adapt):
    first, second = adapt(), adapt("seed=1")
    assert f"Using run {second}: method=probe, fitted on old.csv for new.csv." in predict(lab)
    oracle = adapt("method=target_oracle")
    client = tracking.open_store("outputs").client
    client.delete_run(second)
    out = predict(lab)
    assert first in out and "passed over: 1 of an oracle, 1 deleted in MLflow" in out
    assert "target_oracle (oracle)" in lab.ok("predict", oracle, "new.csv")
    client.delete_experiment(lab.jobs()[0].info.experiment_id)
    code, _, err = lab("predict", "latest", "new.csv")
    assert code == 1 and "3 deleted in MLflow" in err


def test_it_says_if_a_later_run_failed(lab, adapt):
    adapt()
    assert lab(*ADAPT, "-m", "method.trouble=raise")[0] == 1
    assert "A later run failed" in (out := predict(lab)) and "level 0 is cursed" in out
    assert lab(*ADAPT, "dataset.drop=absent")[0] == 1  # This one never reaches the store.
    assert "A later run failed" in (out := predict(lab)) and "absent" in out
    adapt()
    assert "failed" not in predict(lab)


def test_a_run_on_a_file_that_was_since_restored_is_passed_over(lab, adapt, monkeypatch, tmp_path_factory):
    first = adapt()
    write_table("old.csv", (0, 1))
    assert "old.csv has changed since this run" in (out := predict(lab)) and first in out
    second = adapt()
    assert second in predict(lab)
    monkeypatch.chdir(shutil.copytree(lab.path, tmp_path_factory.mktemp("elsewhere") / "project"))
    write_table("old.csv")
    assert first in (out := predict(lab)) and "since been restored" in out


def test_latest_and_report_agree_with_the_last_sweep(lab, adapt):
    def reported():
        return pd.read_csv(io.StringIO(lab.ok("report", "--format", "csv")))["mean"].item()

    first = adapt("-m")
    write_table("new.csv", (0, 1))
    adapt("-m")
    assert reported() == 0
    write_table("new.csv")
    assert "0 jobs ran" in lab.ok(*ADAPT, "-m")
    assert reported() == 1
    assert first in (out := predict(lab)) and "passed over" not in out


def test_a_report_replaces_no_file_but_an_earlier_reports(lab, adapt):
    adapt()
    Path("runs.csv").write_text("mine")
    before = set(Path().iterdir())
    code, _, err = lab("report", "--out", ".")
    assert code == 1 and "would replace runs.csv" in err
    assert Path("runs.csv").read_text() == "mine" and set(Path().iterdir()) == before
    lab.ok("report", "--out", ".", "--force")
    lab.ok("report", "--out", ".")
    assert "probe" in Path("runs.csv").read_text()
