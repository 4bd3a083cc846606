"""Scoring every candidate of a similarity classifier, each solve starting from a near one."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np
import pandas as pd

from daframe.arrays import Array, Matrix, sample_indices, sample_rows
from daframe.core import map_threads
from daframe.core.design import Pairing, Penalty
from daframe.core.landmarks import is_precomputed
from daframe.core.parallel import count_workers
from daframe.methods.tasks import with_rows
from daframe.methods.tuning.grid import PenaltyGrid
from daframe.methods.tuning.path import Direction, PathCandidate, PenaltyPath
from daframe.methods.tuning.trials import Judges, Trial, score_of
from daframe.similarities import Normalised, Similarity
from daframe.solvers import Solver
from daframe.task import Task

#: The rows of each class that a tuning sample keeps, if the class has them.
LEAST_ROWS = 10
#: Of a reverse classifier. It only has to repeat a smooth labelling, and its fits take most of the search's time.
REVERSE_LANDMARKS = 300


@dataclass
class PathSearch:
    """The candidates of a similarity classifier on one task."""

    task: Task
    similarity: Similarity
    grid: PenaltyGrid
    pairing: Pairing | None
    solver: Solver
    landmarks_of: Callable[[Matrix, Similarity], Matrix]
    n_jobs: int | None

    @cached_property
    def variants(self) -> list[Similarity]:
        return self.similarity.variants(self.task)

    @cached_property
    def landmarks(self) -> Matrix:
        return self.landmarks_of(self.task.X, self.similarity)

    def trials(self, sample: Task, judges: Judges) -> list[Trial]:
        """In the order of preference. Each one's `choice` is its similarity, and its penalty for the whole task."""
        landmarks, growth = self.landmarks, self.task.weights.sum() / sample.weights.sum()
        spare_workers = max(1, count_workers(self.n_jobs) // len(self.variants))
        target_landmarks = cache(lambda: self._reverse_landmarks(sample))

        def walk(similarity: Similarity) -> list[Trial]:
            forward = Direction(similarity, sample, landmarks, self.solver, spare_workers, self.pairing)
            path, penalties = PenaltyPath(forward, target_landmarks), dict.fromkeys(self.grid.penalties(forward.design))
            trials = {}
            # From sparse to dense solutions, so that each is a near start for the next.
            for penalty in sorted(penalties, key=lambda p: (p.draw, -p.lam, -p.pair_weight, -(p.margin or 0))):
                candidate = PathCandidate(path, penalty)
                scores = {name: score_of(judge, candidate) for name, judge in judges.items()}
                choice = similarity, self.grid.for_more_rows(penalty, growth)
                trials[penalty] = Trial(_settings(similarity, penalty), scores, candidate.held_out, choice)
            return [trials[penalty] for penalty in penalties]

        return [trial for trials in map_threads(walk, self.variants, self.n_jobs, "Tuning") for trial in trials]

    def _reverse_landmarks(self, sample: Task) -> Matrix:
        landmarks = self.landmarks_of(sample.X_target, self.variants[0])
        return landmarks if is_precomputed(self.similarity) else sample_rows(landmarks, REVERSE_LANDMARKS, sample.seed)


def _settings(similarity: Similarity, penalty: Penalty) -> dict[str, Any]:
    inner = similarity.unwrapped() if isinstance(similarity, Normalised) else similarity
    settings = {key: value for key, value in inner.get_params().items() if isinstance(value, int | float | str)}
    settings |= {"lam": penalty.lam} if penalty.margin is None else {"margin": penalty.margin}
    if penalty.pair_weight:
        settings |= {"pair_weight": penalty.pair_weight, "draw": penalty.draw}
    return settings


def tuning_sample(task: Task, limit: int) -> tuple[Array, Task]:
    """About `limit` rows of each domain at most, with every class; and the source rows' indices."""
    rows = np.arange(len(task.y))
    if len(rows) > limit:
        rng = np.random.default_rng(task.seed)
        # In the order in which the classes appear, so that their names don't change the draw.
        classes = [np.flatnonzero(task.y == k) for k in pd.unique(task.y)]
        drawn = [sample_rows(each, max(LEAST_ROWS, limit * len(each) // len(rows)), rng) for each in classes]
        rows = np.sort(np.concatenate(drawn))
    target_rows = None if task.X_target is None else sample_indices(task.X_target.shape[0], limit, task.seed)
    return rows, with_rows(task, rows, target_rows)
