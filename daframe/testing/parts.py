"""The checks of similarities, matchers and solvers on their own."""

from typing import Any

import numpy as np
from scipy import sparse

from daframe.arrays import Array, dense
from daframe.matchers import Pairs
from daframe.similarities import Precomputed, Similarity
from daframe.solvers import Constrained, Penalised, WorstMargin
from daframe.task import Task
from daframe.testing.subject import Subject, blobs, close, require, task_of


def _fitted(subject: Subject) -> tuple[Similarity, Array, Array]:
    """The fitted similarity, target rows with a row of zeros and a far one among them, and the landmarks."""
    data, similarity = blobs(), subject.build()
    landmarks = np.arange(4)[:, None] if isinstance(similarity, Precomputed) else data.X[:7]
    require(similarity.fit(task_of(data), landmarks) is similarity, "`fit` must return self.")
    return similarity, np.vstack([data.X_target, data.X[:2], np.zeros(4), 50 * data.X[0]]), landmarks


def values_are_bounded(subject: Subject) -> None:
    """There is one value in [−1, 1] for each row and landmark, and the input is left as it was."""
    similarity, X, landmarks = _fitted(subject)
    before = X.copy(), landmarks.copy()
    values = dense(similarity(X, landmarks))
    require(values.shape == (len(X), len(landmarks)), f"The shape must be (rows, landmarks), not {values.shape}.")
    require(np.isfinite(values).all(), "The values must be finite, also for a row of zeros.")
    inside = not similarity.bounded or np.abs(values).max() <= 1 + 1e-6
    require(inside, f"The values must lie in [−1, 1], but they range from {values.min():g} to {values.max():g}.")
    require(close(X, before[0]) and close(landmarks, before[1]), "The rows and landmarks must not be modified.")


def rows_are_independent(subject: Subject) -> None:
    """A row's values depend neither on the other rows nor on whether it is stored sparsely."""
    similarity, X, landmarks = _fitted(subject)
    values = dense(similarity(X, landmarks))
    alone = np.vstack([dense(similarity(X[[row]], landmarks)) for row in (0, 1)])
    require(close(alone, values[:2]), "A row's values depend on the other rows. Learn such statistics in `fit`.")
    data, other = blobs(), subject.build()
    X_source, X_target = sparse.csr_matrix(data.X), sparse.csr_matrix(data.X_target)
    marks: Any = landmarks if isinstance(other, Precomputed) else sparse.csr_matrix(landmarks)
    other.fit(Task(X_source, data.y, np.ones(len(data.y)), np.unique(data.y), X_target), marks)
    same = close(dense(other(sparse.csr_matrix(X), marks)), values)
    require(same, "Sparse rows must give the values of dense ones; daframe.arrays.dense converts them.")


def restricts(subject: Subject) -> None:
    """`restrict` keeps the values of the landmarks that it keeps."""
    similarity, X, landmarks = _fitted(subject)
    values, keep = dense(similarity(X, landmarks)), np.array([1, 3])
    rule = "A stored model keeps only some landmarks, and their values must stay the same: see `restrict`."
    try:
        kept = dense(similarity.restrict(keep)(X, landmarks[keep]))
    except (ValueError, IndexError):
        kept = None
    require(close(kept, values[:, keep]), rule)


def pairs_are_well_formed(subject: Subject) -> None:
    """Each pair has a source row, a target row and a weight that isn't negative, and the generator fixes them."""
    data = blobs()
    first, again = (
        subject.build(data)(data.X, data.X_target, lambda rows: rows @ data.X[:7].T, np.random.default_rng(0))
        for _ in range(2)
    )
    require(isinstance(first, Pairs), "A matcher must return daframe.matchers.Pairs.")
    shapes = first.source.shape, first.target.shape
    good = shapes[0] == shapes[1] and shapes[0][0] > 0 and shapes[0][1:] == data.X.shape[1:]
    require(good, f"There must be as many source rows as target rows, with the data's columns, not {shapes}.")
    if first.weights is not None:
        good = np.shape(first.weights) == shapes[0][:1] and np.isfinite(first.weights).all()
        require(good and first.weights.min() >= 0, "There must be one finite weight a pair, and none negative.")
    same = close(first.source, again.source) and close(first.target, again.target)
    require(same, "Two calls with equal generators differ. Draw all randomness from `rng`.")


def optimum_is_certified(subject: Subject) -> None:
    """Every supported problem is solved within the duality gap, with duplicate rows and a constant column too."""
    solver, rng = subject.build(), np.random.default_rng(0)
    features = np.tile(rng.uniform(-1, 1, (15, 12)), (2, 1))
    features[:, 0] = 1
    rows = features, rng.choice([-1.0, 1.0], 30), rng.uniform(0.5, 2, 30) * (np.arange(30) > 0)
    problems = [
        Penalised(*rows, rng.uniform(0.1, 1, 12)),
        Penalised(*rows, np.full(12, 100.0)),
        Constrained(*rows, 3.0),
        WorstMargin(*rows, 2.0, 3.0),
        WorstMargin(*rows, 2.0, None),
    ]
    problems = [problem for problem in problems if isinstance(problem, solver.supports)]
    require(problems, "`supports` must list at least one of Penalised, Constrained and WorstMargin.")
    before = features.copy()
    for problem in problems:
        solution = solver.solve(problem)  # This raises unless the gap certifies the answer.
        require(close(solver.solve(problem).coef, solution.coef), "Two solves of one problem differ.")
        require(close(solver.solve(problem, solution).objective, solution.objective), "A start changed the optimum.")
        require(np.array_equal(problem.features, before), "The problem's features must not be modified.")
