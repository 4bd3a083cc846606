"""The global minimum of E + √(d · M · E), which is not convex, from a few linear programs.

Since √(ME) is the least value of (E/t + Mt)/2 over t > 0, the minimum is the least over t of a known factor times
V(ρ(t)), where V(ρ) = min E + ρM is a linear program. The best t is √(E/M), which is at most 1. V is concave, so between
two solved programs it lies above their chord, and that bounds the objective on the whole interval.
"""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from daframe.arrays import Array
from daframe.errors import SolverError
from daframe.solvers import GAP_TOLERANCE, Solution, Solver, WorstMargin

MAX_PROGRAMS = 100


class Optimum(NamedTuple):
    """α, the certified relative gap of its objective, and how many linear programs it took."""

    coef: Array
    gap: float
    programs: int


@dataclass(frozen=True)
class Objective:
    """(E + √(d · M · E)) / (1 + √d) = a E + b √(ME), which stays finite however large d is."""

    a: float
    b: float

    def __call__(self, mean: float, worst: float) -> float:
        return self.a * mean + self.b * np.sqrt(mean * worst)

    def rho(self, t: float) -> float:
        return self.b * t**2 / (2 * self.a * t + self.b)

    def t(self, rho: float) -> float:
        return (self.a * rho + np.sqrt((self.a * rho) ** 2 + self.b**2 * rho)) / self.b

    def least(self, rhos: tuple[float, float], values: tuple[float, float]) -> tuple[float, float]:
        """A lower bound between two programs of these values, and the ρ at which it is attained."""
        worst = max(0, (values[1] - values[0]) / (rhos[1] - rhos[0]))
        mean = min(values) - rhos[0] * worst
        if mean <= 0:
            return 0.0, sum(rhos) / 2
        t = np.clip(np.sqrt(mean / worst) if worst else 1, self.t(rhos[0]), self.t(rhos[1]))
        return self.a * mean + self.b * (mean / t + worst * t) / 2, self.rho(t)


@dataclass(frozen=True)
class Vertex:
    """A point of the Pareto front of (E, M), and a proven lower bound on V(ρ)."""

    rho: float
    solution: Solution
    mean: float
    worst: float
    floor: float


def minimise_chi2(problem: WorstMargin, log_divergence: float, solver: Solver) -> Optimum:
    """Problem 5 of Dhouib and Redko in its χ² form.

    Parameters
    ----------
    problem
        The rows and the feasible set. Its costs must sum to 1; its `rho` is ignored.
    log_divergence
        log d_χ²₊.
    solver
        It must support `WorstMargin`.
    """

    def solve(rho: float, start: Solution | None) -> Vertex:
        program = replace(problem, rho=rho)
        solution = solver.solve(program, start)
        losses = program.losses(solution.coef)
        worst = losses[program.costs > 0].max()
        return Vertex(rho, solution, float(program.costs @ losses), worst, program.lower_bound(solution.dual))

    objective = Objective(float(expit(-log_divergence / 2)), float(expit(log_divergence / 2)))
    front = [solve(0.0, None)]
    if objective.b < 1e-12 or objective(front[0].mean, front[0].worst) <= GAP_TOLERANCE * problem.mean_cost:
        return Optimum(front[0].solution.coef, front[0].solution.gap, 1)
    front.append(solve(objective.rho(1), front[0].solution))
    while True:
        best = min(front, key=lambda vertex: objective(vertex.mean, vertex.worst))
        value = objective(best.mean, best.worst)
        bounds = [objective.least((low.rho, high.rho), (low.floor, high.floor)) for low, high in pairwise(front)]
        k = int(np.argmin([bound for bound, _ in bounds]))
        gap = max(0, value - bounds[k][0]) / max(value, problem.mean_cost)
        if gap <= GAP_TOLERANCE:
            return Optimum(best.solution.coef, gap, len(front))
        low, high = front[k : k + 2]
        rho = bounds[k][1]
        if len(front) == MAX_PROGRAMS or not low.rho < rho < high.rho:
            raise SolverError(f"The χ² search could not certify its answer: the gap is {gap:.1e}. Set solver=auto.")
        front.insert(k + 1, solve(rho, (low if rho - low.rho < high.rho - rho else high).solution))
