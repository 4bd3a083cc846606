"""What the command line and a sweep cost: python benchmarks/sweeps.py [start] [overhead] [workers]"""

import json
import resource
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory


def timed(folder: str, line: str) -> tuple[float, float]:
    """The seconds on the clock and of CPU that a command takes."""

    def cpu() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    clock, used = time.perf_counter(), cpu()
    subprocess.run([sys.executable, "-m", "daframe", *line.split()], cwd=folder, check=True, capture_output=True)
    return time.perf_counter() - clock, cpu() - used


def work(folder: str) -> list[float]:
    """The seconds that each job spent on fitting and evaluating."""
    return [json.loads(path.read_text())["seconds/total"] for path in Path(folder).rglob("metrics.json")]


def show(what: str, seconds: tuple[float, float], per: int = 1) -> None:
    print(f"{what:58}{seconds[0] / per:7.3f} s  (CPU {seconds[1] / per:.3f} s)", flush=True)


def start() -> None:
    with TemporaryDirectory() as folder:
        show("daframe --help", timed(folder, "--help"))
        show("daframe, creating the store", timed(folder, ""))
        show("daframe, on an existing store", timed(folder, ""))


def overhead(jobs: int = 100) -> None:
    """All of the command's time counts as overhead: its start, the store's creation, the tiny fits and the summary."""
    line = (
        f"-m method=sf method.lam=1 validator=none dataset.n=20 dataset.n_test=20 diagnostics=false seed=range({jobs})"
    )
    for workers in (1, 2):
        with TemporaryDirectory() as folder:
            show(f"a job, in a sweep of {jobs} with n_jobs={workers}", timed(folder, f"{line} n_jobs={workers}"), jobs)
            if workers == 1:
                show("a skipped job, in the same sweep", timed(folder, line), jobs)
    with TemporaryDirectory() as folder:
        clock, _ = timed(folder, f"{line} n_jobs=1 diagnostics=true")
        beyond = (clock - sum(work(folder))) / jobs
        print(f"With diagnostics, whose tables and curves are stored, a job takes {beyond:.3f} s beyond its own work.")


def workers(jobs: int = 24) -> None:
    line = f"-m method=sf_pairs dataset.n=2000 matcher.draws=18 diagnostics=false seed=range({jobs})"
    clocks = []
    for count in (1, 2):
        with TemporaryDirectory() as folder:
            seconds = timed(folder, f"{line} n_jobs={count}")
            show(f"{jobs} jobs of {sum(work(folder)) / jobs:.1f} s with n_jobs={count}", seconds)
            clocks.append(seconds[0])
    print(f"Two workers are {clocks[0] / clocks[1]:.2f} times as fast as one.")


if __name__ == "__main__":
    parts = {"start": start, "overhead": overhead, "workers": workers}
    for name in sys.argv[1:] or parts:
        parts[name]()
