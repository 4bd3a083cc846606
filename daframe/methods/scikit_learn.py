"""Any scikit-learn classifier as a method, without adaptation."""

from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.svm import SVC
from sklearn.utils import get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import has_fit_parameter

from daframe.arrays import Array, Matrix, array_output, dense, varying_columns
from daframe.errors import DaframeError
from daframe.learners.scikit import build_classifier
from daframe.methods.base import Method
from daframe.methods.labels import class_index, class_weights
from daframe.methods.tuning.candidates import candidates_of
from daframe.probabilities import class_scores
from daframe.registry import register
from daframe.task import Task


@register("method", "sklearn")
class ScikitLearn(Method):
    """Any scikit-learn classifier, fitted to the labelled rows without adaptation.

    Parameters
    ----------
    classifier : str or estimator
        The import path of a classifier's class, or a classifier.
    params : mapping or None
        Its parameters. Its `random_state` is the run's seed unless it is set.
    validator : str, mapping or Validator
        Chooses from a list that is given for a parameter of one value.
    class_weight : dict, "balanced" or None
        A factor on the weight of each class's rows. "balanced" gives every class the same weight in all.

    Attributes
    ----------
    columns_ : array or None
        If constant columns are left out, a mask of the others. They would change a kernel's default width, for one.
    """

    columns_: Array | None = None

    def __init__(
        self,
        classifier: Any = "sklearn.svm.SVC",
        params: Any = None,
        *,
        validator: Any = "auto",
        class_weight: Any = None,
        preprocessor: Any = None,
        random_state: Any = None,
    ) -> None:
        self.classifier = classifier
        self.params = params
        self.validator = validator
        self.class_weight = class_weight
        self.preprocessor = preprocessor
        self.random_state = random_state

    def check_parts(self) -> None:
        self.build()

    @available_if(lambda self: self._has_probabilities())
    def predict_proba(self, X: Any) -> Array:
        rows = self._rows(X)
        with array_output():
            return self.classifier_.predict_proba(self._accepted(rows))

    def build(self) -> Any:
        """The unfitted classifier."""
        return build_classifier(self.classifier, self.params, "method")

    def _has_probabilities(self) -> bool:
        if hasattr(self, "classifier_"):
            return hasattr(self.classifier_, "predict_proba")
        return all(hasattr(candidate.build(), "predict_proba") for candidate in candidates_of(self))

    def _fit(self, task: Task) -> None:
        self.classifier_ = classifier = self.build()
        if classifier.get_params().get("random_state", 0) is None:
            classifier.set_params(random_state=task.seed)
        if isinstance(self.classifier, str) and classifier.get_params().get("decision_function_shape") == "ovr":
            # Left alone, an SVM gives tied votes to the class whose name sorts first.
            classifier.set_params(break_ties=(self.params or {}).get("break_ties", True))
        classifier.set_params(**as_indices(classifier.get_params(), task))
        varying = varying_columns(task.X, task.X_target)
        self.columns_ = None if varying.all() or _may_name_columns(classifier) else varying
        weighted = {} if np.all(task.weights == 1) else {"sample_weight": task.weights}
        if weighted and not has_fit_parameter(classifier, "sample_weight"):
            raise DaframeError(f"{type(classifier).__name__} takes no sample weights, so no class_weight either.")
        try:
            classifier.fit(self._accepted(task.X), task.y, **weighted)
        except ValueError as error:
            raise DaframeError(f"{type(classifier).__name__} can't be fitted: {error}") from error

    def _accepted(self, X: Matrix) -> Matrix:
        X = X if self.columns_ is None else X[:, self.columns_]
        return X if get_tags(self.classifier_).input_tags.sparse else dense(X)

    def _decide(self, X: Matrix) -> Array:
        return decision_values(self.classifier_, self._accepted(X))


def _may_name_columns(classifier: Any) -> bool:
    """Whether a parameter may refer to columns by position or count them, so that all must stay where they are."""
    params = classifier.get_params(deep=False)
    if get_tags(classifier).input_tags.pairwise:
        return True
    return any(
        not isinstance(value, str | Real | None) or ("feature" in name and isinstance(value, Integral))
        for name, value in params.items()
        if name != "class_weight"
    )


def as_indices(params: Mapping[str, Any], task: Task) -> dict[str, Any]:
    """The parameters that name classes, at any depth, for a classifier that is fitted to the classes' indices."""
    translated: dict[str, Any] = {}
    for key, value in params.items():
        name = key.rpartition("__")[2]
        if name == "class_weight" and isinstance(value, Mapping):
            translated[key] = dict(enumerate(class_weights(value, task.classes, np.bincount(task.y)).tolist()))
        elif name in ("constant", "pos_label") and value is not None:
            translated[key] = class_index(value, task.classes, f"the classifier's {key}")
    return translated


def decision_values(classifier: Any, X: Matrix) -> Array:
    """Decision values of any classifier of class indices, the greatest of which is always its own prediction's."""
    if type(classifier) is SVC and classifier.break_ties and classifier.decision_function_shape == "ovr":
        # Its `predict` would only compute the same values again.
        return classifier.decision_function(X).reshape(X.shape[0], -1)
    predicted, n_classes = np.searchsorted(classifier.classes_, classifier.predict(X)), len(classifier.classes_)
    if hasattr(classifier, "decision_function"):
        scores = class_scores(classifier.decision_function(X))
    elif hasattr(classifier, "predict_proba"):
        scores = np.log(classifier.predict_proba(X) + 1e-6)
    else:
        scores = np.eye(n_classes)[predicted]
    # One-against-one votes, and ties, can make a classifier predict a class that it doesn't score highest.
    rows = np.flatnonzero(scores.argmax(axis=1) != predicted)
    scores[rows, predicted[rows]] = scores[rows].max(axis=1) + 1e-6
    return scores[:, 1:] - scores[:, :1] if n_classes == 2 else scores
