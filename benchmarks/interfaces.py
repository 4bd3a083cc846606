"""Each method through each interface, on small and large tables: python benchmarks/interfaces.py [ROWS]"""

import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification
from sweeps import timed

from daframe.registry import make

METHODS = ("adaptive", "sf", "sf_pairs", "bilinear", "bound_l1", "bound_chi2", "source_only")
FILES = "adapt source.csv target.csv --label y"


def measure(n: int, folder: str) -> dict[tuple[str, str], float]:
    """Seconds on the clock, with default settings."""
    X, y = make_classification(2 * n, 20, n_informative=8, n_classes=3, random_state=n)
    X[n:] += np.random.default_rng(n).normal(0, 0.5, 20)
    table = pd.DataFrame(X).add_prefix("x").assign(y=y)
    table[:n].to_csv(Path(folder, "source.csv"), index=False)
    table[n:].to_csv(Path(folder, "target.csv"), index=False)
    seconds = {}
    for method in METHODS:
        began = time.perf_counter()
        make("method", method).fit(X[:n], y[:n], X_target=X[n:]).predict(X[n:])
        seconds[method, "Python"] = time.perf_counter() - began
        seconds[method, "`adapt`"] = timed(folder, f"{FILES} method={method}")[0]
    for name, line in {
        "a sweep of 6 seeds": f"{FILES} -m seed=range(6) name=sweep",
        "`predict`": "predict latest target.csv",
        "`report`": "report sweep",
        "`report --run`": "report --run latest",
    }.items():
        seconds["adaptive", name] = timed(folder, line)[0]
    return seconds


if __name__ == "__main__":
    rows = int(sys.argv[1]) if sys.argv[1:] else 500
    with TemporaryDirectory() as place:
        # Creating the store and loading the compiled solver happen once, and are measured elsewhere.
        timed(place, "seed=0")
        make("method", "sf").fit(np.eye(4), [0, 0, 1, 1])
        small, large = measure(rows, place), measure(10 * rows, place)
    print(f"| method | interface | {rows:,} rows | {10 * rows:,} rows |\n|---|---|--:|--:|")
    for key in sorted(small, key=lambda key: METHODS.index(key[0])):
        print(f"| `{key[0]}` | {key[1]} | {small[key]:.1f} | {large[key]:.1f} |")
