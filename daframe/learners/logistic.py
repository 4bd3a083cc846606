"""Logistic regression."""

import warnings
from collections.abc import Sequence
from typing import Self

import numpy as np
from scipy.special import softmax
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from daframe.arrays import Array, Matrix
from daframe.learners.base import Learner, Training
from daframe.probabilities import class_scores
from daframe.registry import register
from daframe.settings import check_choices

ROWS_PER_COLUMN = 20
#: A weaker penalty suffers more from a shift, so it must lower the held-out Brier score by this much.
LEAST_GAIN = 0.005


@register("learner", "logistic")
class Logistic(Learner):
    """A logistic regression on all columns. It is the learner that extrapolates.

    Parameters
    ----------
    C
        The inverse strengths of the L2 penalty to choose from, for rows with a total variance of 1. Each is tried only
        if the one before gained on the held-out rows. A source of 20 rows a column or more takes the last.
    weight
        Its part of the vote, relative to the other learners, where the source says little about the target.
    """

    extrapolates = True
    prefers = "columns"

    def __init__(self, C: float | Sequence[float] = (2.0, 10.0), weight: float = 1.0) -> None:
        self.C = C
        self.weight = weight

    def check(self) -> None:
        check_choices(self, "C")

    def fit(self, training: Training) -> None:
        self._fit(training, np.max(self.C))

    def fit_held_out(self, training: Training) -> Array | None:
        source, choices = training.source, np.sort(np.ravel(self.C))
        if len(choices) == 1 or not training.folds or source.size >= ROWS_PER_COLUMN * source.X.shape[1]:
            return super().fit_held_out(training)
        others = [(training.without(fold), source.X[fold]) for fold in training.folds]
        rows, least = training.held_out_rows, np.inf
        for C in choices:
            found = np.concatenate([self._fit(rest, C).predict_proba(X) for rest, X in others])
            loss = np.average(((found - source.indicators[rows]) ** 2).sum(axis=1), weights=source.counts[rows])
            if loss + LEAST_GAIN > least:
                break
            chosen, held_out, least = C, found, loss
        self._fit(training, chosen)
        return held_out

    def _fit(self, training: Training, C: float) -> Self:
        source = training.source
        # The gradient need be no more exact than its own sampling noise.
        tolerance = 1e-3 / max(1, source.size / 300) ** 0.5
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)  # Stopping early only regularises a little more.
            model = LogisticRegression(C=C, tol=tolerance).fit(source.X, source.y, source.counts)
        self.coef_, self.intercept_ = model.coef_.T, model.intercept_
        return self

    def predict_proba(self, X: Matrix) -> Array:
        return softmax(class_scores(X @ self.coef_ + self.intercept_), axis=1)
