"""Any classifier, as the SKADA methods that call it themselves need it."""

from typing import Any, Self

from sklearn.base import BaseEstimator, ClassifierMixin, clone

from daframe.arrays import Array
from daframe.methods.scikit_learn import decision_values


class WithMargins(ClassifierMixin, BaseEstimator):
    """For a classifier that has only probabilities, such as a forest.

    DASVM gets its log odds as margins. JDOT doesn't get its `predict_log_proba`, whose −∞ would make the costs NaN.
    """

    def __init__(self, classifier: Any) -> None:
        self.classifier = classifier

    def fit(self, X: Array, y: Array, **weights: Array) -> Self:
        self.classifier_ = clone(self.classifier).fit(X, y, **weights)
        return self

    def predict(self, X: Array) -> Array:
        return self.classifier_.predict(X)

    def predict_proba(self, X: Array) -> Array:
        return self.classifier_.predict_proba(X)

    def decision_function(self, X: Array) -> Array:
        return decision_values(self.classifier_, X)[:, 0]
