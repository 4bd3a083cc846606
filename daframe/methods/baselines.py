"""What an adaptation method is compared with: no adaptation, and the target's own labels."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from daframe.arrays import Array, Matrix, stack, varying_columns
from daframe.errors import DaframeError
from daframe.methods.base import Method
from daframe.probabilities import class_scores
from daframe.registry import register
from daframe.settings import require_number
from daframe.stored import stored
from daframe.task import Task, oracle_indices

FOLDS = 5
#: A column's deviation spans at least this many folds' widths, so that near rows fall in unrelated folds.
HASH_STRETCH = 1000


@stored("linear_model")
@dataclass(frozen=True)
class LinearModel:
    """A logistic regression's numbers, which open under any version of scikit-learn, unlike the estimator."""

    coef_: Array
    intercept_: Array


def _fit_logistic(C: float, X: Matrix, y: Array, weights: Array) -> LinearModel:
    require_number("C", C)
    # The best weight for a constant column is 0, which the optimiser only approaches.
    varying = varying_columns(X)
    fitted = LogisticRegression(C=C, max_iter=1000).fit(X if varying.all() else X[:, varying], y, weights)
    coef = np.zeros((len(fitted.coef_), X.shape[1]))
    coef[:, varying] = fitted.coef_
    return LinearModel(coef, fitted.intercept_)


def _logits(model: LinearModel, X: Matrix) -> Array:
    return X @ model.coef_.T + model.intercept_


@register("method", "source_only")
class SourceOnly(Method):
    """No adaptation: a logistic regression of the labelled rows.

    Parameters
    ----------
    C : float
        The inverse strength of the L2 penalty.
    validator : str, mapping or Validator
        Chooses from a list that is given for a setting.
    class_weight : dict, "balanced" or None
        A factor on the weight of each class's rows. "balanced" gives every class the same weight in all.
    """

    def __init__(
        self, C: float = 10.0, *, validator: Any = "auto", class_weight: Any = None, preprocessor: Any = None
    ) -> None:
        self.C = C
        self.validator = validator
        self.class_weight = class_weight
        self.preprocessor = preprocessor

    def predict_proba(self, X: Any) -> Array:
        return softmax(class_scores(self.decision_function(X)), axis=1)

    def _fit(self, task: Task) -> None:
        self.classifier_ = _fit_logistic(self.C, task.X, task.y, task.weights)

    def _decide(self, X: Matrix) -> Array:
        return _logits(self.classifier_, X)


@register("method", "target_oracle")
class TargetOracle(Method):
    """An oracle: a logistic regression of the target's true labels, which shows what having them would be worth.

    It is cross-fitted. A row's values put it in one of five folds, and it is always predicted by the model of the other
    four, so no score comes from a model that saw the row's label.

    Parameters
    ----------
    y_target : array
        One label for each row of `X_target`. Missing labels, and classes that the source lacks, are left out.
    C : float
        The inverse strength of the L2 penalty.
    validator : str, mapping or Validator
        Chooses from a list that is given for a setting.
    """

    receives = ("y_target",)

    def __init__(
        self,
        y_target: Any = None,
        C: float = 10.0,
        *,
        validator: Any = "auto",
        preprocessor: Any = None,
        random_state: Any = None,
    ) -> None:
        self.validator = validator
        self.y_target = y_target
        self.C = C
        self.preprocessor = preprocessor
        self.random_state = random_state

    def _fit(self, task: Task) -> None:
        y = np.zeros(0, np.intp) if self.y_target is None else oracle_indices(self.y_target, task)
        if task.X_target is None or len(y) != task.X_target.shape[0]:
            raise DaframeError("target_oracle needs X_target, and y_target with one label for each of its rows.")
        if y.max() < 0:
            raise DaframeError("target_oracle needs target labels, and no target row has a class of the source.")
        self.hash_ = _hash_direction(task.X_target, task.seed)
        folds = self._folds(task.X_target)
        # One all but weightless source row a class lets every fold's model score every class.
        firsts = np.unique(task.y, return_index=True)[1]
        self.classifiers_ = []
        for fold in range(FOLDS):
            rows = np.flatnonzero((folds != fold) & (y >= 0))
            X, labels = stack([task.X_target[rows], task.X[firsts]]), np.append(y[rows], task.y[firsts])
            weights = np.append(np.ones(len(rows)), np.full(len(firsts), 1e-6))
            self.classifiers_.append(_fit_logistic(self.C, X, labels, weights))

    def _folds(self, X: Matrix) -> Array:
        return (np.floor(X @ self.hash_ + 0.5) % FOLDS).astype(np.intp)

    def _decide(self, X: Matrix) -> Array:
        scores = np.array([_logits(classifier, X) for classifier in self.classifiers_])
        return scores[self._folds(X), np.arange(X.shape[0])]


def _hash_direction(X: Matrix, seed: int) -> Array:
    """A direction along which the rows are far apart. Each column's part depends on its own values alone."""
    scaler = StandardScaler(with_mean=False).fit(X)
    stretch = HASH_STRETCH * (1 + np.random.default_rng(seed).random())
    return varying_columns(X) * stretch / scaler.scale_
