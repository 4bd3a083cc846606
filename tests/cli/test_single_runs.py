import io
import json
import logging
import os
import shutil
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest
import yaml
from hydra import compose, initialize_config_dir
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra

import daframe
from daframe import tracking


def write_tables():
    source = pd.DataFrame({"a": range(40), "b": [0.1, 1.3] * 20, "kind": ["lo", "hi"] * 20})
    source.to_csv("old (1), é.csv", index=False)
    source.drop(columns="kind")[::-1].to_csv("new.csv", index=False)
    return source


def git(*arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false"]
    return subprocess.run(["git", *identity, *arguments], check=True, capture_output=True, text=True).stdout.strip()


def test_adapt_leaves_a_folder_a_tracked_run_and_a_model(lab):
    source = write_tables()
    git("init")
    git("commit", "--allow-empty", "-m", "Start")
    out = lab.ok("adapt", "old (1), é.csv", "new.csv", "--label", "kind", "method=sf", "seed=3")

    (run,) = lab.runs()
    folder = tracking.find_run("latest")
    assert run.info.status == "FINISHED"
    assert run.info.run_id in out and str(folder.relative_to(lab.path) / "report.html") in out
    assert list(pd.read_csv(folder / "predictions.csv")["prediction"]) == list(source["kind"][::-1])
    assert len(list(lab.path.rglob("metrics.json"))) == 1
    assert json.loads((folder / "metrics.json").read_text()).items() <= run.data.metrics.items()
    assert yaml.safe_load((folder / "config.yaml").read_text()) == tracking.read_result(folder).config
    assert {"method": "sf", "seed": "3", "dataset.label": "kind"}.items() <= run.data.params.items()
    assert run.data.tags["mlflow.source.git.commit"] == git("rev-parse", "HEAD")
    assert run.data.tags["version.pandas"] == pd.__version__

    store = tracking.open_store("outputs")
    inputs = store.client.get_run(run.info.run_id).inputs.dataset_inputs
    assert {entry.dataset.digest for entry in inputs} == set(tracking.read_result(folder).digests.values())
    artifacts = {entry.path for entry in store.client.list_artifacts(run.info.run_id)}
    assert {"report.html", "predictions.csv", "config.yaml", "model", "tables"} <= artifacts

    import mlflow

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MLFLOW_TRACKING_URI", store.uri)
        model = mlflow.pyfunc.load_model(f"runs:/{run.info.run_id}/model")
    assert list(model.predict(source[["b", "a"]])["prediction"]) == list(source["kind"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent.csv", "new.csv", "--label", "kind"], "absent.csv"),
        (["all.csv", "new.csv", "--label", "kinds"], "'kind'"),
        (["one.csv", "new.csv", "--label", "kind"], "one class"),
        (["all.csv", "empty.csv", "--label", "kind"], "empty.csv"),
        (["all.csv", "other.csv", "--label", "kind"], "other.csv"),
        (["all.csv", "new.csv", "--label", "kind", "output_dir=new.csv"], "output_dir"),
    ],
)
def test_bad_input_gives_one_message_and_leaves_nothing_running(lab, arguments, message):
    source = write_tables()
    tables = {"all": source, "one": source[::2], "empty": source[:0], "other": source.add_prefix("x")}
    for name, table in tables.items():
        table.to_csv(f"{name}.csv", index=False)
    code, out, err = lab("adapt", *arguments, "method=sf")
    assert (code, out, err.count("\n")) == (1, "", 1)
    assert message in err
    assert {run.info.status for run in lab.runs()} <= {"FAILED"}


def test_an_interrupted_run_is_killed_and_a_failed_one_failed(lab):
    assert lab(*lab.quick, "method.trouble=interrupt")[0] == 130
    with pytest.raises(RuntimeError):
        lab(*lab.quick, "method.trouble=raise")
    assert [run.info.status for run in lab.runs()] == ["FAILED", "KILLED"]
    assert "no finished run" in lab("predict", "latest", "new.csv", "--out", "x.csv")[2]


@pytest.mark.usefixtures("no_figures")
def test_runs_of_one_second_have_their_own_folders_and_can_be_found(lab, monkeypatch):
    monkeypatch.setattr("mlflow.tracking._tracking_service.client.get_current_time_millis", lambda: 1_800_000_000_000)
    first, second = daframe.run(lab.quick), daframe.run(" ".join(lab.quick))
    assert first.folder != second.folder and first.folder[:-8] == second.folder[:-8]
    assert first.predictions.equals(second.predictions)
    assert tracking.find_run("latest") == Path(second.folder)
    for name in (first.run_id, first.run_id[:6], first.folder):
        assert tracking.find_run(name) == Path(first.folder)
    with pytest.raises(daframe.DaframeError, match="neither the folder"):
        tracking.find_run("plugins")
    assert len(tracking.load_results()) == 1


@pytest.mark.usefixtures("no_figures")
def test_run_leaves_the_callers_hydra_and_logging_alone(lab):
    root = logging.getLogger()
    before = list(root.handlers), root.level
    (lab.path / "theirs.yaml").write_text("x: 1")
    with initialize_config_dir(str(lab.path), version_base="1.3"):
        hydra, groups = GlobalHydra.instance().hydra, set(ConfigStore.instance().repo)
        daframe.run(lab.quick)
        daframe.sweep([*lab.quick, "seed=1,2"])
        assert GlobalHydra.instance().hydra is hydra
        assert set(ConfigStore.instance().repo) == groups
        assert compose("theirs").x == 1
    assert (list(root.handlers), root.level) == before
    assert Path.cwd() == lab.path


@pytest.mark.usefixtures("no_figures")
@pytest.mark.parametrize("relocate", [shutil.move, shutil.copytree])
def test_a_moved_or_copied_folder_keeps_its_artifacts(lab, relocate):
    old, new = lab.path / "a" / "outputs", lab.path / "b c%20?#é" / "outputs"
    old.parent.mkdir()
    shutil.move("outputs", old)
    first = daframe.run([*lab.quick, f"output_dir={old}"])
    relocate(old, new)
    shutil.rmtree(old.parent)

    assert "Skipping 1 finished" in lab.ok("-m", *lab.quick, "seed=0,1", f"output_dir={new}")
    client = tracking.open_store(new).client
    assert "metrics.json" in [entry.path for entry in client.list_artifacts(first.run_id)]
    assert client.get_experiment_by_name("daframe").artifact_location == (new / "daframe").as_uri()
    assert len(tracking.load_results(output_dir=new)) == 2
    assert sorted(path.name for path in lab.path.iterdir()) == ["b c%20?#é", "fits.log", "plugins"]


@pytest.mark.usefixtures("no_figures")
def test_an_experiments_name_stays_inside_the_output_folder(lab):
    result = daframe.run([*lab.quick, "name=../it's"])
    assert Path(result.folder).parent.parent == lab.path / "outputs"
    assert [found.run_id for found in tracking.load_results(None)] == [result.run_id]


@pytest.mark.usefixtures("no_figures")
def test_a_store_that_is_replaced_under_a_running_program_gets_the_new_runs(lab, empty_store):
    daframe.run(lab.quick)
    assert len(lab.runs()) == 1
    shutil.rmtree("outputs")
    Path("outputs").mkdir()
    shutil.copy(empty_store, "outputs")
    second = daframe.run(lab.quick)
    with closing(sqlite3.connect(shutil.copy("outputs/mlflow.db", "alone.db"))) as connection:
        assert connection.execute("SELECT run_uuid, status FROM runs").fetchall() == [(second.run_id, "FINISHED")]


def test_a_server_that_is_down_gives_a_message_without_the_password(bare_lab, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://me:secret@127.0.0.1:{closed.getsockname()[1]}")
        monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
        code, _, err = bare_lab(*bare_lab.quick)
    assert code == 1 and "MLFLOW_TRACKING_URI" in err and "secret" not in err


def test_a_terminal_that_knows_only_ascii_gets_its_output(bare_lab, monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "ascii", write_through=True))
    bare_lab.ok("name=é", "--cfg")
    assert b"name: ?" in sys.stdout.buffer.getvalue()


def test_help_loads_no_heavy_library():
    program = "import sys\nfrom daframe.cli.main import main\ntry: main(['--help'])\nfinally: print(*sys.modules)"
    out = subprocess.run([sys.executable, "-c", program], check=True, capture_output=True, text=True).stdout
    assert "daframe adapt SOURCE TARGET" in out
    assert not {"numpy", "sklearn", "mlflow", "hydra"} & set(out.splitlines()[-1].split())


@pytest.mark.slow
def test_mlflow_is_imported_without_telemetry_and_leaves_logging_alone(lab):
    """MLflow turns telemetry off by itself under pytest and CI, so this looks at the setting as it is imported."""
    program = """
import logging, os, sys
from daframe import tracking

class Watch:
    def find_spec(self, name, *_):
        if name == "mlflow":
            assert (os.environ["MLFLOW_DISABLE_TELEMETRY"], os.environ["MLFLOW_MODEL_CATALOG_URI"]) == ("true", "")
            print("watched")

sys.meta_path.insert(0, Watch())
logging.basicConfig(filename="mine.log", filemode="w")
tracking.open_store("fresh")
logging.warning("still open")
"""
    env = {key: value for key, value in os.environ.items() if not key.startswith("MLFLOW")} | {"DO_NOT_TRACK": "true"}
    done = subprocess.run([sys.executable, "-c", program], env=env, capture_output=True, text=True)
    assert (done.returncode, done.stdout.split()[:1]) == (0, ["watched"]), done.stderr
    assert "still open" in Path("mine.log").read_text()
