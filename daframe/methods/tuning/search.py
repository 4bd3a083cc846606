"""Scoring every candidate, and choosing one."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from daframe.arrays import Array, sample_rows
from daframe.core import map_threads
from daframe.core.design import Penalty
from daframe.errors import DaframeError
from daframe.methods.tuning.grid import PenaltyGrid
from daframe.methods.tuning.path import Path, PathCandidate
from daframe.similarities import Normalised, Similarity
from daframe.task import Task
from daframe.validators import Judge

#: Scores are compared at this many decimals, so that the solver's round-off decides nothing.
DECIMALS = 6
#: The rows of each class that a tuning sample keeps, if the class has them.
LEAST_ROWS = 10


@dataclass(frozen=True)
class Trial:
    """A candidate with its score, whose later values break ties."""

    similarity: Similarity
    penalty: Penalty
    score: tuple[float, ...]
    held_out: tuple[Array, Array] | None

    def record(self, selected: bool) -> dict[str, Any]:
        """A row of the validation table."""
        inner = self.similarity.unwrapped() if isinstance(self.similarity, Normalised) else self.similarity
        settings = {key: value for key, value in inner.get_params().items() if isinstance(value, int | float | str)}
        penalty = self.penalty
        settings |= {"lam": penalty.lam} if penalty.margin is None else {"margin": penalty.margin}
        if penalty.pair_weight:
            settings |= {"pair_weight": penalty.pair_weight, "draw": penalty.draw}
        return settings | dict(zip(("score", "tie_break"), self.score, strict=False)) | {"selected": selected}


def search(
    variants: list[Similarity],
    path_of: Callable[[Similarity], Path],
    grid: PenaltyGrid,
    judge: Judge,
    n_jobs: int | None,
) -> list[Trial]:
    """All trials, in the order of preference."""

    def walk(similarity: Similarity) -> list[Trial]:
        path = path_of(similarity)
        penalties = dict.fromkeys(grid.penalties(path.forward.design))
        trials = {}
        # From sparse to dense solutions, so that each is a near start for the next.
        for penalty in sorted(penalties, key=lambda p: (p.draw, -p.lam, -p.pair_weight, -(p.margin or 0))):
            candidate = PathCandidate(path, penalty)
            score = np.round(np.ravel(judge(candidate)).astype(float), DECIMALS)
            if np.isnan(score).any():
                raise DaframeError(f"The validator gave NaN for {similarity} with {penalty}.")
            trials[penalty] = Trial(similarity, penalty, tuple(score.tolist()), candidate.held_out)
        return [trials[penalty] for penalty in penalties]

    return [trial for trials in map_threads(walk, variants, n_jobs, "Tuning") for trial in trials]


def tuning_sample(task: Task, limit: int) -> tuple[Array, Task]:
    """About `limit` rows of each domain at most, with every class; and the source rows' indices."""
    rows = np.arange(len(task.y))
    if len(rows) > limit:
        rng = np.random.default_rng(task.seed)
        # In the order in which the classes appear, so that their names don't change the draw.
        classes = [np.flatnonzero(task.y == k) for k in pd.unique(task.y)]
        drawn = [sample_rows(each, max(LEAST_ROWS, limit * len(each) // len(rows)), rng) for each in classes]
        rows = np.sort(np.concatenate(drawn))
    target = None if task.X_target is None else sample_rows(task.X_target, limit, task.seed)
    sources = None if task.sources is None else task.sources[rows]
    return rows, replace(
        task, X=task.X[rows], y=task.y[rows], weights=task.weights[rows], X_target=target, sources=sources
    )
