"""How long large tables take to load and to prepare, beside bare libraries; with --run, also a whole job."""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.csv
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from daframe.datasets.files import Files
from daframe.preparation import Preparation

ROWS, COLUMNS, REPEATS = 100_000, 50, 5
FRAME_ROWS = 500_000


def write(path: Path, shift: float, seed: int) -> None:
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(ROWS, COLUMNS))
    table = pd.DataFrame((X + shift).round(6)).add_prefix("x")
    table.assign(label=np.where(X[:, :5].sum(axis=1) + rng.normal(size=ROWS) > 0, "yes", "no")).to_csv(
        path, index=False
    )


def compare(title: str, jobs: dict[str, Callable[[], object]]) -> None:
    seconds = dict.fromkeys(jobs, np.inf)
    for _ in range(REPEATS):
        for name, job in jobs.items():
            started = time.process_time()
            job()
            seconds[name] = min(seconds[name], time.process_time() - started)
    print(title)
    for name, taken in seconds.items():
        print(f"  {name:12} {taken:.2f} s of CPU; daframe takes {seconds['daframe'] / taken:.2f}× that")


def time_preparation() -> None:
    rng = np.random.default_rng(0)
    source, target = (pd.DataFrame(rng.normal(size=(n, COLUMNS))).add_prefix("x") for n in (FRAME_ROWS, ROWS))
    y = source["x0"] + source["x1"] > rng.normal(size=FRAME_ROWS)

    def with_daframe() -> object:
        fitted = Preparation().fit_domains(source, y, target)
        return fitted.prepare(source, "source"), fitted.prepare(target)

    def with_scikit_learn() -> object:
        pipeline = make_pipeline(SimpleImputer(), StandardScaler())
        return pipeline.fit_transform(source), pipeline.transform(target)

    compare("Preparing both frames", {"daframe": with_daframe, "scikit-learn": with_scikit_learn})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--run", action="store_true", help="also run `daframe adapt` with default settings")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder) / name for name in ("source.csv", "target.csv")]
        write(paths[0], 0.0, 0)
        write(paths[1], 0.3, 1)
        readers = {
            "daframe": lambda: Files(*map(str, paths), "label").load(0),
            "pyarrow.csv": lambda: [pyarrow.csv.read_csv(path).to_pandas() for path in paths],
            "pandas": lambda: [pd.read_csv(path) for path in paths],
        }
        compare("Loading both files", readers)
        time_preparation()
        if arguments.run:
            command = [sys.executable, "-m", "daframe", "adapt", *map(str, paths), "--label", "label"]
            subprocess.run(command, cwd=folder, check=True)
            usage = resource.getrusage(resource.RUSAGE_CHILDREN)
            print(f"adapt: {usage.ru_utime + usage.ru_stime:.0f} s of CPU, {usage.ru_maxrss / 2**20:.2f} GiB at most")


if __name__ == "__main__":
    main()
