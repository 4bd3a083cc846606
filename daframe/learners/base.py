"""The contract of a learner."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Literal

import numpy as np
from sklearn.base import BaseEstimator, clone

from daframe.arrays import Array, Matrix
from daframe.samples import LabelledRows


@dataclass(frozen=True)
class Training:
    """What a learner may know.

    Attributes
    ----------
    source
        The rows to learn from.
    classes
        The user's label for each class index.
    folds
        The indices of the rows to hold out, for each fold. Every class keeps a row outside each fold.
    X_target
        A sample of unlabelled target rows.
    categorical
        The indices of the columns that hold category codes. Only native rows have any.
    apartness
        From 0, where the target lies among the source's rows, to 1, where it lies elsewhere.
    best_skill
        The best held-out `LabelledRows.skill` of the learners so far, which a slow learner may use to give up early.
    seed, n_jobs
        The source of all randomness, and the threads that may be used; None leaves those to the libraries.
    """

    source: LabelledRows
    classes: Array
    folds: list[Array]
    X_target: Matrix
    categorical: tuple[int, ...] = ()
    apartness: float = 0.0
    best_skill: float = 0.0
    seed: int = 0
    n_jobs: int | None = None

    @cached_property
    def held_out_rows(self) -> Array:
        """The folds' indices, one fold after the other."""
        return np.concatenate([np.zeros(0, np.intp), *self.folds])

    def without(self, fold: Array) -> "Training":
        """Leave a fold out.

        Parameters
        ----------
        fold
            The indices of its rows.

        Returns
        -------
        Training
            On all other rows, with nothing held out.
        """
        return replace(self, source=self.source.take(np.delete(np.arange(len(self.source.y)), fold)), folds=[])


class Learner(BaseEstimator, ABC):
    """A classifier of the source with probabilities. A subclass writes `fit` and `predict_proba`.

    Attributes
    ----------
    weight
        Its part of the vote, relative to the other learners', where the source's held-out rows say little about the
        target. It may be a parameter of the constructor.
    extrapolates
        Whether it follows the source's trends beyond the source's rows, where trees and kernels level off.
    prefers
        The rows that it would rather get. `embedded` ones are dense and centred, with a total variance of 1 and at most
        200 columns. `columns` are all the columns, scaled but not projected, and sparse if they came so. `native` are
        those of `Task.native`, or else as `columns`. Aligned rows are always embedded, so for those it is fitted again.
    """

    weight: float = 1.0
    extrapolates: ClassVar[bool] = False
    prefers: ClassVar[Literal["embedded", "columns", "native"]] = "embedded"

    @abstractmethod
    def fit(self, training: Training) -> None:
        """Learn from all of `training.source`.

        Parameters
        ----------
        training : Training
        """

    @abstractmethod
    def predict_proba(self, X: Matrix) -> Array:
        """The rows' class probabilities.

        Parameters
        ----------
        X
            Rows in the form of those that `fit` was given.

        Returns
        -------
        array of shape (n, n_classes)
            One column a class index.
        """

    def fit_held_out(self, training: Training) -> Array | None:
        """Fit, and predict the held-out rows. Override this where there is a quicker way than a fit for each fold.

        Parameters
        ----------
        training : Training

        Returns
        -------
        array or None
            The probabilities of `training.held_out_rows`, each from a fit that didn't see the row. None means that the
            learner abstains.
        """
        held_out = np.zeros((0, training.source.n_classes))
        for fold in training.folds:
            other = clone(self)
            other.fit(training.without(fold))
            held_out = np.concatenate([held_out, other.predict_proba(training.source.X[fold])])
        self.fit(training)
        return held_out

    def check(self) -> None:
        """Raise DaframeError for settings that can't work. Called before any work."""
