"""The contract of a validator."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import wraps
from typing import Any, ClassVar, Protocol

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from daframe.arrays import Array, canonical_rows
from daframe.errors import DaframeError
from daframe.task import Prepared, Task, decide, signs
from daframe.validators.scoring import Scoring

NO_ROWS = np.empty(0, dtype=np.intp)

_consulted: ContextVar[set[type] | None] = ContextVar("consulted", default=None)


class Fitted(Protocol):
    """One fit of a candidate, for a validator that needs more than its decision values on the task's rows."""

    def decision(self, rows: Prepared, domain: str = "target") -> Array:
        """The decision values of any rows.

        Parameters
        ----------
        rows, domain
            Prepared rows, and whether they are of the `source` or the `target`.

        Returns
        -------
        array
            One column a binary problem.
        """

    def probabilities(self, rows: Prepared) -> Array:
        """The method's own probabilities, or else the softmax of its decision values.

        Parameters
        ----------
        rows
            Prepared rows of the target.

        Returns
        -------
        array of shape (n, n_classes)
        """


@dataclass(frozen=True)
class Scores:
    """What one fit of a candidate gives.

    Attributes
    ----------
    source, target
        Its decision values on all source rows and all target rows (if any), one column a binary problem.
    model
        For other rows. None where a method's own tuning doesn't keep it.
    """

    source: Array
    target: Array
    model: Fitted | None = None


class Candidate(Protocol):
    """One setting of a method, as a validator sees it. Validators that ask for the same fits share them."""

    def fit(self, folds: Sequence[Array] = (NO_ROWS,)) -> list[Scores]:
        """Fit once for each fold, without its rows' labels.

        Parameters
        ----------
        folds
            Arrays of source indices. The default is one fit on all rows.

        Returns
        -------
        list of Scores
        """

    def reverse(self, labellings: Sequence[Array], folds: Sequence[Array] | None = None) -> list[Array]:
        """Fit on the target rows, without pairs, once for each labelling of them.

        Parameters
        ----------
        labellings
            Arrays of class indices. Rows marked NO_LABEL are left out.
        folds
            For each labelling, the source rows to which a method that adapts does so; by default all.

        Returns
        -------
        list of array
            Each fit's decision values on all source rows.
        """


#: The score of a candidate, higher being better. A tuple's later values break ties.
Judge = Callable[[Candidate], float | tuple[float, ...]]


class Validator(BaseEstimator, ABC):
    """Scores a method's candidate settings. Of candidates that tie, the method takes the one that it lists first."""

    #: Whether it can't work without unlabelled target rows.
    needs_target: ClassVar[bool] = True

    @abstractmethod
    def judge(self, task: Task, scoring: Scoring) -> Judge:
        """Do the work that all candidates share.

        Parameters
        ----------
        task, scoring
            The rows to tune on, and the measure that the method asks for.

        Returns
        -------
        callable
            From a `Candidate` to its score, higher being better; a tuple's later values break ties. It is called from
            threads.
        """

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        judge = cls.judge

        # A method that tunes itself may build or copy its validator, so only the class can tell that it was used.
        @wraps(judge)
        def noted(self: Validator, *arguments: Any, **named: Any) -> Judge:
            note_consulted(self)
            return judge(self, *arguments, **named)

        if "judge" in vars(cls):
            cls.judge = noted  # type: ignore[method-assign]


@contextmanager
def watching_validators() -> Iterator[set[type]]:
    """Collects the classes of the validators whose `judge` is called within it."""
    consulted: set[type] = set()
    token = _consulted.set(consulted)
    try:
        yield consulted
    finally:
        _consulted.reset(token)


def note_consulted(validator: Validator) -> None:
    if (consulted := _consulted.get()) is not None:
        consulted.add(type(validator))


def folds_of(task: Task, n_folds: int) -> list[Array]:
    """Cut the source into stratified folds.

    Copies of a row share a fold, so that none is scored after training on its twin, and a weight acts as repetition
    does. Unlike scikit-learn's folds, these accept a class with a single row.

    Parameters
    ----------
    task, n_folds
        The rows, and a number from 2 to 100.

    Returns
    -------
    list of array
        Each fold's held-out indices.
    """
    if n_folds not in range(2, 101):
        raise DaframeError(f"validator.folds must be a whole number from 2 to 100, not {n_folds!r}.")
    first, group = canonical_rows(task.X)
    shuffled = np.random.default_rng(task.seed).permutation(len(first))
    # The classes are numbered as they appear, so that their names play no part.
    by_class = shuffled[np.argsort(pd.factorize(task.y[first][shuffled])[0], kind="stable")]
    fold = np.argsort(by_class)[group] % n_folds if len(first) > 1 else np.arange(len(group)) % n_folds
    return [np.flatnonzero(fold == each) for each in np.unique(fold)]


def score_folds(
    task: Task, scoring: Scoring, folds: Sequence[Array], decisions: Sequence[Array], weights: Array
) -> tuple[float, float]:
    """Score each fold's rows under that fold's decision values.

    Parameters
    ----------
    task, scoring
        As `Validator.judge` got them.
    folds, decisions
        Each fold's indices, and its fit's decision values on all source rows.
    weights
        One a source row.

    Returns
    -------
    score, tie_break : float
        The latter is the negated mean hinge loss.
    """
    rows = np.concatenate(folds)
    values = np.concatenate([each[fold] for each, fold in zip(decisions, folds, strict=True)])
    y, weights = task.y[rows], weights[rows]
    losses = np.maximum(0, 1 - signs(y, len(task.classes)).T * values).mean(axis=1)
    return scoring(y, decide(values), weights, len(task.classes)), -float(losses @ weights / weights.sum())
