"""Real processes: workers, signals, crashes and servers."""

import os
import shutil
import signal
import tomllib
from pathlib import Path

import psutil
import pytest

from daframe import tracking

pytestmark = pytest.mark.slow

PLUGINS = Path(__file__).parents[2] / "plugins"


def finish(process):
    out = process.communicate(timeout=400)[0]
    assert process.returncode == 0, out
    return out


def gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.usefixtures("no_figures")
@pytest.mark.parametrize(
    ("number", "workers"), [(signal.SIGINT, 2), (signal.SIGTERM, 1), (signal.SIGTERM, 2), (signal.SIGKILL, 2)]
)
def test_after_a_signal_nothing_is_lost_duplicated_or_left_running(lab, number, workers):
    line = "-m", *lab.quick, "method.trouble=none,wait", "method.level=1,2"
    process = lab.start(*line, f"n_jobs={workers}")
    lab.wait_for(lambda: len(lab.fits()) == 2 + workers)
    # A terminal sends Ctrl-C to the whole group; `kill` reaches only the command itself.
    (os.killpg if number == signal.SIGINT else os.kill)(process.pid, number)
    process.wait(60)
    lab.wait_for(lambda: all(gone(int(fit[-1])) for fit in lab.fits()), 30)
    if number == signal.SIGKILL:
        assert len(lab.runs("RUNNING")) == 1 + workers
    else:
        assert (process.returncode, lab.runs("RUNNING")) == (128 + number, [])
        assert "Traceback" not in process.communicate(timeout=60)[0]

    Path("go").touch()
    assert "Skipping 2 finished of 4" in lab.ok(*line)
    assert len({run.info.run_name for run in lab.jobs("FINISHED")}) == len(lab.jobs("FINISHED")) == 4
    assert len(lab.jobs("KILLED")) == workers
    assert len(lab.runs()) == 1 + 4 + workers and not lab.runs("RUNNING")
    assert len(list(lab.path.rglob("metrics.json"))) == 4


@pytest.mark.usefixtures("no_figures")
def test_a_job_that_kills_its_worker_fails_alone(lab):
    code, _, err = lab("-m", *lab.quick, "n_jobs=4", "hydra.launcher.n_jobs=2", "method.trouble=a,crash,b,c")
    assert code == 1 and "1 of 4 jobs failed:\n  trouble=crash: The process died" in err
    assert sorted(run.info.run_name for run in lab.jobs("FINISHED")) == ["trouble=a", "trouble=b", "trouble=c"]
    assert [run.info.run_name for run in lab.jobs("FAILED")] == ["trouble=crash"]
    assert lab.fits()[0][2] == "2", "two workers share four cores"


def test_a_workers_warning_reaches_the_terminal(lab):
    source = Path("plugins/probe.py").read_text()
    warning = "__import__('logging').getLogger('daframe.any').warning(f'fetching {self.level}')"
    lab.plugin("probe", source.replace("self.centre_ = ", f"{warning}\n        self.centre_ = "))
    out = finish(lab.start("-m", *lab.quick, "method.level=1,2", "n_jobs=2"))
    assert "fetching 1" in out and "fetching 2" in out


def test_eight_processes_on_a_fresh_store_lose_nothing(bare_lab):
    Path("together.py").write_text(
        """
import sys, time
from pathlib import Path
import daframe.cli.experiment, daframe.reporting
from daframe.cli.main import main

daframe.reporting.write_report = daframe.reporting.write_sweep = lambda *_: ""
Path(f"{sys.argv[1]}.ready").touch()
while len(list(Path().glob("*.ready"))) < 8:
    time.sleep(0.02)
sys.exit(main(sys.argv[2:]))
"""
    )
    lines = [[f"seed={k}"] if k % 2 else ["-m", f"seed={k},100"] for k in range(8)]
    for process in [bare_lab.start(str(k), *line, *bare_lab.quick, module="together") for k, line in enumerate(lines)]:
        finish(process)
    assert sorted(int(run.data.params["seed"]) for run in bare_lab.jobs("FINISHED")) == [*range(8), 100]
    assert len(bare_lab.runs()) == len(bare_lab.runs("FINISHED")) == 9 + 4


def test_the_example_package_and_the_drop_in_sweep_under_joblib(lab):
    """The package is laid out as an installer would, so that its entry points are found without a download."""
    site = lab.path / "site"
    shutil.copytree(PLUGINS / "example" / "daframe_example", site / "daframe_example")
    shutil.copy(PLUGINS / "cauchy.py", "plugins")
    points = tomllib.loads((PLUGINS / "example" / "pyproject.toml").read_text())["project"]["entry-points"]
    lines = [line for group, found in points.items() for line in (f"[{group}]", *map(" = ".join, found.items()))]
    (info := site / "daframe_example-0.1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Name: daframe-example\nVersion: 0.1.0\n")
    (info / "entry_points.txt").write_text("\n".join(lines))
    env = os.environ | {"PYTHONPATH": os.pathsep.join([str(site), os.environ["PYTHONPATH"]])}

    finish(lab.start(str(PLUGINS / "example"), "-p", "no:cacheprovider", module="pytest", env=env))
    line = (
        "-m hydra/launcher=joblib n_jobs=2 diagnostics=false dataset=rotated_digits dataset.n=100 method=sf_pairs "
        "method.lam=0.1 method.pair_weight=0.01 similarity=local_scaling,cauchy solver=linprog matcher=mutual "
        "matcher.draws=1 validator=stability"
    )
    finish(lab.start(*line.split(), env=env))
    assert [result.metrics["accuracy/target"] > 0.3 for result in tracking.load_results()] == [True, True]


@pytest.mark.usefixtures("no_figures")
def test_submitit_with_a_tracking_server(lab, server):
    pytest.importorskip("submitit")
    shutil.rmtree("outputs")
    line = "-m", *lab.quick, "hydra/launcher=submitit_local", "method.trouble=crash,none"
    code, _, err = lab(*line)
    assert code == 1 and "1 of 2 jobs failed:\n  trouble=crash" in err
    assert not Path("outputs/mlflow.db").exists()
    assert [len(lab.jobs(status)) for status in ("FINISHED", "FAILED", "RUNNING")] == [1, 1, 0]

    # Another machine has none of the folders.
    shutil.rmtree("outputs")
    (run,) = lab.jobs("FINISHED")
    assert (tracking.find_run(run.info.run_id) / "model" / "MLmodel").is_file()
    assert "0 jobs ran, 1 were skipped" in lab.ok(*line, "method.trouble=none", "output_dir=elsewhere")
