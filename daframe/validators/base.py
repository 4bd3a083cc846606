"""The contract of a validator."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, Protocol

import numpy as np
from sklearn.base import BaseEstimator

from daframe.arrays import Array
from daframe.errors import DaframeError
from daframe.task import Task, decide, signs
from daframe.validators.scoring import Scoring


@dataclass(frozen=True)
class Scores:
    """A classifier's decision values on all source rows and all target rows, one column a binary problem."""

    source: Array
    target: Array | None


class Candidate(Protocol):
    """One setting of a method, as a validator sees it."""

    def fit(self, held_out: Array | None = None) -> Scores:
        """Fit on the source, without the labels of the rows at these indices."""

    def reverse(self, labels: Array) -> Array:
        """Fit on the target rows with these class indices, without adaptation; return the source's decision values."""


#: The score of a candidate, higher being better. A tuple's later values break ties.
Judge = Callable[[Candidate], float | tuple[float, ...]]


class Validator(BaseEstimator, ABC):
    """Scores a method's candidate settings. Of candidates that tie, the method takes the one that it lists first."""

    needs_target: ClassVar[bool] = True

    @abstractmethod
    def judge(self, task: Task, scoring: Scoring) -> Judge:
        """Do the work that all candidates share, and return the function that scores one. It is called from threads."""


def folds_of(task: Task, n_folds: int) -> list[Array]:
    """The held-out indices of stratified folds. Unlike scikit-learn's, they accept a class with a single row."""
    if n_folds not in range(2, 101):
        raise DaframeError(f"validator.folds must be a whole number from 2 to 100, not {n_folds!r}.")
    shuffled = np.random.default_rng(task.seed).permutation(len(task.y))
    by_class = shuffled[np.argsort(task.y[shuffled], kind="stable")]
    return [np.sort(by_class[fold::n_folds]) for fold in range(min(n_folds, len(by_class)))]


def score_folds(
    task: Task, scoring: Scoring, folds: list[Array], decisions: Callable[[Array], Array], weights: Array
) -> tuple[float, float]:
    """The score of each fold's rows under `decisions(fold)` and, to break ties, their negated mean hinge loss."""
    rows = np.concatenate(folds)
    values = np.concatenate([decisions(fold)[fold] for fold in folds])
    y, weights = task.y[rows], weights[rows]
    losses = np.maximum(0, 1 - signs(y, len(task.classes)).T * values).mean(axis=1)
    return scoring(y, decide(values), weights, len(task.classes)), -float(np.average(losses, weights=weights))
