"""The linear programs behind every method, and the back ends that solve them with a certificate."""

from daframe.solvers.base import GAP_TOLERANCE, Solution, Solver
from daframe.solvers.problems import FREE_RADIUS, LAMBDA_FLOOR, Constrained, Penalised, Problem, WorstMargin

__all__ = [
    "FREE_RADIUS",
    "GAP_TOLERANCE",
    "LAMBDA_FLOOR",
    "Constrained",
    "Penalised",
    "Problem",
    "Solution",
    "Solver",
    "WorstMargin",
]
