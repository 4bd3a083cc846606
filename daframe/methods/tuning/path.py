"""The fits that a validator asks for, along one similarity's path of penalties."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from scipy.special import softmax

from daframe.arrays import Array, Matrix
from daframe.core import Space, SparseModel, map_threads
from daframe.core.design import Design, Pairing, Penalty
from daframe.core.space import combine
from daframe.methods.tuning.trials import held_out_of
from daframe.probabilities import class_scores
from daframe.similarities import Similarity
from daframe.solvers import Solution, Solver
from daframe.task import NO_LABEL, Prepared, Task, signs
from daframe.validators import NO_ROWS, Scores


@dataclass(frozen=True)
class PathFit:
    """One solution along the path, as a validator's `Fitted`."""

    space: Space
    coef: Array

    def decision(self, rows: Prepared, domain: str = "target") -> Array:
        return SparseModel.of(self.space, self.coef).decision(rows.numbers)

    def probabilities(self, rows: Prepared) -> Array:
        return softmax(class_scores(self.decision(rows)), axis=1)


@dataclass
class Direction:
    """Fits on a task's labelled rows. They share φ, and each starts from the last solution in its slot."""

    similarity: Similarity
    task: Task
    landmarks: Matrix
    solver: Solver
    n_jobs: int
    pairing: Pairing | None = None
    _starts: dict[tuple[int, int], Solution] = field(default_factory=dict)
    _supervised: dict[Hashable, Design] = field(default_factory=dict)

    @cached_property
    def design(self) -> Design:
        return Design(Space.fit(self.similarity, self.task, self.landmarks), self.task, self.pairing)

    def fit(self, labellings: Sequence[tuple[Array, Array]], penalty: Penalty) -> list[Scores]:
        """One fit for each pair of class indices and costs."""
        designs = [self._design_for(slot, *labelling) for slot, labelling in enumerate(labellings)]
        jobs = {
            (slot, k): problem
            for slot, (design, labelling) in enumerate(zip(designs, labellings, strict=True))
            for k, problem in enumerate(design.problems(*labelling, penalty))
        }
        # A slot that has no solution yet starts from the first slot's, so that one goes ahead of the others.
        first = [] if self._starts else [key for key in jobs if key[0] == 0]
        for keys in first, [key for key in jobs if key not in first]:
            work = [(jobs[key], self._starts.get(key) or self._starts.get((0, key[1]))) for key in keys]
            self._starts.update(
                zip(keys, map_threads(lambda job: self.solver.solve(*job), work, self.n_jobs), strict=True)
            )
        coefs = np.reshape([self._starts[key].coef for key in jobs], (len(designs), -1, self.landmarks.shape[0]))
        return [
            Scores(combine(design.features, coef), combine(design.target_features, coef), PathFit(design.space, coef))
            for design, coef in zip(designs, coefs, strict=True)
        ]

    def _design_for(self, slot: int, y: Array, costs: Array) -> Design:
        """A similarity that learns from labels may see only those of this fit."""
        if not self.similarity.supervised:
            return self.design
        known = self._supervised.get(slot)
        if known is None or not (np.array_equal(known.task.y, y) and np.array_equal(known.task.weights, costs)):
            rows = np.flatnonzero(costs)
            seen = replace(self.task, X=self.task.X[rows], y=y[rows], weights=costs[rows], sources=None)
            space = Space.fit(self.similarity, seen, self.landmarks)
            known = self._supervised[slot] = Design(space, replace(self.task, y=y, weights=costs), self.pairing)
        return known


@dataclass
class PenaltyPath:
    """What the candidates of one similarity share. It belongs to one thread."""

    forward: Direction
    target_landmarks: Callable[[], Matrix]
    _reversed: dict[Hashable, Array] = field(default_factory=dict)

    @cached_property
    def backward(self) -> Direction:
        """The domains swapped. Target rows weigh what source rows do on average, so that λ means the same."""
        task = self.forward.task
        assert task.X_target is not None
        n = task.X_target.shape[0]
        weights = np.full(n, task.weights.mean())
        swapped = Task(task.X_target, np.zeros(n, dtype=np.intp), weights, task.classes, task.X, task.seed)
        forward = self.forward
        return Direction(forward.similarity, swapped, self.target_landmarks(), forward.solver, forward.n_jobs)

    def reverse(self, labellings: Sequence[Array], penalty: Penalty) -> list[Array]:
        penalty = Penalty(penalty.lam, margin=penalty.margin)
        keys = [(penalty, labels.tobytes()) for labels in labellings]
        new = {}
        for key, labels in zip(keys, labellings, strict=True):
            known = labels != NO_LABEL
            if key not in self._reversed and np.ptp(labels[known]) == 0:
                side = signs(labels[known][:1], len(self.forward.task.classes)).T
                self._reversed[key] = np.broadcast_to(side, (len(self.forward.task.y), side.shape[1]))
            elif key not in self._reversed:
                new[key] = np.where(known, labels, 0), self.backward.task.weights * known
        if new:
            fits = self.backward.fit(list(new.values()), penalty)
            self._reversed.update(zip(new, (scores.target for scores in fits), strict=True))
        return [self._reversed[key] for key in keys]


@dataclass
class PathCandidate:
    """The `Candidate` that a validator sees. It keeps the held-out decision values that its fits give."""

    path: PenaltyPath
    penalty: Penalty
    held_out: tuple[Array, Array] | None = None
    _fits: dict[Hashable, list[Scores]] = field(default_factory=dict)

    def fit(self, folds: Sequence[Array] = (NO_ROWS,)) -> list[Scores]:
        key = tuple(fold.tobytes() for fold in folds)
        if key not in self._fits:
            self._fits[key] = self._fit(folds)
        return self._fits[key]

    def _fit(self, folds: Sequence[Array]) -> list[Scores]:
        task = self.path.forward.task
        costs = [task.weights.copy() for _ in folds]
        for each, fold in zip(costs, folds, strict=True):
            each[fold] = 0
        fits = self.path.forward.fit([(task.y, each) for each in costs], self.penalty)
        self.held_out = held_out_of(folds, fits) or self.held_out
        return fits

    def reverse(self, labellings: Sequence[Array], folds: Sequence[Array] | None = None) -> list[Array]:
        return self.path.reverse(labellings, self.penalty)
