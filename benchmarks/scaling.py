"""How tuning, fitting, predicting and matching scale. Each part runs in a process of its own, on one BLAS thread.

python benchmarks/scaling.py [grid rows predict matching jobs compilation]
"""

import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
import tracemalloc
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
from solver_cases import domains, synthetic
from threadpoolctl import threadpool_limits

import daframe
from daframe import SimilarityClassifier
from daframe.methods.tuning.path import PathCandidate
from daframe.solvers.auto import Auto

GRIDS = [("moons", 300), ("moons", 1000), ("50-d", 300), ("50-d", 1000), ("wine", 1000)]
SETTINGS = {
    "default": {},
    "3 λ × 5 C": {"lam": [0.3, 1, 3], "pair_weight": [0.01, 0.03, 0.1, 0.3, 1]},
    "12 λ, 10% apart": {"lam": list(0.3 * 1.1 ** np.arange(12)), "pair_weight": 0.01},
}


def timed(function, *arguments, clock=time.process_time, **keywords):
    began = clock()
    value = function(*arguments, **keywords)
    return clock() - began, value


def choice(model) -> int:
    return [trial["selected"] for trial in model.validation_].index(True)


class OneByOne(PathCandidate):
    """A candidate whose every program computes its own similarities and matching, and starts cold."""

    def alone(self) -> PathCandidate:
        forward = replace(self.path.forward, _starts={}, _supervised={})
        return PathCandidate(replace(self.path, forward=forward, _reversed={}), self.penalty)

    def fit(self, folds):
        return [self.alone().fit([fold])[0] for fold in folds]

    def reverse(self, labellings):
        return [self.alone().reverse([labels])[0] for labels in labellings]


class Cold(Auto):
    def solve(self, problem, start=None):
        return super().solve(problem)


def grid() -> None:
    """Reverse validation of Problem 9, against the same programs one by one, and against cold starts alone."""
    print("| data | rows | grid | candidates | seconds | × one by one | × cold starts | same choice |")
    print("|---|--:|---|--:|--:|--:|--:|---|")
    for data, n in GRIDS:
        X, y, X_target = domains(data, n, seed=0)
        for name, settings in SETTINGS.items():

            def fit(X=X, y=y, X_target=X_target, settings=settings, **more):
                return SimilarityClassifier(matcher="hungarian", **settings, **more).fit(X, y, X_target=X_target)

            if settings and n > 300:
                continue
            seconds, model = timed(fit)
            cold_seconds, cold = timed(fit, solver=Cold())
            with patch("daframe.methods.tuning.path_search.PathCandidate", OneByOne):
                plain_seconds, plain = timed(fit)
            same = "yes" if choice(model) == choice(cold) == choice(plain) else "no"
            ratios = f"{plain_seconds / seconds:.1f} | {cold_seconds / seconds:.1f}"
            print(f"| {data} | {n:,} | {name} | {len(model.validation_)} | {seconds:.2f} | {ratios} | {same} |")


def rows() -> None:
    """Whole fits with 1,000 landmarks, similarities included."""
    print("| data | similarity | λ | 10,000 rows | 100,000 rows | ratio | non-zeros |\n|---|---|---|--:|--:|--:|--:|")
    for data, similarity, lams in [
        ("50-d", "gaussian", (None, None)),
        ("moons", "gaussian", (1, 1)),
        ("50-d", "gaussian", (1, 10)),
        ("50-d", "gaussian", (1, 1)),
        ("50-d", "gaussian_st", (10, 100)),
        ("50-d", "gaussian_st", (10, 10)),
    ]:
        models = [SimilarityClassifier(similarity, lam=lam, validator="none" if lam else "auto") for lam in lams]
        (few, small), (many, large) = (
            timed(model.fit, *domains(data, n, seed=0)[:2]) for model, n in zip(models, (10_000, 100_000), strict=True)
        )
        shown = f"{similarity} | " + ("{}, {}".format(*lams) if lams[0] else "tuned")
        counts = f"{np.count_nonzero(small.coef_)}, {np.count_nonzero(large.coef_)}"
        print(f"| {data} | {shown} | {few:.2f} s | {many:.2f} s | {many / few:.1f} | {counts} |")
    unit = 1 if sys.platform == "darwin" else 1024
    print(f"Peak memory of the process: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 2**30:.2f} GiB")


def predict() -> None:
    model = SimilarityClassifier("gaussian_st", lam=1.0, validator="none").fit(*synthetic(1000)[:2])
    X = np.random.default_rng(1).normal(size=(1_000_000, 50))
    tracemalloc.start()
    seconds, _ = timed(model.predict, X)
    peak = tracemalloc.get_traced_memory()[1] / 2**20
    print(f"1,000,000 × 50 with {np.count_nonzero(model.coef_)} landmarks: {seconds:.1f} s, {peak:.0f} MiB beyond X")


def matching() -> None:
    X, y, X_target = synthetic(100_000)
    for settings in {}, {"matcher": "hungarian", "pair_weight": 0.1}:
        model = SimilarityClassifier(lam=10.0, validator="none", **settings)
        print(f"100,000 rows a domain, {settings or 'no pairs'}: {timed(model.fit, X, y, X_target=X_target)[0]:.1f} s")


def jobs() -> None:
    """A tuned fit of three classes, by the wall clock."""
    X = synthetic(1000)[0]
    y, coefs = X[:, :3].argmax(axis=1), []
    for n_jobs in 1, -1:
        model = SimilarityClassifier(n_jobs=n_jobs)
        seconds, _ = timed(model.fit, X, y, clock=time.perf_counter)
        coefs.append(model.coef_)
        print(f"n_jobs={n_jobs} on {os.cpu_count()} cores: {seconds:.1f} s")
    print("Identical coefficients:", np.array_equal(*coefs))


def compilation() -> None:
    """The first solve of two processes, from a copy of the package beside which nothing can be cached."""
    code = (
        "import time, numpy as np; from daframe.solvers import Penalised; from daframe.solvers.auto import Auto; "
        "t = time.process_time(); Auto().solve(Penalised(np.eye(2), [1, -1], [1, 1], [0.5, 0.5])); "
        "print(f'{time.process_time() - t:.1f} s')"
    )
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "daframe")
        shutil.copytree(Path(daframe.__file__).parent, copy, ignore=shutil.ignore_patterns("__pycache__"))
        # A file in the place of the cache's folder stops root too, which permissions wouldn't.
        (copy / "solvers/native/__pycache__").touch()
        environment = os.environ | {"HOME": folder, "XDG_CACHE_HOME": f"{folder}/.cache", "NUMBA_CACHE_DIR": ""}
        for run in "First", "Second":
            took = subprocess.check_output([sys.executable, "-c", code], cwd=folder, env=environment, text=True)
            print(f"{run} process's first solve: {took.strip()}")


PARTS = {part.__name__: part for part in (grid, rows, predict, matching, jobs, compilation)}

if __name__ == "__main__":
    names = sys.argv[1:] or list(PARTS)
    if not set(names) <= set(PARTS):
        sys.exit(__doc__)
    if len(names) == 1:
        with threadpool_limits(1):
            SimilarityClassifier("precomputed", lam=0.5).fit(np.eye(2), [0, 1])  # Loads the compiled code.
            PARTS[names[0]]()
    else:
        for name in names:
            print(f"\n## {name}\n", flush=True)
            subprocess.run([sys.executable, __file__, name], check=True)
