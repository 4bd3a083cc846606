"""The linear programs of Morvant et al. on one set of rows, which share its matrix φ."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from daframe.arrays import Array, Matrix
from daframe.core.space import Space, block_of, project
from daframe.matchers import Matcher
from daframe.similarities import Similarity
from daframe.solvers import LAMBDA_FLOOR, Constrained, Penalised, Problem
from daframe.stored import stored
from daframe.task import Task, signs


@stored("penalty")
@dataclass(frozen=True)
class Penalty:
    """Problem 3 if `margin` (γ) is set. Otherwise Problem 9 with `lam` (λ) and `pair_weight` (C), or 4 if that is 0.

    `draw` numbers the matcher's draw of subsets.
    """

    lam: float = 0.0
    pair_weight: float = 0.0
    draw: int = 0
    margin: float | None = None


@dataclass(frozen=True)
class Pairing:
    """A matcher with the rows that it draws from."""

    matcher: Matcher
    task: Task

    def gaps(self, similarity: Similarity, landmarks: Matrix, draw: int) -> Array:
        """For each landmark, Σ |φ(x_s) − φ(x_t)| over the pairs: all that Problem 9 needs of them."""
        to_space = partial(project, similarity, landmarks=landmarks)
        rng = np.random.default_rng([self.task.seed, draw])
        pairs = self.matcher(self.task.X, self.task.X_target, to_space, rng)
        differences = np.abs(to_space(pairs.source) - to_space(pairs.target))
        return differences.sum(axis=0) if pairs.weights is None else pairs.weights @ differences


class Design:
    """A fitted space with φ for a task's rows. Each matrix and matching is computed once, when first needed."""

    def __init__(self, space: Space, task: Task, pairing: Pairing | None = None) -> None:
        self.space, self.task, self.pairing = space, task, pairing
        self.features = space.features(task.X)
        self._gaps: dict[int, list[Array]] = {}

    @cached_property
    def target_features(self) -> list[Array]:
        if self.task.X_target is None:
            return [block[:0] for block in self.features]
        return self.space.features(self.task.X_target)

    def gaps(self, draw: int) -> list[Array]:
        assert self.pairing is not None
        if draw not in self._gaps:
            self._gaps[draw] = [self.pairing.gaps(each, self.space.landmarks, draw) for each in self.space.similarities]
        return self._gaps[draw]

    @cached_property
    def scale(self) -> float:
        """The least λ that gives α = 0, for centred labels, so that a dominant class doesn't inflate it."""
        costs = self.task.weights
        sides = signs(self.task.y, len(self.task.classes))
        centred = (sides - (sides @ costs / costs.sum())[:, None]) * costs
        return max(float(np.abs(side @ block_of(self.features, k)).max()) for k, side in enumerate(centred))

    @cached_property
    def least_lam(self) -> float:
        """A λ that the solvers accept on any subset of the rows."""
        return LAMBDA_FLOOR * float(self.task.weights.max())

    def problems(self, y: Array, costs: Array, penalty: Penalty) -> list[Problem]:
        """One program for each binary problem."""
        problems: list[Problem] = []
        for k, side in enumerate(signs(y, len(self.task.classes))):
            features = block_of(self.features, k)
            if penalty.margin is not None:
                problems.append(Constrained(features, side, costs, 1 / penalty.margin))
                continue
            weights = np.full(features.shape[1], penalty.lam)
            if penalty.pair_weight:
                weights += penalty.pair_weight * block_of(self.gaps(penalty.draw), k)
            problems.append(Penalised(features, side, costs, weights))
        return problems
