"""`daframe adapt` and `predict` on the wine files, against a script that only reads them and fits boosting.

python benchmarks/startup.py      (needs DAFRAME_DATA)
"""

import compileall
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import daframe

ROUNDS = 7
BARE = """
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier

source, target = (pd.read_csv(f"winequality-{colour}.csv", sep=";") for colour in ("red", "white"))
model = HistGradientBoostingClassifier().fit(source.drop(columns="quality"), source["quality"])
pd.Series(model.predict(target.drop(columns="quality"))).to_csv("bare.csv")
"""
ADAPT = ["-m", "daframe", "adapt", "winequality-red.csv", "winequality-white.csv", "--label", "quality"]
#: Python's arguments, in the order in which a round runs them. Each round starts without a store.
COMMANDS = {
    "the bare script": ["-c", BARE],
    "adapt, creating the store": ADAPT,
    "adapt": ADAPT,
    "predict": ["-m", "daframe", "predict", "latest", "winequality-white.csv"],
}


def one_round() -> dict[str, float]:
    seconds = {}
    with TemporaryDirectory() as folder:
        shutil.copytree(Path(os.environ["DAFRAME_DATA"], "wine_quality"), folder, dirs_exist_ok=True)
        for name, arguments in COMMANDS.items():
            began = time.perf_counter()
            subprocess.run([sys.executable, *arguments], cwd=folder, check=True, capture_output=True)
            seconds[name] = time.perf_counter() - began
    return seconds


if __name__ == "__main__":
    compileall.compile_dir(Path(daframe.__file__).parent, quiet=1)  # As pip does when it installs a wheel.
    one_round()  # Compiles the solver, if this is its first use.
    rounds = [one_round() for _ in range(ROUNDS)]
    for name in COMMANDS:
        ratio = median(each[name] / each["the bare script"] for each in rounds)
        print(f"{name}: {median(each[name] for each in rounds):.2f} s, {ratio:.2f} times the script")
