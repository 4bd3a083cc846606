"""How long a 100,000 × 50 CSV takes to load, beside bare readers; with --run, also the whole job's time and memory."""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.csv

from daframe.datasets.files import Files

ROWS, COLUMNS, REPEATS = 100_000, 50, 5


def write(path: Path, shift: float, seed: int) -> None:
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(ROWS, COLUMNS))
    table = pd.DataFrame((X + shift).round(6)).add_prefix("x")
    table.assign(label=np.where(X[:, :5].sum(axis=1) + rng.normal(size=ROWS) > 0, "yes", "no")).to_csv(
        path, index=False
    )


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
        seconds = dict.fromkeys(readers, np.inf)
        for _ in range(REPEATS):
            for name, reader in readers.items():
                started = time.process_time()
                reader()
                seconds[name] = min(seconds[name], time.process_time() - started)
        for name, taken in seconds.items():
            print(
                f"{name:12} {taken:.2f} s of CPU for both files; daframe takes {seconds['daframe'] / taken:.2f}× that"
            )
        if arguments.run:
            command = [sys.executable, "-m", "daframe", "adapt", *map(str, paths), "--label", "label"]
            subprocess.run(command, cwd=folder, check=True)
            usage = resource.getrusage(resource.RUSAGE_CHILDREN)
            print(f"adapt: {usage.ru_utime + usage.ru_stime:.0f} s of CPU, {usage.ru_maxrss / 2**20:.2f} GiB at most")


if __name__ == "__main__":
    main()
