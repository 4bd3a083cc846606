"""A single run, which a second process records."""

import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from daframe import tracking

LISTING = """
import sys
from daframe.cli.main import main

code = main(sys.argv[1:])
print("Imported:", *{name.partition(".")[0] for name in sys.modules})
sys.exit(code)
"""


def listing_imports(*argv):
    done = subprocess.run([sys.executable, "-c", LISTING, *argv], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    out, _, imported = done.stdout.partition("Imported:")
    assert "sklearn" in imported.split()
    return out, imported.split()


def test_neither_a_run_nor_a_prediction_imports_mlflow(bare_lab):
    out, imported = listing_imports(*bare_lab.quick)
    assert "mlflow" not in imported and not Path("outputs/mlflow.db-wal").exists()
    (run,) = bare_lab.runs("FINISHED")
    assert run.info.run_id in out and "accuracy/target" in run.data.metrics and len(run.outputs.model_outputs) == 1

    bare_lab.ok(*bare_lab.quick, "seed=1")
    tracking.open_store("outputs").client.delete_run(bare_lab.runs()[0].info.run_id)
    Path("new.csv").write_text("0.5,0.1\n")
    out, imported = listing_imports("predict", "latest", "new.csv")
    assert "mlflow" not in imported and run.info.run_id in out and "1 deleted in MLflow" in out


@pytest.mark.slow
def test_the_second_process_imports_nothing_that_fits_or_draws(lab):
    out = lab.start(*lab.quick, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}).communicate(timeout=400)[0]
    imported = [line.rpartition("|")[2].strip() for line in out.splitlines()]
    assert [imported.count(name) for name in ("psutil", "mlflow", "sklearn", "matplotlib")] == [2, 1, 1, 1]


def waiting_run(lab):
    """A command in the middle of its fit, and its recording process."""
    command = lab.start(*lab.quick, "method.trouble=wait")
    lab.wait_for(lab.fits)
    (recorder,) = psutil.Process(command.pid).children()
    assert len(lab.runs("RUNNING")) == 1
    return command, recorder


@pytest.mark.slow
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_leaves_a_killed_run_and_no_process(lab, number):
    command, recorder = waiting_run(lab)
    if number != signal.SIGKILL:
        recorder.send_signal(number)  # As a scheduler does, and Windows on Ctrl-C.
    command.send_signal(number)
    out = command.communicate(timeout=60)[0]
    assert command.returncode == (-number if number == signal.SIGKILL else 128 + number) and "Traceback" not in out
    lab.wait_for(lambda: not recorder.is_running() or recorder.status() == psutil.STATUS_ZOMBIE, 10)
    (run,) = lab.runs()
    assert run.info.status == "KILLED" and "interrupted" in run.data.tags["mlflow.note.content"]


@pytest.mark.slow
@pytest.mark.usefixtures("no_figures")
def test_a_run_outlives_its_recording_process_and_is_recorded_later(lab):
    command, recorder = waiting_run(lab)
    recorder.kill()
    lab.ok(*lab.quick, "name=other")
    assert len(lab.runs("RUNNING")) == 1, "its command is alive"
    Path("go").touch()
    out = command.communicate(timeout=400)[0]
    assert (command.returncode, out.count("\n")) == (1, 1) and "The run finished" in out
    lab.ok(*lab.quick, "name=other")
    (run,) = lab.runs("FINISHED")
    assert "accuracy/target" in run.data.metrics


@pytest.mark.slow
def test_an_error_in_the_fit_fails_the_run(lab):
    assert "level 0 is cursed" in lab.start(*lab.quick, "method.trouble=raise").communicate(timeout=400)[0]
    (run,) = lab.runs("FAILED")
    assert "probe.py" in (tracking.open_store("outputs").folder(run) / "error.txt").read_text()


@pytest.mark.slow
@pytest.mark.parametrize("trouble", ["damaged", "down"])
def test_a_store_that_cannot_be_opened_gives_one_line_before_any_fit(lab, trouble):
    Path("outputs/mlflow.db").write_text("not a database " * 100)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        down = {"MLFLOW_TRACKING_URI": f"http://127.0.0.1:{closed.getsockname()[1]}"} if trouble == "down" else {}
        command = lab.start(*lab.quick, env=os.environ | down | {"MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0"})
        out = command.communicate(timeout=400)[0]
    assert (command.returncode, out.count("\n"), lab.fits()) == (1, 1, []) and "can't be opened" in out
