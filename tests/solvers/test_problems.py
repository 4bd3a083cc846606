from dataclasses import replace

import numpy as np
import pytest

from daframe.errors import DaframeError, SolverError
from daframe.registry import make
from daframe.solvers import LAMBDA_FLOOR, Constrained, Penalised, Solver, WorstMargin

KINDS = [Penalised, Constrained, WorstMargin]
FEATURES, SIGNS, COSTS = np.array([[1.0, 0.0], [0.0, -0.5], [1.0, 1.0]]), np.array([1, -1, -1]), np.array([2, 1, 0])
SMALL = Penalised(FEATURES, SIGNS, COSTS, [0.5, 1.0])


def test_objectives_by_hand():
    coef = np.array([0.5, -1.0])  # The losses are 0.5, 1.5 and, at no cost, 0.5.
    assert SMALL.objective(coef) == 2.5 + 1.25
    assert Constrained(FEATURES, SIGNS, COSTS, 2.0).objective(coef) == 2.5
    assert WorstMargin(FEATURES, SIGNS, COSTS, 10.0, None).objective(coef) == 2.5 + 15


def test_sparse_vectors_on_a_large_matrix():
    rng = np.random.default_rng(0)
    features, signs = rng.normal(size=(600, 500)), rng.choice([-1, 1], 600)
    problem = Constrained(features, signs, np.ones(600), 1.0)
    for used in [], [3, 499]:
        coef, dual = np.zeros(500), np.zeros(600)
        coef[used], dual[used] = -2, 1
        assert problem.losses(coef) == pytest.approx(np.maximum(1 - signs * (features @ coef), 0))
        assert problem.correlations(dual) == pytest.approx((signs * dual) @ features)


def test_a_row_without_cost_is_never_the_worst():
    assert WorstMargin(FEATURES, SIGNS, COSTS, 10.0, None).objective(np.array([1.0, 2.0])) == 0


@pytest.mark.parametrize("kind", KINDS)
def test_no_dual_gives_a_bound_above_the_optimum(degenerate, kind):
    rng = np.random.default_rng(0)
    for seed in range(60):
        problem = degenerate(seed, kind)
        best = make("solver", "auto").solve(problem)
        noise = problem.unit * rng.normal(size=len(best.dual))
        for dual in 1.01 * best.dual, 3 * best.dual, best.dual + 1e-3 * noise, np.abs(noise), -best.dual:
            assert problem.lower_bound(dual) <= best.objective + 1e-9 * max(best.objective, problem.unit)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"features": FEATURES * np.nan}, "NaN"),
        ({"features": FEATURES + np.array([[np.inf], [-np.inf], [0]])}, "NaN"),
        ({"features": FEATURES[:, :0]}, "one landmark"),
        ({"signs": [0, 1, 1]}, "signs"),
        ({"signs": [1, 1]}, "each of the 3 rows"),
        ({"costs": [1, -1, 1]}, "not negative"),
        ({"costs": [0, 0, 0]}, "not all zero"),
        ({"weights": [1.0]}, "each of the 2 landmarks"),
        ({"weights": [1.0, LAMBDA_FLOOR]}, "lam to at least 0.00015"),
    ],
)
def test_bad_problems_are_refused(change, message):
    with pytest.raises(DaframeError, match=message):
        make("solver", "auto").solve(replace(SMALL, **change))


@pytest.mark.parametrize(("rho", "radius"), [(-1.0, 1.0), (np.inf, 1.0), (1.0, 0.0), (1.0, np.nan)])
def test_bad_budgets_are_refused(rho, radius):
    with pytest.raises(DaframeError, match="margin"):
        make("solver", "auto").solve(WorstMargin(FEATURES, SIGNS, COSTS, rho, radius))


class Canned(Solver):
    supports = (Penalised, Constrained)

    def __init__(self, coef, dual):
        self.coef, self.dual = coef, dual

    def _solve(self, problem, start):
        return self.coef, self.dual


def test_a_right_answer_is_certified():
    solution = Canned([1, 0], [0.5, 1, 0]).solve(SMALL)
    assert (solution.objective, solution.gap) == (1.5, 0)


@pytest.mark.parametrize(
    ("coef", "dual"),
    [
        ([0, 0], [2, 1, 0]),
        ([1.0001, 0], [0.5, 1, 0]),
        ([1, 0], [0, 0, 0]),
        ([np.nan, 0], [0.5, 1, 0]),
        ([1, 0], [np.nan, 1, 0]),
        ([1], [0.5, 1, 0]),
    ],
)
def test_a_wrong_answer_is_never_returned(coef, dual):
    with pytest.raises(SolverError, match="Canned"):
        Canned(coef, dual).solve(SMALL)


def test_an_answer_outside_the_budget_is_not_certified():
    with pytest.raises(SolverError):
        Canned([1, 2], [0, 0, 0]).solve(Constrained(FEATURES, SIGNS, COSTS, 1.0))


def test_an_unsupported_problem_names_the_solver():
    with pytest.raises(DaframeError, match=r"WorstMargin.*Canned solves only Penalised, Constrained"):
        Canned([1, 0], [0, 0, 0]).solve(WorstMargin(FEATURES, SIGNS, COSTS, 1.0, 1.0))
