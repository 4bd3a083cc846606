"""The contract of a method: a scikit-learn classifier that may also see unlabelled target rows."""

from abc import ABC, abstractmethod
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from daframe.arrays import Array, Matrix, stack
from daframe.core import SparseModel
from daframe.errors import DaframeError
from daframe.methods.labels import class_weights, encode, row_weights
from daframe.methods.routing import check_route, unwrap
from daframe.task import Task, decide


class Method(ClassifierMixin, BaseEstimator, ABC):
    """Checks the input and encodes the labels; a subclass writes `_fit` and `_decide`.

    A subclass that takes `preprocessor`, `class_weight` or `random_state` in its constructor gets them applied here.
    One that takes a parameter named after a plugin kind gets that part from the experiment's config.
    """

    preprocessor: Any = None
    class_weight: Any = None
    random_state: Any = None

    @abstractmethod
    def _fit(self, task: Task) -> None: ...

    @abstractmethod
    def _decide(self, X: Matrix) -> Array:
        """Decision values: one column a class, or one in all for two classes, positive for the second."""

    def check_parts(self) -> None:
        """Raise DaframeError if the settings can't work together. Called before any work."""

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        X_target: Any = None,
        X_labelled: Any = None,
        y_labelled: Any = None,
        sources: Any = None,
    ) -> Self:
        """Learn a classifier for the target domain.

        Parameters
        ----------
        X, y, sample_weight
            The labelled source rows. Labels may be of any one type, and no value is reserved.
        X_target
            Unlabelled target rows.
        X_labelled, y_labelled
            Target rows whose labels may be used for fitting.
        sources
            For several sources, the name of each row's own.
        """
        self.check_parts()
        return self.fit_task(self.make_task(X, y, sample_weight, X_target, X_labelled, y_labelled, sources))

    def fit_task(self, task: Task) -> Self:
        """The second half of `fit`, for a caller that keeps what `make_task` returned."""
        self._fit(task)
        return self

    def make_task(
        self, X: Any, y: Any, sample_weight: Any, X_target: Any, X_labelled: Any, y_labelled: Any, sources: Any
    ) -> Task:
        """Check `fit`'s arguments, fit the preprocessor and set `classes_`."""
        if y is None:
            raise DaframeError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        classes, y = encode(y)
        check_route(self, len(y), {"X_target": X_target, "X_labelled": X_labelled})
        X_target, X_labelled, y_labelled = map(unwrap, (X_target, X_labelled, y_labelled))
        if self.preprocessor is not None:
            self.preprocessor_ = clone(self.preprocessor).fit(stack_raw([X, X_target, X_labelled]))
        X = self._rows(X, reset=True)
        if X.shape[0] != len(y):
            raise DaframeError(f"Found inconsistent numbers of samples: X has {X.shape[0]} rows, and y {len(y)}.")
        weights = row_weights(sample_weight, len(y))
        if sources is not None:
            sources = np.unique(sources, return_inverse=True)[1]
            if sources.shape != y.shape:
                raise DaframeError(f"sources must name the source of each of the {len(y)} rows of X.")
        if X_labelled is not None or y_labelled is not None:
            extra = None if X_labelled is None else self._other_rows(X_labelled, "X_labelled")
            if extra is None or y_labelled is None or extra.shape[0] != len(y_labelled):
                raise DaframeError("X_labelled and y_labelled go together, with one label a row.")
            marks = np.full(len(y_labelled), Task.LABELLED_TARGET)
            sources = np.concatenate([np.zeros_like(y) if sources is None else sources, marks])
            X, weights = stack([X, extra]), np.concatenate([weights, np.ones(len(marks))])
            classes, y = encode(pd.concat([pd.Series(classes[y]), pd.Series(np.ravel(y_labelled))]).to_numpy())
        if self.class_weight is not None:
            weights = weights * np.nan_to_num(class_weights(self.class_weight, classes, y, weights), posinf=0)
        if not weights.all():
            keep = np.flatnonzero(weights)
            X, weights, sources = X[keep], weights[keep], None if sources is None else sources[keep]
            classes, y = encode(classes[y[keep]])
        if len(classes) < 2:
            raise DaframeError(f"The source has only one class, {classes.tolist()[0]!r}; a classifier needs two.")
        self.classes_ = classes
        target = None if X_target is None else self._other_rows(X_target, "X_target")
        return Task(X, y, weights, classes, target, self._seed(), sources)

    def decision_function(self, X: Any) -> Array:
        """One column a class; for two classes one value a row, positive for `classes_[1]`."""
        check_is_fitted(self)
        scores = self._decide(self._rows(X))
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def predict(self, X: Any) -> Array:
        """The class of each row, in the labels given to `fit`."""
        scores = self.decision_function(X)
        return self.classes_[decide(scores.reshape(len(scores), -1))]

    def _rows(self, X: Any, reset: bool = False) -> Matrix:
        if self.preprocessor is not None:
            X = self.preprocessor_.transform(X)
        return validate_data(self, X, reset=reset, accept_sparse="csr", dtype=np.float64)

    def _other_rows(self, X: Any, name: str) -> Matrix:
        try:
            return self._rows(X)
        except ValueError as error:
            raise DaframeError(f"{name} can't be used: {error}") from error

    def _seed(self) -> int:
        """None means 0: results repeat unless the user asks otherwise."""
        if self.random_state is None or isinstance(self.random_state, Integral):
            return int(self.random_state or 0)
        return int(check_random_state(self.random_state).randint(2**31))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


class SimilarityMethod(Method):
    """A method whose `_fit` sets `model_`, a sparse similarity classifier, to which the theory applies.

    Attributes
    ----------
    model_ : SparseModel
    gap_ : float
        The largest certified relative duality gap of the final solves.
    validation_ : list of dict
        Optional: one record a candidate setting, with its `score` and whether it was `selected`.
    held_out_ : (rows, scores)
        Optional: decision values of some source rows, each from a fit that didn't see its label.
    """

    model_: SparseModel
    gap_: float

    @property
    def coef_(self) -> Array:
        """α over all candidate landmarks, one row a binary problem."""
        coef = np.zeros((len(self.model_.coef), self.model_.n_candidates))
        coef[:, self.model_.support] = self.model_.coef
        return coef

    def _decide(self, X: Matrix) -> Array:
        return self.model_.decision(X)


def stack_raw(parts: list[Any]) -> Any:
    """The rows of the parts that are there, as a DataFrame if they all are."""
    parts = [part for part in parts if part is not None]
    if all(isinstance(part, pd.DataFrame) for part in parts):
        return pd.concat(parts, ignore_index=True)
    return stack(parts)
