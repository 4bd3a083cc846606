"""Any scikit-learn classifier as a learner."""

from collections.abc import Mapping
from pkgutil import resolve_name
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin, clone, is_classifier
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from daframe.arrays import Array, Matrix, dense, require_memory
from daframe.errors import DaframeError
from daframe.learners.base import Learner, Training
from daframe.probabilities import class_scores, fit_sharpness
from daframe.registry import make, register


def as_learner(spec: Any) -> Learner:
    """Make a learner.

    Parameters
    ----------
    spec
        A name, a mapping of `name` and settings, a Learner or a scikit-learn classifier.

    Returns
    -------
    Learner
        A new, unfitted one.
    """
    if isinstance(spec, BaseEstimator) and not isinstance(spec, Learner):
        return ScikitLearner(spec)
    return clone(make("learner", spec))


def build_classifier(classifier: Any, params: Any, key: str) -> Any:
    """A new classifier from its class's import path, or from another, with these parameters. `key` is for messages."""
    if isinstance(classifier, str):
        try:
            found = resolve_name(classifier)
        except (ImportError, AttributeError, ValueError) as error:
            raise DaframeError(f"{key}.classifier: {classifier!r} can't be imported: {error}") from error
        if not (isinstance(found, type) and issubclass(found, ClassifierMixin)):
            raise DaframeError(f"{key}.classifier: {classifier!r} is not a scikit-learn classifier's class.")
    elif not (isinstance(classifier, BaseEstimator) and is_classifier(classifier)):
        raise DaframeError(f"classifier must be an import path or a scikit-learn classifier, not {classifier!r}.")
    if not isinstance(params, Mapping | None):
        raise DaframeError(f"{key}.params must map the classifier's parameters to values, not {params!r}.")
    try:
        given = dict(params or {})
        return found(**given) if isinstance(classifier, str) else clone(classifier).set_params(**given)
    except (TypeError, ValueError) as error:
        raise DaframeError(f"{key}.params don't suit {classifier}: {error}") from error


@register("learner", "sklearn")
class ScikitLearner(Learner):
    """Any scikit-learn classifier. Decision values, if it has no probabilities, are calibrated on held-out rows.

    Parameters
    ----------
    classifier
        The import path of a classifier's class, or a classifier.
    params
        Its parameters. Its `random_state` is the run's seed unless it is set.
    weight
        Its part of the vote, relative to the other learners, where the source says little about the target.
    """

    prefers = "columns"

    def __init__(self, classifier: Any = "sklearn.svm.SVC", params: Any = None, weight: float = 1.0) -> None:
        self.classifier = classifier
        self.params = params
        self.weight = weight

    def check(self) -> None:
        build_classifier(self.classifier, self.params, "learner")

    def fit(self, training: Training) -> None:
        source, classifier = training.source, build_classifier(self.classifier, self.params, "learner")
        unset = [key for key, value in classifier.get_params().items() if value is None]
        seeds = [key for key in unset if key.endswith("random_state")]
        self.classifier_ = classifier.set_params(**dict.fromkeys(seeds, training.seed))
        # Most classifiers' defaults are made for columns of variance 1 each, or else for sparse rows of length 1.
        self.scale_ = 1.0 if sparse.issparse(source.X) else float(np.sqrt(source.X.shape[1]))
        weighted = {}
        if np.ptp(source.counts) and has_fit_parameter(classifier, "sample_weight"):
            weighted = {"sample_weight": source.counts}
        elif np.ptp(source.counts):
            copies = np.maximum(1, np.round(source.counts / source.counts.mean())).astype(np.intp)
            source = source.take(np.repeat(np.arange(len(copies)), copies))
        try:
            # It sees the user's own labels, to which its `class_weight` refers.
            classifier.fit(self._accepted(source.X), training.classes[source.y], **weighted)
        except ValueError as error:
            raise DaframeError(f"{type(classifier).__name__} can't be fitted: {error}") from error
        self.columns_, self.sharpness_ = np.searchsorted(classifier.classes_, training.classes), 1.0

    def fit_held_out(self, training: Training) -> Array | None:
        held_out, rows = super().fit_held_out(training), training.held_out_rows
        if held_out is None or hasattr(self.classifier_, "predict_proba") or not len(rows):
            return held_out
        scores = np.log(held_out + np.finfo(float).tiny)
        self.sharpness_ = fit_sharpness(scores, training.source.y[rows], training.source.counts[rows])
        return softmax(self.sharpness_ * scores, axis=1)

    def predict_proba(self, X: Matrix) -> Array:
        classifier, X = self.classifier_, self._accepted(X)
        if hasattr(classifier, "predict_proba"):
            return classifier.predict_proba(X)[:, self.columns_]
        if hasattr(classifier, "decision_function"):
            scores = class_scores(classifier.decision_function(X))
        else:
            scores = classifier.predict(X)[:, None] == classifier.classes_
        return softmax(self.sharpness_ * scores[:, self.columns_], axis=1)

    def _accepted(self, X: Matrix) -> Matrix:
        if sparse.issparse(X) and not get_tags(self.classifier_).input_tags.sparse:
            name = type(self.classifier_).__name__
            require_memory(2 * X.shape[0] * X.shape[1], f"{name}, which takes no sparse rows,", "Use another learner.")
            X = dense(X)
        return X * self.scale_
