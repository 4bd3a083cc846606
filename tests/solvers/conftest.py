import numpy as np
import pytest
from scipy.spatial.distance import cdist

from daframe.solvers import LAMBDA_FLOOR, Constrained, Penalised, Solver, WorstMargin
from daframe.solvers.auto import Auto
from daframe.solvers.native.solve import solve


def similarities(rng, X, landmarks):
    """A matrix within [−1, 1] of one of the kinds that give solvers trouble."""
    distances = cdist(X, landmarks, "sqeuclidean")
    gaussian = np.exp(-distances / (distances.mean() + 1e-9) * 10 ** rng.uniform(-1, 2))
    linear = X @ landmarks.T / (np.abs(X @ landmarks.T).max() + 1e-9)
    standard = (gaussian - gaussian.mean(axis=0)) / (gaussian.std(axis=0) + 1e-9)
    kinds = [
        gaussian,
        linear,
        np.clip(standard, -1, 1),
        np.clip(20 * standard, -1, 1),
        np.sin(3 * X @ rng.normal(size=(X.shape[1], len(landmarks)))),
        rng.integers(-1, 2, size=distances.shape).astype(float),
    ]
    features = kinds[rng.integers(len(kinds))]
    if rng.random() < 0.3:
        features[:, rng.integers(len(landmarks), size=3)] = [0, 1, -1]
    return features


def draw_problem(seed, kind, n=None, m=None):
    """A degenerate program: ties, duplicates, low rank, constant columns, a class of one row, or separable classes."""
    rng = np.random.default_rng(seed)
    n, m = n or rng.integers(2, 70), m or rng.integers(1, 70)
    X = rng.normal(size=(n, rng.choice([1, 2, 5, 20])))
    if rng.random() < 0.4:
        X = np.round(X)
    if rng.random() < 0.3:
        X = X[rng.integers(1 + n // 2, size=n)]
    signs = np.where(X[:, 0] + rng.choice([0, 0.3, 3]) * rng.normal(size=n) > 0, 1.0, -1.0)
    if rng.random() < 0.1:
        signs = np.where(np.arange(n) == 0, 1.0, -1.0)
    features = similarities(rng, X, X[rng.integers(n, size=m)])
    costs = [np.ones(n), 1.0 * (np.arange(n) % 3 < 2), 10 ** rng.uniform(-2, 1, n)][rng.integers(3)]
    costs = costs * rng.choice([1, 1, 1 / n, 1e4])
    unit = costs[costs > 0].mean()
    if kind is Penalised:
        lam = rng.choice([LAMBDA_FLOOR, 1e-3, 1e-2, 0.1, 0.1, 1, 1, 5, 1e9])
        return Penalised(features, signs, costs, unit * (lam + rng.choice([0, 0, 1]) * rng.random(m)))
    radius = 10 ** rng.uniform(-1, 3)
    if kind is Constrained:
        return Constrained(features, signs, costs, radius)
    rho = rng.choice([0, 1, 1, 1]) * unit * 10 ** rng.uniform(-4, 7)
    return WorstMargin(features * rng.choice([-1, 1], m), signs, costs, rho, radius if rng.random() < 0.7 else None)


@pytest.fixture
def degenerate():
    return draw_problem


@pytest.fixture(scope="session")
def native():
    """solver=auto without HiGHS, which would hide a broken algorithm."""

    class Native(Solver):
        supports = Auto.supports
        _solve = staticmethod(solve)

    return Native()


@pytest.fixture(scope="session")
def same_optimum():
    def check(problem, solution, other):
        assert solution.objective == pytest.approx(other.objective, rel=1e-6, abs=1e-6 * problem.unit)

    return check
