"""The χ² search's speed, how often the estimated bounds cover the true loss, and what the theory adds to a run.

python benchmarks/bounds.py search
python benchmarks/bounds.py coverage [--method sf] [--families heart wine]    (needs DAFRAME_DATA)
"""

import argparse
import time
from contextlib import contextmanager

import numpy as np
import pandas as pd
from tasks import FAMILIES, tasks

from daframe import registry
from daframe.datasets import Domains
from daframe.experiment import runner, theory
from daframe.methods.bound_search import minimise_chi2
from daframe.similarities import Gaussian
from daframe.solvers import WorstMargin

GAMMA = 0.2


@contextmanager
def cpu_seconds(into: dict, name: str):
    started = time.process_time()
    yield
    into[name] = time.process_time() - started


def search(n: int) -> None:
    import cvxpy as cp

    data = registry.make("dataset", {"name": "gaussians", "angle": 30, "n": n}).load(0)
    log_d = data.densities.marginals()["log_chi2"]
    problem = WorstMargin(Gaussian(1.0)(data.X, data.X) * data.y, data.y, np.full(n, 1 / n), 0.0, 1 / GAMMA)
    solver, seconds = registry.make("solver", "auto"), {}

    def objective(coef: np.ndarray) -> float:
        losses = problem.losses(problem.feasible(coef))
        return losses.mean() + np.sqrt(np.exp(log_d) * losses.max() * losses.mean())

    def plain(rho: float) -> np.ndarray:
        coef = cp.Variable(n, nonneg=True)
        losses = cp.pos(1 - (problem.features * data.y[:, None]) @ coef)
        cp.Problem(cp.Minimize(cp.sum(losses) / n + rho * cp.max(losses)), [cp.sum(coef) == 1 / GAMMA]).solve()
        return coef.value

    solver.solve(problem)  # Loads the compiled code, as importing CVXPY above does for it.
    with cpu_seconds(seconds, "search"):
        optimum = minimise_chi2(problem, log_d, solver)
    with cpu_seconds(seconds, "grid"):
        grid = min(objective(plain(rho)) for rho in np.logspace(-3, 0, 30))
    print(f"search: {seconds['search']:.3f} s, {optimum.programs} programs, objective {objective(optimum.coef):.8f}")
    print(f"30-point grid in CVXPY: {seconds['grid']:.1f} s, objective {grid:.8f}")
    print(f"speed-up: {seconds['grid'] / seconds['search']:.0f}×; certified gap {optimum.gap:.0e}")


def coverage(method: str, families: list[str]) -> None:
    config, rows = {"seed": 0, "dataset": {"name": "files"}, "method": {"name": method}}, []
    seconds: dict[str, float] = {}

    def timed_theory(run) -> None:
        with cpu_seconds(seconds, "theory"):
            theory.evaluate(run)

    runner.DIAGNOSTICS = tuple(timed_theory if step is theory.evaluate else step for step in runner.DIAGNOSTICS)
    registry.make("divergence", "h")(*np.random.default_rng(0).normal(size=(2, 50, 2)))  # Loads the compiled code.
    for task in tasks(families=families):
        with cpu_seconds(seconds, "run"):
            result = runner.run(config, Domains(task.X, task.y, task.X_target, task.y_target))
        metrics = result.metrics
        row = {"family": task.family, "tasks": 1, "accuracy": metrics["accuracy/target"]}
        for form in "l1", "chi2":
            bound = metrics[f"bound/{form}_estimate"]
            covers = bound >= metrics["goodness/target"]
            row |= {f"{form} covers": covers, f"{form} covers, below 1": covers and bound < 1}
        row["little overlap"] = "overlap too little" in result.texts["bound/chi2_estimate"]
        row["chi2 misses unflagged"] = not (row["chi2 covers"] or row["little overlap"])
        rows.append(row | {"fit": metrics["seconds/fit"]} | seconds)
    table = pd.DataFrame(rows).groupby("family", sort=False).sum()
    table.loc["all"] = table.sum()
    table["accuracy"] /= table["tasks"]
    table["added time"] = table["theory"] / (table["run"] - table["theory"])
    print(table.round(2).to_string())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["search", "coverage"])
    parser.add_argument("--rows", type=int, default=500)
    parser.add_argument("--method", default="sf")
    parser.add_argument("--families", nargs="+", default=list(FAMILIES), choices=list(FAMILIES))
    arguments = parser.parse_args()
    if arguments.what == "search":
        search(arguments.rows)
    else:
        coverage(arguments.method, arguments.families)
