"""Logistic regression."""

import warnings

from scipy.special import softmax
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from daframe.arrays import Array, Matrix
from daframe.learners.base import Learner, Training
from daframe.probabilities import class_scores
from daframe.registry import register
from daframe.settings import check_positive


@register("learner", "logistic")
class Logistic(Learner):
    """A logistic regression on all columns. It is the learner that extrapolates.

    Parameters
    ----------
    C
        The inverse strength of the L2 penalty, for rows with a total variance of 1.
    weight
        As in `Learner`.
    """

    extrapolates = True
    prefers = "columns"

    def __init__(self, C: float = 10.0, weight: float = 1.0) -> None:
        self.C = C
        self.weight = weight

    def check(self) -> None:
        check_positive(self, "C")

    def fit(self, training: Training) -> None:
        source = training.source
        # The gradient need be no more exact than its own sampling noise.
        tolerance = 1e-3 / max(1, source.size / 300) ** 0.5
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)  # Stopping early only regularises a little more.
            model = LogisticRegression(C=self.C, tol=tolerance).fit(source.X, source.y, source.counts)
        self.coef_, self.intercept_ = model.coef_.T, model.intercept_

    def predict_proba(self, X: Matrix) -> Array:
        return softmax(class_scores(X @ self.coef_ + self.intercept_), axis=1)
