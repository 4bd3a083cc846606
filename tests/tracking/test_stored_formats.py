"""Stores that others wrote: daframe 0.1, and older and newer versions of MLflow.

format1.zip is a project of daframe 0.1 with MLflow 3.19, as if made in /project. On its two tables it ran a sweep of
source_only and target_oracle, then adaptive, then a sweep that failed. It has no figures.
"""

import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

import daframe
from daframe import DaframeError, tracking
from daframe.cli.main import main

RUNS = "SELECT run_uuid, status, start_time FROM runs ORDER BY 1"


def query(path, sql, *values):
    with closing(sqlite3.connect(path)) as connection, connection:
        return connection.execute(sql, values).fetchall()


@pytest.fixture
def project(tmp_path, monkeypatch):
    shutil.unpack_archive(Path(__file__).with_name("format1.zip"), tmp_path / "project")
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    monkeypatch.chdir(tmp_path / "project")
    return tmp_path / "project"


def test_a_project_of_format_1_opens_whole(project, capsys):
    results = tracking.load_results()
    assert [result.config["method"]["name"] for result in results] == ["source_only", "target_oracle", "adaptive"]
    client = tracking.open_store("outputs").client
    for result in results:
        assert result.metrics.items() <= client.get_run(result.run_id).data.metrics.items()
        assert "model" in [entry.path for entry in client.list_artifacts(result.run_id)]
        assert main(["predict", result.run_id, "target.csv"]) == 0
        then = pd.read_csv(Path(result.folder, "predictions.csv"))
        pd.testing.assert_frame_equal(pd.read_csv("predictions.csv")[then.columns], then, atol=2e-6)
    capsys.readouterr()
    assert main(["report", "--run", "latest"]) == main(["report"]) == 0
    out = capsys.readouterr().out
    assert f"run {results[-1].run_id}" in out and "lam must be a positive number" in out and "target_oracle" in out


def test_a_store_of_a_newer_mlflow_is_refused_and_left_alone(project):
    query("outputs/mlflow.db", "UPDATE alembic_version SET version_num = 'ffffffffffff'")
    before = Path("outputs/mlflow.db").read_bytes()
    with pytest.raises(DaframeError, match="written by a newer MLflow"):
        tracking.open_store("outputs")
    assert Path("outputs/mlflow.db").read_bytes() == before
    assert main(["predict", "latest", "target.csv"]) == 0


@pytest.fixture
def older(project):
    """The store, three steps of MLflow's schema back."""
    tracking.open_store("outputs").disconnect()
    from alembic import command
    from alembic.config import Config

    from daframe.tracking import database, mlflow_internals

    config = Config()
    config.set_main_option("script_location", mlflow_internals.migrations().dir)
    config.set_main_option("sqlalchemy.url", database.uri_of(project / "outputs/mlflow.db").replace("%", "%%"))
    command.downgrade(config, "-3")
    return project / "outputs/mlflow.db"


@pytest.mark.slow
def test_a_store_of_an_older_mlflow_is_backed_up_and_migrated(older):
    runs, revision = query(older, RUNS), query(older, "SELECT * FROM alembic_version")
    assert len(tracking.load_results()) == 3
    (backup,) = older.parent.glob("mlflow.db.*.backup")
    assert query(backup, RUNS) == query(older, RUNS) == runs
    assert query(backup, "SELECT * FROM alembic_version") == revision != query(older, "SELECT * FROM alembic_version")


def test_a_failed_migration_changes_nothing_and_another_programs_store_is_not_migrated(older, monkeypatch):
    def fail_halfway(command, **_):
        query(command[-1].removeprefix("sqlite:///"), "DROP TABLE metrics")
        return subprocess.CompletedProcess(command, 1, "", "OperationalError: interrupted")

    before = query(older, "SELECT * FROM metrics")
    monkeypatch.setattr("subprocess.run", fail_halfway)
    with pytest.raises(DaframeError, match="left as it is: OperationalError"):
        tracking.open_store("outputs")
    assert query(older, "SELECT * FROM metrics") == before
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{older}")
    with pytest.raises(DaframeError, match="mlflow db upgrade"):
        tracking.open_store("elsewhere")


@pytest.mark.slow
@pytest.mark.parametrize("name", ["copy", "a copy?#é"])
def test_mlflow_gc_on_a_copy_spares_the_original(project, name):
    first, *others = tracking.load_results()
    copy = shutil.copytree("outputs", project / name)
    from mlflow import MlflowClient

    from daframe.tracking.database import uri_of

    uri = uri_of(copy / "mlflow.db")
    client = MlflowClient(uri)
    if name == "copy":
        client.delete_experiment(client.get_run(first.run_id).info.experiment_id)
    else:
        client.delete_run(first.run_id)
    command = [sys.executable, "-m", "mlflow", "gc", f"--backend-store-uri={uri}", f"--tracking-uri={uri}"]
    subprocess.run(command, check=True, capture_output=True)
    assert all(Path(result.folder, "result.json").exists() for result in (first, *others))
    assert len(list(copy.glob("*/*/result.json"))) == (0 if name == "copy" else 2)


@pytest.mark.parametrize("deleted", ["model", "experiment"])
def test_deleting_a_logged_model_in_a_copy_points_it_at_the_copys_files(project, deleted):
    """`mlflow gc` removes the folder that the store names."""
    run_id = daframe.run("method=source_only diagnostics=false dataset.n=20").run_id
    copy = shutil.copytree("outputs", project / "a copy")
    from mlflow import MlflowClient

    from daframe.tracking.database import uri_of

    client = MlflowClient(uri_of(copy / "mlflow.db"))
    run = client.get_run(run_id)
    model_id = run.outputs.model_outputs[0].model_id
    if deleted == "model":
        client.delete_logged_model(model_id)
    else:
        client.delete_experiment(run.info.experiment_id)
    own = (copy / "mlflow.models" / model_id).as_uri()
    assert query(copy / "mlflow.db", "SELECT artifact_location FROM logged_models") == [(own,)]


def test_the_runs_of_format_1_are_made_ready_to_read_and_their_models_can_be_registered(project, monkeypatch):
    results = tracking.load_results()
    client = (store := tracking.open_store("outputs")).client
    client.set_tag(results[0].run_id, "mlflow.note.content", "My own note")
    parent = store.folder(client.get_run(client.get_run(results[0].run_id).data.tags["mlflow.parentRunId"]))
    parent.mkdir()
    (parent / "sweep.csv").write_text("setting,seeds\nsource_only,1\n")  # The archive has no sweep's table.
    monkeypatch.setattr("daframe.cli.ui._serve", lambda *_: 0)
    assert main(["ui", "--port=0"]) == 0

    experiment = client.get_experiment_by_name("daframe")
    columns = json.loads(experiment.tags["mlflow.sharedViewState.daframe"])["selectedColumns"]
    assert {"params.`method`", "metrics.`accuracy/target_estimate`", "tags.`verdict`"} <= set(columns)
    notes = [run.data.tags["mlflow.note.content"] for run in client.search_runs(["1", "2"])]
    assert "My own note" in notes and any("| source_only&nbsp;&nbsp; | 1 |" in note for note in notes)
    assert any("This run failed" in note and "lam must be a positive number" in note for note in notes)
    tags = [client.get_run(result.run_id).data.tags for result in results]
    assert len({each["mlflow.runColor"] for each in tags}) == 3
    assert tags[-1]["verdict"] == ["unreliable", "use with care", "sound"][int(results[-1].metrics["verdict/level"])]

    client.create_registered_model("old")
    client.create_model_version("old", Path(results[-1].folder, "model").as_uri(), results[-1].run_id)
    assert main(["predict", "models:/old/1", "target.csv"]) == 0
