"""Each feature through each interface, on ROWS rows and on ten times as many: python benchmarks/interfaces.py [ROWS]

Times are seconds on the clock, with default settings.
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification
from sklearn.ensemble import HistGradientBoostingClassifier
from sweeps import timed

from daframe import AdaptiveClassifier, assess
from daframe.registry import make

METHODS = ("adaptive", "sf", "sf_pairs", "bilinear", "bound_l1", "bound_chi2", "source_only")
FILES = "adapt source.csv target.csv --label y"
#: In this order, as `latest` is the run before.
COMMANDS = {
    "a raw table with text: adapt": "adapt raw_source.csv raw_target.csv --label y encoder=words",
    "a raw table with text: predict --by": "predict latest raw_target.csv --by day --out raw.csv",
    "a grid of four: adapt": f"{FILES} method=source_only method.C=[0.01,0.1,1,10] validator=reverse",
    "assess: command": "assess reference.csv logged.csv --label y --probability p_*",
    "adaptive: a sweep of 6 seeds": f"{FILES} -m seed=range(6) name=sweep",
    "adaptive: predict": "predict latest target.csv",
    "report": "report sweep",
    "report --run": "report --run latest",
    "rerun": "rerun latest",
}


def with_raw_columns(table: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """Also a date, a category with gaps, and a text."""
    words = rng.zipf(1.3, (len(table), 30)) % 5000 + table["y"].to_numpy()[:, None]
    return table.assign(
        day=pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(365, size=len(table)), "D"),
        region=rng.choice([None, *(f"region_{k}" for k in range(40))], len(table)),
        note=[" ".join(f"w{word}" for word in row) for row in words],
    )


def seconds_of(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def measure(n: int, folder: Path) -> dict[str, float]:
    rng = np.random.default_rng(n)
    X, y = make_classification(3 * n, 20, n_informative=8, n_classes=3, random_state=n)
    X[2 * n :] += rng.normal(0, 0.5, 20)
    table = pd.DataFrame(X).add_prefix("x").assign(y=y)
    own, source, target = slice(n), slice(n, 2 * n), slice(2 * n, None)
    other_model = HistGradientBoostingClassifier().fit(X[own], y[own])
    raw = with_raw_columns(table, rng)
    logged = table.join(pd.DataFrame(other_model.predict_proba(X)).add_prefix("p_"))
    files = {"source": table[source], "target": table[target], "raw_source": raw[source], "raw_target": raw[target]}
    for name, rows in (files | {"reference": logged[source], "logged": logged[target]}).items():
        rows.to_csv(folder / f"{name}.csv", index=False)

    def in_python(method, rows) -> float:
        return seconds_of(lambda: method.fit(rows[source], y[source], X_target=rows[target]).predict(rows[target]))

    seconds = {}
    for method in METHODS:
        seconds[f"{method}: Python"] = in_python(make("method", method), X)
        seconds[f"{method}: adapt"] = timed(folder, f"{FILES} method={method}")[0]
    seconds["a raw table with text: Python"] = in_python(AdaptiveClassifier(encoder="words"), raw.drop(columns="y"))
    seconds["assess: Python"] = seconds_of(lambda: assess(other_model, X[source], y[source], X[target]))
    return seconds | {name: timed(folder, line)[0] for name, line in COMMANDS.items()}


if __name__ == "__main__":
    rows = int(sys.argv[1]) if sys.argv[1:] else 500
    with TemporaryDirectory() as place:
        # Creating the store and loading the compiled solver happen once, and are measured elsewhere.
        timed(place, "seed=0")
        make("method", "sf").fit(np.eye(4), [0, 0, 1, 1])
        times = pd.DataFrame({f"{n:,} rows": measure(n, Path(place)) for n in (rows, 10 * rows)})
    print(times.sort_index().round(1).to_string())
