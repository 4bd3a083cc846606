import os
import shutil
import signal
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import suppress

import pytest

from daframe import registry, tracking
from daframe.cli import ui
from daframe.cli.main import main

#: A method that takes no time, notes each fit in fits.log, and misbehaves on request.
PROBE = """
import os, time
from pathlib import Path

import numpy as np

from daframe import register
from daframe.methods import Method


@register("method", "probe")
class Probe(Method):
    def __init__(self, level: int = 0, trouble: str = "", n_jobs=None):
        self.level, self.trouble, self.n_jobs = level, trouble, n_jobs

    def _fit(self, task):
        with open("fits.log", "a") as log:
            print(self.level, self.trouble or "-", self.n_jobs, os.getpid(), file=log)
        if self.trouble == "raise":
            raise RuntimeError(f"level {self.level} is cursed")
        if self.trouble == "exit":
            raise SystemExit(3)
        if self.trouble == "interrupt":
            raise KeyboardInterrupt
        if self.trouble == "crash":
            os._exit(9)
        while self.trouble == "wait" and not Path("go").exists():
            time.sleep(0.05)
        self.centre_ = task.X[:, 1].mean()

    def _decide(self, X):
        return self.centre_ - X[:, [1]]
"""


class Lab:
    """An empty working directory with the probe in its plugins/ folder."""

    quick = ("method=probe", "diagnostics=false", "dataset.n=20", "dataset.n_test=10", "n_jobs=1")

    def __init__(self, path, capsys):
        self.path, self.capsys, self.processes = path, capsys, []

    def plugin(self, name, source):
        (self.path / "plugins" / f"{name}.py").write_text(source)

    def __call__(self, *argv):
        """The exit code, stdout and stderr of a command in this process."""
        code = main(argv)
        return code, *self.capsys.readouterr()

    def ok(self, *argv):
        code, out, err = self(*argv)
        assert code == 0, err
        return out + err

    def start(self, *argv, module="daframe", env=None):
        process = subprocess.Popen(
            [sys.executable, "-m", module, *argv],
            env=env,
            text=True,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
            # A test run in the background ignores Ctrl-C, and its children would too.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        self.processes.append(process)
        return process

    def close(self):
        for process in self.processes:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.stdout.close()
            process.wait()

    def runs(self, status=None, name="daframe", output_dir="outputs"):
        store = tracking.open_store(output_dir)
        return list(store.search([store.experiment(name)], status))

    def jobs(self, status=None, **place):
        return [run for run in self.runs(status, **place) if "daframe.config" in run.data.tags]

    def fits(self):
        log = self.path / "fits.log"
        return [line.split() for line in log.read_text().splitlines()] if log.exists() else []

    @staticmethod
    def wait_for(condition, seconds=180):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, "timed out"
            time.sleep(0.1)

    @staticmethod
    def free_port():
        with socket.create_server(("127.0.0.1", 0)) as server:
            return server.getsockname()[1]

    def wait_for_server(self, process, port):
        def answers():
            assert process.poll() is None, process.stdout.read()
            with suppress(OSError):
                opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
                return opener.open(f"http://127.0.0.1:{port}/health", timeout=5).status == 200

        self.wait_for(answers)


@pytest.fixture(scope="session")
def empty_store(tmp_path_factory):
    """Creating a store takes seconds, so most tests copy this one."""
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("MLFLOW_TRACKING_URI", raising=False)
        store = tracking.open_store(tmp_path_factory.mktemp("empty"))
    store.disconnect()
    return store.path


@pytest.fixture
def bare_lab(tmp_path, monkeypatch, capsys):
    """Without a store. The plugins that a test loads are forgotten after it."""
    for kind in registry.KINDS:
        registry.plugins(kind)
    monkeypatch.setattr(registry, "_plugins", {key: list(found) for key, found in registry._plugins.items()})
    monkeypatch.setattr(registry, "_loaded", set(registry._loaded))
    monkeypatch.setattr(registry, "_broken", {})
    for key in [key for key, found in registry._plugins.items() if not all(plugin.built_in for plugin in found)]:
        del registry._plugins[key]
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "plugins").mkdir()
    lab = Lab(tmp_path, capsys)
    lab.plugin("probe", PROBE)
    yield lab
    lab.close()


@pytest.fixture
def lab(bare_lab, empty_store):
    (bare_lab.path / "outputs").mkdir()
    shutil.copy(empty_store, bare_lab.path / "outputs")
    return bare_lab


@pytest.fixture(scope="session")
def shared_server(tmp_path_factory):
    """The port of an `mlflow server` that keeps the artifacts itself, as a team's does."""
    lab = Lab(tmp_path_factory.mktemp("server"), None)
    port, uri = lab.free_port(), f"sqlite:///{lab.path / 'server.db'}"
    options = f"--backend-store-uri={uri}", f"--port={port}", f"--artifacts-destination={lab.path / 'files'}"
    # Without its log of requests, which would fill the pipe.
    options += "--host=127.0.0.1", "--workers=1", "--uvicorn-opts=--log-level critical"
    try:
        lab.wait_for_server(lab.start("server", *options, module="mlflow", env=ui.server(uri, lab.path, port)[1]), port)
        yield port
    finally:
        lab.close()


@pytest.fixture
def server(bare_lab, shared_server, monkeypatch):
    """The address of the shared server, which MLFLOW_TRACKING_URI names, with no earlier test's runs or models."""
    monkeypatch.setenv("MLFLOW_TRACKING_URI", address := f"http://127.0.0.1:{shared_server}")
    store = tracking.open_store("outputs")
    for experiment in store.experiments():
        if experiment.name != "Default":
            store.client.delete_experiment(experiment.experiment_id)
    for model in store.client.search_registered_models():
        store.client.delete_registered_model(model.name)
    return address


@pytest.fixture
def no_figures(monkeypatch):
    """Drawing takes most of a small run's time, and has tests of its own."""
    monkeypatch.setattr("daframe.reporting.write_report", lambda result, folder: None)
    monkeypatch.setattr("daframe.reporting.write_sweep", lambda results, *_: f"{len(results)} results")
