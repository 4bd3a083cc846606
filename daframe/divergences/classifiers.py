"""Divergences that ask how well a classifier tells the domains apart on rows it hasn't seen."""

from abc import abstractmethod
from collections.abc import Iterator

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold
from sklearn.preprocessing import StandardScaler

from daframe.arrays import Array, Matrix, sample_rows
from daframe.divergences.base import SampledDivergence, balanced_weights
from daframe.divergences.features import MULTIPLES, relative_distances
from daframe.registry import make, register
from daframe.solvers import Penalised

FOLDS = 3
LANDMARKS = 100
#: A large domain sets the median distance alone, and one width must still reach across to a small one far away.
WIDEST = 4.0


class HeldOutDivergence(SampledDivergence):
    """2 (1 − e_S − e_T), from each domain's own error rate on held-out rows."""

    @abstractmethod
    def _guess(self, rows: Matrix, in_target: Array, folds: list[tuple[Array, Array]], seed: int) -> Iterator[Array]:
        """For each fold, which of its held-out rows look like the target's."""

    def _measure(self, rows: Matrix, in_target: Array, seed: int) -> float:
        folds = list(StratifiedKFold(FOLDS, shuffle=True, random_state=seed).split(in_target, in_target))
        guessed = np.empty(len(in_target), dtype=bool)
        for (_, held_out), guess in zip(folds, self._guess(rows, in_target, folds, seed), strict=True):
            guessed[held_out] = guess
        return 2 * (guessed[in_target].mean() - guessed[~in_target].mean())


@register("divergence", "h")
class HDistance(HeldOutDivergence):
    """d_H by a similarity classifier (Equation 6 of Morvant et al.), cross-fitted: from 0 to 2."""

    def __init__(self, max_rows: int = 400) -> None:
        self.max_rows = max_rows

    def _guess(self, rows: Matrix, in_target: Array, folds: list[tuple[Array, Array]], seed: int) -> Iterator[Array]:
        # The landmarks are drawn blind to the domain, or being one would give a row's domain away.
        distances = relative_distances(rows, sample_rows(rows, LANDMARKS, seed))
        # Each landmark has one of the widths, so the penalty chooses among them without a search.
        similarities = np.exp(-distances / np.resize((WIDEST, *MULTIPLES), distances.shape[1]) ** 2)
        # In many dimensions the raw similarities hardly vary, so three deviations are stretched over [−1, 1].
        stretched = (StandardScaler().fit_transform(similarities) / 3).clip(-1, 1)
        features = np.column_stack([stretched, np.ones(len(stretched))])
        signs, solver = np.where(in_target, 1.0, -1.0), make("solver", "auto")
        for train, held_out in folds:
            # Noise correlates with a column in proportion to the root of the number of rows.
            penalties = np.full(features.shape[1], 0.05 * np.sqrt(len(train)))
            problem = Penalised(features[train], signs[train], balanced_weights(in_target[train]), penalties)
            yield features[held_out] @ solver.solve(problem).coef > 0


@register("divergence", "proxy_a")
class ProxyA(HeldOutDivergence):
    """The proxy A-distance: d_H for linear classifiers, by cross-fitted logistic regression. From 0 to 2."""

    def _guess(self, rows: Matrix, in_target: Array, folds: list[tuple[Array, Array]], seed: int) -> Iterator[Array]:
        rows = StandardScaler(with_mean=isinstance(rows, np.ndarray)).fit_transform(rows)
        for train, held_out in folds:
            model = LogisticRegression(class_weight="balanced", max_iter=1000)
            yield model.fit(rows[train], in_target[train]).predict(rows[held_out])
