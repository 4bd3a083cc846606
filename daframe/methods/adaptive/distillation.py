"""From class probabilities on some rows to a sparse similarity classifier that gives any row a class."""

import numpy as np

from daframe.arrays import Array, Matrix
from daframe.core import Space, SparseModel, choose_landmarks, map_threads
from daframe.core.design import Design, Penalty
from daframe.similarities import Similarity
from daframe.solvers import LAMBDA_FLOOR, Penalised, Problem, Solver
from daframe.task import Task

#: λ for 500 rows or more. The labels are a smooth function of the rows, so there is little noise to ignore.
LAM = 0.07
ROWS_A_PAIR = 4
#: The least weight of a row, relative to one whose class is certain.
LEAST_WEIGHT = 0.05
#: Odds are capped at 1 / this, and log odds that differ by less than `LEAST_GAP` are not told apart.
LEAST_PROBABILITY, LEAST_GAP = 0.01, 0.2


def pseudo_labelled(X: Matrix, gains: Array, task: Task) -> Task:
    """Each row with the class of the greatest gain. It weighs as much as that exceeds the next."""
    ranked = np.sort(gains, axis=1)
    weights = ranked[:, -1] - ranked[:, -2] + LEAST_WEIGHT
    return Task(X, gains.argmax(axis=1), weights / weights.mean(), task.classes, seed=task.seed)


def distil(
    labelled: Task, gains: Array, similarity: Similarity, n_landmarks: int, solver: Solver, n_jobs: int | None
) -> tuple[SparseModel, float]:
    """Solve Problem 4 on the pseudo-labelled rows, which are also the landmarks. Returns the model and its gap."""
    landmarks = choose_landmarks(labelled.X, similarity, "random", n_landmarks, labelled.seed)
    design = Design(Space.fit(similarity, labelled, landmarks), labelled)
    # Few rows cost little to get wrong, and would all be given up to a fixed penalty.
    lam = max(LAM * min(1, len(labelled.y) / 500), 10 * LAMBDA_FLOOR)
    if len(labelled.classes) == 2:
        problems: list[Problem] = [_graded(design.features[0], gains, lam, labelled.seed)]
    else:
        problems = design.problems(labelled.y, labelled.weights, Penalty(lam))
    solutions = map_threads(solver.solve, problems, n_jobs, "Fitting")
    model = SparseModel.of(design.space, np.array([solution.coef for solution in solutions]))
    return model, max(solution.gap for solution in solutions)


def _graded(features: Array, gains: Array, lam: float, seed: int) -> Penalised:
    """The program for two classes, whose scores should also rank the rows, even if all of them get one class.

    A row's margin is its log odds, and so is that of the difference of two random rows. Dividing by the margin gives
    each such demand the usual form.
    """
    odds = np.diff(np.log(gains + LEAST_PROBABILITY))[:, 0]
    n_pairs = len(odds) // ROWS_A_PAIR
    first, second = np.random.default_rng(seed).permutation(len(odds))[: 2 * n_pairs].reshape(2, n_pairs)
    gaps = odds[first] - odds[second]
    told = np.abs(gaps) > LEAST_GAP
    rows = np.vstack([features, features[first[told]] - features[second[told]]])
    wanted = np.append(odds, gaps[told])
    margins = np.maximum(np.abs(wanted), LEAST_GAP)
    rows /= margins[:, None]
    return Penalised(rows, np.where(wanted > 0, 1.0, -1.0), margins, np.full(features.shape[1], lam))
