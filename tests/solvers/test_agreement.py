"""The back ends against each other, on degenerate programs."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.spatial.distance import cdist

from daframe.datasets.moons import Moons
from daframe.errors import SolverError
from daframe.solvers import GAP_TOLERANCE, LAMBDA_FLOOR, Constrained, Penalised, WorstMargin
from daframe.solvers.auto import Auto
from daframe.solvers.highs import Highs
from daframe.solvers.reference import Cvxpy

KINDS = [Penalised, Constrained, WorstMargin]
SOLVERS = [Auto(), Highs(), Cvxpy()]


@pytest.mark.parametrize("kind", KINDS)
def test_auto_agrees_with_highs_and_rarely_needs_it(degenerate, native, same_optimum, kind):
    fallbacks = 0
    for seed in range(100, 400):
        problem = degenerate(seed, kind)
        solution = Auto().solve(problem)
        assert solution.gap <= GAP_TOLERANCE
        same_optimum(problem, solution, Highs().solve(problem))
        try:
            native.solve(problem)
        except SolverError:
            fallbacks += 1
    assert fallbacks <= (0 if kind is Penalised else 3)


@pytest.mark.parametrize("kind", KINDS)
def test_cvxpy_agrees(degenerate, same_optimum, kind):
    for seed in range(40):
        problem = degenerate(seed, kind)
        if kind is WorstMargin:  # Clarabel doesn't reach the accuracy that a huge radius or rho calls for.
            problem = replace(problem, radius=min(problem.budget, 20), rho=min(problem.rho, 100 * problem.mean_cost))
        same_optimum(problem, Cvxpy().solve(problem), Auto().solve(problem))


@settings(max_examples=150, deadline=None, derandomize=True, database=None)
@given(
    table=arrays(float, st.tuples(st.integers(1, 12), st.integers(2, 9)), elements=st.sampled_from([-1, 0, 0.5, 1])),
    lam=st.sampled_from([LAMBDA_FLOOR, 0.5, 1, 2, 1e12]),
)
def test_programs_full_of_ties(native, same_optimum, table, lam):
    features, signs = table[:, 1:], np.where(table[:, 0] > 0, 1, -1)
    problem = Penalised(features, signs, np.ones(len(signs)), np.full(features.shape[1], lam))
    solution = native.solve(problem)
    same_optimum(problem, solution, Highs().solve(problem))
    assert (np.abs(solution.coef[solution.coef != 0]) > 1e-6).all()


@pytest.mark.parametrize("solver", SOLVERS)
def test_closed_forms(solver):
    features, signs, costs = np.diag([1.0, 0.5, 0.25]), np.array([1, -1, 1]), np.ones(3)
    for problem, expected in [
        (Penalised(features, signs, costs, np.full(3, 0.4)), [1, -2, 0]),
        (Penalised(features, signs, costs, np.full(3, 1.1)), [0, 0, 0]),
        (Constrained(features, signs, costs, 2.0), [1, -1, 0]),
        (WorstMargin(features * signs, signs, costs, 0.0, 2.0), [1, 1, 0]),
        (WorstMargin(features * signs, signs, costs, 1e3, 3.5), [0.5, 1, 2]),
    ]:
        coef = solver.solve(problem).coef
        assert coef == pytest.approx(expected, abs=1e-6)
        assert np.count_nonzero(coef) == np.count_nonzero(expected)


@pytest.mark.parametrize("solver", SOLVERS)
def test_a_free_worst_margin_on_rank_one_features(solver):
    x, signs = np.array([0.1, 0.2, -0.01]), np.ones(3)
    # At the score t · x the last row's loss, 1 + t / 100, is the worst, and t = 10 frees both others.
    problem = WorstMargin(np.outer(x, [1, -0.5, 0.3]), signs, np.ones(3), 2.0, None)
    assert solver.solve(problem).objective == pytest.approx(3 * 1.1)


@pytest.mark.parametrize("width", [0.05, 0.2, 0.3, 3.0])
def test_gaussians_with_tiny_entries_or_near_singular(native, same_optimum, width):
    data = Moons().load(0)
    features = np.exp(-cdist(data.X, data.X, "sqeuclidean") / (2 * width**2))
    for lam in LAMBDA_FLOOR, 0.9:
        problem = Penalised(features, np.where(data.y == data.y[0], 1, -1), np.ones(300), np.full(300, lam))
        same_optimum(problem, native.solve(problem), Highs().solve(problem))


def test_highs_steps_in_for_an_uncertified_answer(degenerate, same_optimum, monkeypatch):
    problem = degenerate(3, Penalised, 30, 20)
    expected = Auto().solve(problem)
    monkeypatch.setattr(Auto, "_solve", lambda *_: (np.ones(20), np.zeros(30)))
    same_optimum(problem, Auto().solve(problem), expected)


def test_a_sparse_matrix_goes_to_highs(monkeypatch):
    monkeypatch.setattr("daframe.solvers.native.solve.solve", None)
    signs = np.resize([1, -1], 50)
    assert Auto().solve(Penalised(np.eye(50), signs, np.ones(50), np.full(50, 0.5))).coef == pytest.approx(signs)


def test_threads_give_the_same_bits_and_leave_the_input_alone(degenerate):
    problems = [degenerate(seed, Penalised, 150, 150) for seed in range(12)]
    before = [problem.features.copy() for problem in problems]
    with ThreadPoolExecutor(3) as pool:
        together = list(pool.map(Auto().solve, problems))
    for problem, features, solution in zip(problems, before, together, strict=True):
        assert np.array_equal(Auto().solve(problem).coef, solution.coef)
        assert np.array_equal(problem.features, features)


def test_discovery_loads_no_back_end():
    code = (
        "import sys, daframe.registry as r; r.plugins('solver'); print({'numba', 'cvxpy', 'highspy'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
