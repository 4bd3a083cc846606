import json
import sqlite3
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime
from types import SimpleNamespace

import numpy as np
import pandas as pd
import psutil
import pytest

from daframe import DaframeError, tracking
from daframe.experiment.result import Result
from daframe.tracking import folders, liveness


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    """Built where an earlier creation was cut short, in a folder whose name is awkward in a URI."""
    root = tmp_path_factory.mktemp("store") / "a?b%20c"
    root.mkdir()
    (root / ".mlflow.db.new").write_text("half a database")
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("MLFLOW_TRACKING_URI", raising=False)
        yield tracking.open_store(root)


def started(store, name, tags=None):
    from daframe.tracking.runs import recording

    return recording(store, name, store.experiment(name), "run", tags or {})


def test_the_store_is_the_one_file_that_was_asked_for(store):
    assert [path.name for path in store.root.parent.iterdir()] == ["a?b%20c"]
    assert {path.name for path in store.root.glob("*mlflow*")} <= {"mlflow.db", "mlflow.db-wal", "mlflow.db-shm"}
    with closing(sqlite3.connect(store.root / "mlflow.db")) as connection:
        made = store.experiment("here")
        assert connection.execute("SELECT name FROM experiments WHERE experiment_id = ?", [made]).fetchall() == [
            ("here",)
        ]


@pytest.mark.parametrize("cache", ["usable", "damaged", "a file"])
def test_a_new_store_is_what_mlflow_would_build_whatever_the_cache_is_like(store, tmp_path, monkeypatch, cache):
    from daframe.tracking import database, mlflow_internals

    def content(path):
        with closing(sqlite3.connect(path)) as connection:
            # MLflow's migrations list a table's constraints in no fixed order.
            parts = "SELECT type, name, length(sql) FROM sqlite_master ORDER BY 1, 2"
            queries = parts, "SELECT * FROM alembic_version", "SELECT name, artifact_location FROM experiments"
            return [connection.execute(query).fetchall() for query in queries]

    if cache != "usable":
        cached = tmp_path / "cache" / "stores" / database.empty_store().name
        broken = cached if cache == "damaged" else tmp_path / "cache"
        broken.parent.mkdir(parents=True, exist_ok=True)
        broken.write_text("no database " * 100)
        monkeypatch.setenv("DAFRAME_CACHE", str(tmp_path / "cache"))
    database.create(tmp_path / "new.db")
    mlflow_internals.create_database(database.uri_of(tmp_path / "built.db"), tmp_path.as_uri())
    assert content(tmp_path / "new.db") == content(tmp_path / "built.db")


def test_a_long_read_blocks_no_writer(store):
    with closing(sqlite3.connect(store.path, isolation_level=None)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM experiments").fetchone()
        with started(store, "busy") as run:
            pass
    assert store.client.get_run(run.id).info.status == "FINISHED"


def test_network_disks_are_told_from_local_ones(store, monkeypatch):
    from daframe.tracking import database

    mounts = [
        SimpleNamespace(mountpoint="/", fstype="ext4"),
        SimpleNamespace(mountpoint=str(store.root), fstype="nfs4"),
    ]
    monkeypatch.setattr("psutil.disk_partitions", lambda all: mounts)
    assert database.on_network_disk(store.path) and not database.on_network_disk(store.root.parent / "other.db")


def test_a_deleted_experiments_name_can_be_used_again(store):
    with started(store, "again") as old:
        pass
    store.client.delete_experiment(store.experiment("again"))
    with started(store, "again") as new:
        pass
    assert [run.info.run_id for run in store.search([store.experiment("again")])] == [new.id]
    assert store.client.get_run(old.id).info.lifecycle_stage == "deleted"


def test_awkward_keys_and_values_lose_nothing(store):
    from daframe.tracking import records

    names = [f"f1/{label}" for label in [*"+@=,[]()%~", "", "..", "a//b", "é", "x" * 300]]
    result = Result({}, metrics=dict(zip(names, range(len(names)), strict=True)))
    result.log("bound", np.inf)
    result.tables["curve/loss"] = pd.DataFrame({"γ": [0.1, 0.2, 0.3, 0.4], "K (st)": [3, np.nan, np.inf, 1], "t": "a"})
    config = {"method": {"name": "sf", "weights": {"<=50K": 2}, "long": "x" * 7000, "longer": "x" * 7001}}
    with started(store, "keys") as run:
        store.client.log_batch(run.id, records.metrics(result, datetime.now(UTC)), records.parameters(config))

    data = store.client.get_run(run.id).data
    assert sorted(value for key, value in data.metrics.items() if key.startswith("f1")) == list(range(len(names)))
    assert "bound" not in data.metrics and data.params["method"] == "sf"
    assert len(set(data.params.values())) == 4
    history = store.client.get_metric_history(run.id, records.safe_key("curve/loss/K (st)"))
    assert sorted((point.step, point.value) for point in history) == [(0, 3), (3, 1)]


def test_runs_that_bring_the_same_new_dataset_at_once_all_keep_it(store):
    together = threading.Barrier(4)

    def log(_):
        with started(store, "racing") as run:
            for digest in "abcde":
                together.wait(30)
                run.log_datasets(Result({"dataset": {"name": "moons"}}, digests={"source": digest}))
        return len(store.client.get_run(run.id).inputs.dataset_inputs)

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(log, range(4))) == [5] * 4


def test_only_runs_whose_process_is_gone_are_reaped(store):
    from daframe.tracking.runs import reap

    ended = subprocess.Popen([sys.executable, "-c", ""])
    ended.wait()
    me = json.loads(liveness.tags()[liveness.PROCESS])
    cases = {
        "alive": ({}, 10_000, "RUNNING"),
        "dead": ({"pid": ended.pid}, 0, "KILLED"),
        "its id reused": ({"started": me["started"] - 100, "after_boot": me["after_boot"] - 100}, 0, "KILLED"),
        "on a node": ({"host": "node7", "pid": ended.pid}, 100, "RUNNING"),
        "silent on a node": ({"host": "node7"}, 10_000, "KILLED"),
    }
    experiment = store.experiment("reaping")
    store.client.create_run(experiment, run_name="another program's")
    for name, (process, silence, _) in cases.items():
        tags = {liveness.PROCESS: json.dumps(me | process), liveness.HEARTBEAT: str(int(time.time()) - silence)}
        store.client.create_run(experiment, None, tags | {"daframe.experiment": "reaping", "daframe.format": "1"}, name)
    reap(store)
    expected = {name: case[2] for name, case in cases.items()} | {"another program's": "RUNNING"}
    assert {run.info.run_name: run.info.status for run in store.search([experiment])} == expected


def test_the_heartbeat_is_renewed(monkeypatch):
    monkeypatch.setattr(liveness, "BEAT_SECONDS", 0.01)
    heard = threading.Event()
    with liveness.beating(lambda key, value: heard.set()):
        assert heard.wait(30)


def test_a_newer_format_is_refused(store, tmp_path):
    (tmp_path / "run.json").write_text(json.dumps({"format": folders.FORMAT_VERSION + 1}))
    with pytest.raises(DaframeError, match="newer daframe"):
        tracking.read_result(tmp_path)
    with closing(sqlite3.connect(store.path)) as original, closing(sqlite3.connect(tmp_path / "mlflow.db")) as copy:
        original.backup(copy)
        with copy:
            copy.execute("UPDATE experiment_tags SET value = '99' WHERE key = 'daframe.format'")
    with pytest.raises(DaframeError, match="newer daframe"):
        tracking.open_store(tmp_path)


def test_a_folder_of_format_1_opens(tmp_path):
    folder = tmp_path / "daframe" / "2027-01-02_10-00-00_0123abcd"
    folder.mkdir(parents=True)
    (folder / "run.json").write_text(
        '{"format": 1, "run_id": "0123abcd0123abcd0123abcd0123abcd", "experiment": "daframe", '
        '"finished": "2027-01-02T10:00:01.000000+00:00"}'
    )
    (folder / "result.json").write_text(
        '{"format": 1, "config": {"seed": 0}, "metrics": {"accuracy/target": 0.5}, "absent": {}, "texts": {}, '
        '"notes": [], "digests": {}, "oracle": false, "tables": {"t": {"columns": ["a"], "data": [[1]]}}}'
    )
    result = tracking.read_result(tracking.find_run("0123abcd", tmp_path))
    assert (result.metrics, result.tables["t"]["a"][0]) == ({"accuracy/target": 0.5}, 1)


def test_a_damaged_or_missing_store_gives_a_message(store, tmp_path):
    with pytest.raises(DaframeError, match="no runs in"):
        tracking.load_results(output_dir=tmp_path)
    (tmp_path / "mlflow.db").write_text("not a database " * 100)
    with pytest.raises(DaframeError, match="can't be opened"):
        tracking.open_store(tmp_path)


@pytest.mark.skipif(not psutil.LINUX, reason="steps the clock as Linux shows it")
@pytest.mark.parametrize("step", [-3600, 5, 86400])
def test_a_step_of_the_clock_kills_nobody(monkeypatch, step):
    tags, boot, started = liveness.tags(), psutil.boot_time(), psutil.Process().create_time()
    monkeypatch.setattr("psutil._pslinux.boot_time", lambda: boot + step)
    monkeypatch.setattr("psutil._pslinux.BOOT_TIME", None, raising=False)
    assert psutil.Process().create_time() == pytest.approx(started + step, abs=1)
    assert not liveness.is_dead(tags)


def test_experiments_beyond_the_first_thousand_are_found(store, tmp_path):
    from daframe.tracking.runs import reap

    with closing(sqlite3.connect(store.path)) as original, closing(sqlite3.connect(tmp_path / "mlflow.db")) as copy:
        original.backup(copy)
    crowded = tracking.open_store(tmp_path)
    tags = {liveness.PROCESS: '{"host": "node7"}', liveness.HEARTBEAT: "0", "daframe.format": "1"}
    run = crowded.client.create_run(crowded.experiment("oldest"), None, tags | {"daframe.experiment": "oldest"})
    with closing(sqlite3.connect(crowded.path)) as connection, connection:
        connection.executemany(
            "INSERT INTO experiments (name, lifecycle_stage, creation_time) VALUES (?, 'active', ?)",
            [(f"later {number}", run.info.start_time + 1) for number in range(1100)],
        )
    reap(crowded)
    assert crowded.client.get_run(run.info.run_id).info.status == "KILLED"
    assert crowded.newest_run().info.run_id == run.info.run_id
    with pytest.raises(DaframeError, match="Did you mean 'oldest'"):
        crowded.results("oldst")


def test_disconnecting_moves_the_log_into_the_file(store):
    store.experiment("logged")
    assert store.path.with_name("mlflow.db-wal").exists()
    store.disconnect()
    assert not store.path.with_name("mlflow.db-wal").exists()
