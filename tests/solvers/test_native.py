"""Each route through solver=auto, without HiGHS to fall back on."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from daframe.solvers import Constrained, Penalised, WorstMargin
from daframe.solvers.highs import Highs
from daframe.solvers.native import regime, sampling, simplex
from daframe.solvers.native.loops import line_search


def noisy(n, m, lam, dimensions=30, repeats=1):
    """Noisy labels on K_ST, so that a weak λ keeps many landmarks."""
    rng = np.random.default_rng(0)
    X = np.tile(rng.normal(size=(max(n, m) // repeats, dimensions)), (repeats, 1))
    features = np.exp(-cdist(X[:n], rng.permutation(X)[:m], "sqeuclidean") / dimensions)
    features = np.clip((features - features.mean(axis=0)) / features.std(axis=0), -1, 1)
    signs = np.where(X[:n, 0] + np.sin(99 * X[:n, 1]) > 0, 1, -1)
    return Penalised(features, signs, np.ones(n), np.full(m, lam))


@pytest.fixture
def runs(monkeypatch):
    """Every simplex that a solve starts."""
    started = []

    def record(*arguments):
        started.append(simplex.Simplex(*arguments))
        return started[-1]

    monkeypatch.setattr(regime, "Simplex", record)
    return started


def test_the_line_search_equals_sorting():
    rng = np.random.default_rng(0)
    for _ in range(200):
        n = rng.integers(20, 200)
        values, rates = rng.normal(size=(2, n))
        jumps = rng.choice([0.0, 1.0, 5.0], n)
        ahead = np.flatnonzero((values * rates < 0) & (jumps > 0))
        ahead = ahead[np.argsort(-values[ahead] / rates[ahead])]
        rises = np.cumsum((jumps * np.abs(rates))[ahead])
        descent, order = rises[-1] * rng.random() ** 3, np.zeros(n, dtype=np.int64)
        passed = line_search(values, rates, np.sign(values), jumps, n, descent, 0.0, np.zeros(n), order)
        assert passed == np.searchsorted(rises, descent)
        assert order[passed] == ahead[passed]
        assert set(order[:passed]) == set(ahead[:passed])


@pytest.mark.parametrize(("n", "m", "repeats"), [(350, 350, 1), (500, 250, 1), (250, 600, 1), (600, 600, 2)])
def test_a_large_support_is_guessed_by_the_interior_point_method(native, runs, n, m, repeats):
    problem = noisy(n, m, 0.1, repeats=repeats)
    solution = native.solve(replace(problem, costs=1.0 * (np.arange(n) % 7 > 0)))
    _, finish = runs
    assert np.count_nonzero(solution.coef) == finish.size > 100
    assert finish.pivots < 1.5 * finish.size  # From α = 0 it takes about five pivots for each non-zero.


def test_a_small_support_is_found_by_pivots_alone(native, runs):
    assert 5 < np.count_nonzero(native.solve(noisy(400, 400, 10.0)).coef) < 60
    assert len(runs) == 1


@pytest.mark.parametrize("kind", [Penalised, Constrained, WorstMargin])
def test_the_interior_point_route_on_degenerate_programs(degenerate, native, monkeypatch, kind):
    def through_the_interior(program, start, near):
        finish = simplex.Simplex(program, regime.guess_basis(program, start))
        finish.run(10_000)
        return finish.coef, finish.dual

    monkeypatch.setattr("daframe.solvers.native.solve.minimise", through_the_interior)
    for seed in range(40, 80):
        assert native.solve(degenerate(seed, kind)).gap < 1e-6


@pytest.mark.parametrize("kind", [Penalised, Constrained])
def test_sampling_equals_the_whole_program(degenerate, native, same_optimum, monkeypatch, kind):
    monkeypatch.setattr(sampling, "BASE_ROWS", 50)
    for seed in range(30):
        problem = degenerate(seed, kind, 1500, 12)
        solution = native.solve(problem)
        same_optimum(problem, solution, Highs().solve(problem))
        same_optimum(problem, native.solve(problem, solution), solution)


def test_a_tall_program_is_never_solved_whole(native, runs):
    assert np.count_nonzero(native.solve(noisy(30_000, 60, 5.0)).coef) > 30
    assert max(len(run.program.matrix) for run in runs) < 6000


def test_a_near_start_saves_most_pivots(native, runs):
    problem = noisy(300, 300, 4.0)
    start = native.solve(problem)
    native.solve(problem, start)
    native.solve(replace(problem, weights=problem.weights * 0.95), start)
    cold, same, near = (run.pivots for run in runs)
    assert same == 0 < near < cold / 4


@pytest.mark.parametrize("kind", [Penalised, Constrained, WorstMargin])
def test_any_start_leads_to_the_optimum(degenerate, native, same_optimum, kind):
    rng = np.random.default_rng(0)
    for seed in range(40, 80):
        problem = degenerate(seed, kind, 40, 30)
        cold = native.solve(problem)
        neighbours = [
            replace(problem, costs=np.roll(problem.costs, 1)),
            replace(problem, signs=problem.signs * rng.choice([1, -1], 40, p=[0.9, 0.1])),
            degenerate(seed + 1, Penalised, 40, 30),
            degenerate(seed, Penalised, 7, 5),
        ]
        for start in [*map(native.solve, neighbours), replace(cold, coef=rng.normal(size=30))]:
            same_optimum(problem, native.solve(problem, start), cold)
