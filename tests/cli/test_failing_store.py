"""A store that fails, and a disk that fills."""

import errno
import http.client
import json
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

import daframe
from daframe import DaframeError, tracking

pytestmark = pytest.mark.usefixtures("no_figures")


@pytest.fixture(autouse=True)
def new_rows(lab):
    Path("new.csv").write_text("0.5,0.1\n0.2,0.9\n")


def test_a_run_that_the_store_refuses_is_usable_and_is_recorded_later(lab, monkeypatch):
    def refuse(*_):
        raise OSError("Connection reset")

    with monkeypatch.context() as patch:
        patch.setattr("mlflow.MlflowClient.log_inputs", refuse)
        code, _, err = lab(*lab.quick)
    folder = tracking.find_run("latest")
    assert (code, err.count("\n")) == (1, 1) and str(folder) in err
    assert [run.info.status for run in lab.runs()] == ["FAILED"]
    assert "failed" not in lab.ok("predict", "latest", "new.csv")

    assert "0 jobs ran, 1 were skipped" in lab.ok("-m", *lab.quick)
    (run,) = lab.jobs("FINISHED")
    assert run.data.metrics == json.loads((folder / "metrics.json").read_text())
    assert len(tracking.open_store("outputs").client.get_metric_history(run.info.run_id, "accuracy/target")) == 1


@pytest.mark.parametrize("name", ["config.yaml", "result.json", "run.json"])
def test_a_write_that_finds_the_disk_full_gives_one_line_and_a_failed_run(lab, monkeypatch, name):
    replace, full = Path.replace, []

    def fill(draft, path):
        if full or Path(path).name == name:
            full.append(path)
            raise OSError(errno.ENOSPC, "No space left on device")
        return replace(draft, path)

    monkeypatch.setattr(Path, "replace", fill)
    code, _, err = lab(*lab.quick)
    assert (code, err.count("\n")) == (1, 1) and "No space left" in err and name in err
    assert [run.info.status for run in lab.runs()] == ["FAILED"]
    assert not list(lab.path.glob("outputs/daframe/*/metrics.json")) + list(lab.path.glob("outputs/daframe/*/.*"))


def test_a_model_that_cannot_be_saved_costs_only_itself(lab):
    source = Path("plugins/probe.py").read_text()
    lab.plugin("probe", source.replace("self.centre_ = ", "self.rule_ = lambda x: x\n        self.centre_ = "))
    assert "model is not saved" in lab.ok(*lab.quick)
    assert (tracking.find_run("latest") / "predictions.csv").exists()
    code, _, err = lab("predict", "latest", "new.csv")
    assert code == 1 and "model is not saved" in err


FILLING = """
import os, shutil, sqlite3, sys
import daframe.reporting
from daframe.cli.main import main

daframe.reporting.write_report = lambda *_: None
for kilobytes in range(0, 1300, 50):
    shutil.rmtree("disk/outputs", ignore_errors=True)
    shutil.copytree("outputs", "disk/outputs")
    with open("disk/outputs/filler", "wb") as filler:
        filler.write(bytes(shutil.disk_usage("disk").free - 1024 * kilobytes))
    code = main([*sys.argv[1:], "output_dir=disk/outputs"])
    os.remove("disk/outputs/filler")
    store = sqlite3.connect("disk/outputs/mlflow.db")
    print("outcome", code, *[status for (status,) in store.execute("SELECT status FROM runs")])
    store.close()
"""


@pytest.mark.slow
def test_a_real_disk_that_fills_at_any_point(lab):
    """The disk is a small one in memory, which only the command's own namespace sees."""
    Path("disk").mkdir()
    small_disk = ["unshare", "-Urm", "sh", "-c", 'mount -t tmpfs -o size=4m tmpfs disk && exec "$@"', "sh"]
    if not shutil.which("unshare") or subprocess.run([*small_disk, "true"], capture_output=True).returncode:
        pytest.skip("needs user namespaces")
    done = subprocess.run([*small_disk, sys.executable, "-c", FILLING, *lab.quick], capture_output=True, text=True)
    outcomes = [line.removeprefix("outcome ") for line in done.stdout.splitlines() if line.startswith("outcome")]
    assert set(outcomes) == {"1", "1 FAILED", "0 FINISHED"}, done.stderr
    lines = done.stderr.splitlines()
    assert len(lines) == len(outcomes) - outcomes.count("0 FINISHED"), done.stderr
    assert all("No space left" in line or "disk is full" in line for line in lines), done.stderr


class Gateway(BaseHTTPRequestHandler):
    """Stands before the server, and answers with an error where `fails` says so."""

    def forward(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.server.fails(self.command, self.path):
            self.send_error(503)
            return
        connection = http.client.HTTPConnection("127.0.0.1", self.server.behind)
        connection.request(self.command, self.path, body, dict(self.headers))
        answer = connection.getresponse()
        content = answer.read()
        connection.close()
        self.send_response(answer.status)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_PUT = do_PATCH = forward

    def log_message(self, *_):
        pass


@pytest.fixture
def gateway(lab, server, shared_server, monkeypatch):
    shutil.rmtree("outputs")
    with ThreadingHTTPServer(("127.0.0.1", 0), Gateway) as gateway:
        gateway.behind = shared_server
        threading.Thread(target=gateway.serve_forever, daemon=True).start()
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{gateway.server_port}")
        monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
        yield gateway
        gateway.shutdown()


@pytest.mark.slow
def test_a_server_that_fails_at_the_end_of_a_run_or_during_a_download(lab, gateway):
    gateway.fails = lambda method, path: bool(lab.fits())
    process = lab.start(*lab.quick)
    out = process.communicate(timeout=400)[0]
    assert (process.returncode, out.count("\n")) == (1, 1) and "The run finished" in out, out
    assert "is not known" in lab.ok("predict", "latest", "new.csv")
    expected = Path("predictions.csv").read_text()

    gateway.fails = lambda method, path: False
    (result,) = daframe.sweep(lab.quick)
    assert len(lab.fits()) == 1 and not lab.runs("RUNNING")

    shutil.rmtree("outputs")
    gateway.fails = lambda method, path: method == "GET" and path.endswith("format.json")
    with pytest.raises(DaframeError, match="failed"):
        tracking.find_run(result.run_id)
    assert list(Path("outputs").iterdir()) == []
    gateway.fails = lambda method, path: False
    lab.ok("predict", result.run_id, "new.csv")
    assert Path("predictions.csv").read_text() == expected

    # A half copy, as daframe 0.1 left it.
    manifest = Path(result.folder, "run.json")
    manifest.write_text(json.dumps({k: v for k, v in json.loads(manifest.read_text()).items() if k != "files"}))
    shutil.rmtree(Path(result.folder, "model"))
    lab.ok("predict", "latest", "new.csv")
