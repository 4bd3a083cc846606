"""solver=auto against plain CVXPY and HiGHS, by the clock and with default threads, through SimilarityClassifier.fit.

python benchmarks/solver.py            about 5 minutes; it needs the real data sets
python benchmarks/solver.py --quick    without CVXPY, and up to 1,000 rows
python benchmarks/solver.py --busy     while another program keeps a core busy
"""

import argparse
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress

import cvxpy as cp
import highspy
import numpy as np
import pandas as pd
from scipy.stats import gmean
from solver_cases import Case, cases

from daframe import SimilarityClassifier
from daframe.errors import SolverError
from daframe.reporting.tables import render
from daframe.solvers import Solver

#: HiGHS is stopped after this many seconds, which understates the speed-up on those cases.
TIME_LIMIT = 20
CVXPY_MAX_ROWS = 1000


class PlainCvxpy(Solver):
    """Problem 4 with CVXPY's default solver and settings."""

    def _solve(self, problem, start):
        A = problem.features * problem.signs[:, None]
        coef, losses = cp.Variable(A.shape[1]), cp.Variable(len(A), nonneg=True)
        margins = losses >= 1 - A @ coef
        cp.Problem(cp.Minimize(cp.sum(losses) + problem.weights[0] * cp.norm1(coef)), [margins]).solve()
        return coef.value, margins.dual_value


class PlainHighs(Solver):
    """The dual in highspy with presolve off, and otherwise its default settings."""

    def _solve(self, problem, start):
        A = problem.features * problem.signs[:, None]
        n, m = A.shape
        highs = highspy.Highs()
        for option in ("output_flag", False), ("presolve", "off"), ("time_limit", float(TIME_LIMIT)):
            highs.setOptionValue(*option)
        highs.addRows(m, -problem.weights, problem.weights, 0, [], [], [])
        starts, rows = np.arange(n, dtype=np.int32) * m, np.tile(np.arange(m, dtype=np.int32), n)
        highs.addCols(n, -np.ones(n), np.zeros(n), problem.costs, A.size, starts, rows, A.ravel())
        assert highs.run() != highspy.HighsStatus.kError
        solution = highs.getSolution()
        return -np.array(solution.row_dual), np.array(solution.col_value)


def timed(case: Case, solver) -> tuple[float, SimilarityClassifier]:
    """The best of up to five fits, in milliseconds. A rival isn't faulted for missing the certificate's tolerance."""
    model, times = SimilarityClassifier("precomputed", lam=case.lam, solver=solver), []
    while len(times) < 5 and sum(times) < 0.5:
        began = time.perf_counter()
        with suppress(*[SolverError] * (solver != "auto")):
            model.fit(case.features, case.signs)
        times.append(time.perf_counter() - began)
    return 1000 * min(times), model


def measure(case: Case, with_cvxpy: bool) -> dict:
    ours, model = timed(case, "auto")
    row = case.labels | {"non-zeros": np.count_nonzero(model.coef_), "gap": model.gap_, "auto": ours}
    rivals = {"HiGHS": PlainHighs()}
    if with_cvxpy and len(case.signs) <= CVXPY_MAX_ROWS:
        rivals["CVXPY"] = PlainCvxpy()
    for name, solver in rivals.items():
        row[name], rival = timed(case, solver)
        row[f"× {name}"] = row[name] / ours
        if hasattr(rival, "objective_"):
            np.testing.assert_allclose(model.objective_, rival.objective_, rtol=2e-6, atol=2e-6)
    return row


@contextmanager
def busy_core() -> Iterator[None]:
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as spinning:
        try:
            yield
        finally:
            spinning.kill()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--busy", action="store_true")
    parser.add_argument("--seed", type=int, default=0, help="draws other rows, and combines the factors otherwise")
    options = parser.parse_args()
    sizes = [300, 1000] if options.quick else [300, 1000, 2000]
    with busy_core() if options.busy else nullcontext():
        SimilarityClassifier("precomputed", lam=0.5).fit(np.eye(2), [0, 1])  # Loads the compiled code.
        table = pd.DataFrame([measure(case, not options.quick) for case in cases(sizes, options.seed)])

    shown = table.drop(columns="gap")
    for column in shown.select_dtypes(float):
        shown[column] = ["" if np.isnan(v) else f"{v:,.{int(v < 10)}f}" for v in shown[column]]
    shown.loc[table["HiGHS"] > 950 * TIME_LIMIT, ["HiGHS", "× HiGHS"]] += "+"
    print(render(shown, "md"), "\n")
    print(f"Times are in ms. The largest gap is {table['gap'].max():.0e}.")
    for column in table.filter(like="×"):
        ratios = table[column].dropna()
        print(f"{column}: geometric mean {gmean(ratios):.1f}, least {ratios.min():.1f}, over {len(ratios)} cases")


if __name__ == "__main__":
    main()
