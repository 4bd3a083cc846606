"""The contract of a method: a scikit-learn classifier that may also see unlabelled target rows."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin, clone
from sklearn.metrics import accuracy_score
from sklearn.utils import Tags, check_array
from sklearn.utils.validation import check_is_fitted, validate_data

from daframe.arrays import Array, Matrix, array_output
from daframe.core import SparseModel
from daframe.errors import DaframeError
from daframe.methods import routing
from daframe.methods.inputs import as_table, by_name, check_lengths, check_readable, in_order, is_numeric, stack_raw
from daframe.methods.labels import as_labels, encode, encode_as, row_weights
from daframe.methods.tasks import LabelledPart, build_task, with_layouts
from daframe.methods.tuning.candidates import check_candidates, restore_grids, shared_class_weight
from daframe.methods.tuning.search import fit_tuned
from daframe.methods.tuning.tunable import Tunable
from daframe.preparation import Preparation
from daframe.settings import as_seed
from daframe.task import Prepared, Task, decide
from daframe.threads import blas_threads_for


class Method(ClassifierMixin, Tunable, ABC):
    """Prepares the rows and encodes the labels; a subclass writes `_fit` and `_decide`.

    A subclass that takes `preprocessor`, `encoder`, `class_weight` or `random_state` in its constructor gets them
    applied here. One that takes `similarity`, `matcher` or `solver` gets that part from the config. It writes no
    tuning code: see `Tunable`.

    Attributes
    ----------
    prepares_tables
        Every named table goes through a `Preparation`, and not only one that isn't all finite numbers.
    separates_labelled
        `_fit` gets the labelled target rows in `task.X_labelled`, and not at the end of `task.X`.
    applies_class_weight
        `_fit` applies `class_weight_` itself, so `task.weights` don't include it.
    preprocessor_
        The fitted preparation of raw rows, or None.
    n_prepared_features_
        The width of the rows that `_decide` takes; `n_features_in_` is that of raw rows.
    class_weight_
        The factor for each class that `class_weight` stands for, or None.
    """

    prepares_tables: ClassVar[bool] = False
    separates_labelled: ClassVar[bool] = False
    applies_class_weight: ClassVar[bool] = False

    preprocessor: Any = None
    encoder: Any = None
    class_weight: Any = None
    random_state: Any = None

    preprocessor_: Any = None
    class_weight_: Array | None = None
    _fitting = False

    @abstractmethod
    def _fit(self, task: Task) -> None: ...

    @abstractmethod
    def _decide(self, X: Matrix) -> Array:
        """Decision values: one column a class, or one in all for two classes, positive for the second."""

    def _scores(self, rows: Prepared) -> Array:
        """`_decide`, for a method that also needs the rows' native form."""
        return self._decide(rows.numbers)

    def _scores_as_source(self, rows: Prepared) -> Array:
        """`_scores` for held-out rows of the source, for a method that treats the domains' rows differently."""
        return self._scores(rows)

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
            The labelled source rows: a matrix, or a pandas, Polars, Arrow or dict table. Labels may be of any one type,
            and no value is reserved.
        X_target
            Unlabelled target rows.
        X_labelled, y_labelled
            Target rows whose labels may be used for fitting.
        sources
            For several sources, the name of each row's own.

        Returns
        -------
        self
        """
        check_candidates(self)
        X_target, X_labelled, y_labelled = routing.unwrap_all(X, X_target, X_labelled, y_labelled)
        if self.preprocessor is None:
            routing.check_same_scale(X, X_target, X_labelled)
        return self.fit_task(self.make_task(X, y, sample_weight, X_target, X_labelled, y_labelled, sources))

    def make_task(
        self, X: Any, y: Any, sample_weight: Any, X_target: Any, X_labelled: Any, y_labelled: Any, sources: Any
    ) -> Task:
        """The first half of `fit`: check its arguments, fit the preprocessor and set `classes_`.

        Parameters
        ----------
        X, y, sample_weight, X_target, X_labelled, y_labelled, sources
            As for `fit`.

        Returns
        -------
        Task
            The prepared rows.
        """
        if y is None:
            raise DaframeError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        restore_grids(self)
        X, X_target, X_labelled = map(as_table, (X, X_target, X_labelled))
        y = as_labels(y)
        check_lengths(X, y, X_labelled, y_labelled, sources)
        classes, indices = encode(y, y_labelled)
        y, y_labelled = indices[: len(y)], indices[len(y) :]
        weights = row_weights(sample_weight, len(y))

        self._fit_preprocessor(X, y, X_target, X_labelled)
        source = LabelledPart(self.prepare(X, "source"), y, weights)
        target = None if X_target is None else self._prepare_other(X_target, "X_target")
        labelled = None
        if X_labelled is not None:
            labelled = LabelledPart(self._prepare_other(X_labelled, "X_labelled"), y_labelled, np.ones(len(y_labelled)))
        task, self.class_weight_ = build_task(source, target, labelled, classes, sources, shared_class_weight(self))
        self.classes_, self.n_prepared_features_ = task.classes, task.X.shape[1]
        return with_layouts(task, self.preprocessor_, as_seed(self.random_state))

    def fit_task(self, task: Task) -> Self:
        """The second half of `fit`.

        Parameters
        ----------
        task
            What `make_task` returned.

        Returns
        -------
        self
        """
        with blas_threads_for(task.X.size):
            fit_tuned(self, task)
        return self

    def _fit_without_tuning(self, task: Task) -> None:
        """Fit with settings that hold no grid."""
        if not self.separates_labelled:
            task = task.pooled()
        if not self.applies_class_weight:
            task = task.weighted(self.class_weight_)
        self._fitting = True
        try:
            with array_output():
                self._fit(task)
        finally:
            del self._fitting

    def prepare(self, rows: Any, domain: str = "target") -> Prepared:
        """Turn raw rows into those that the fitted method computes with.

        Parameters
        ----------
        rows
            As `X` of `fit`.
        domain : {"target", "source"}
            Whose rows they are, which matters where the target's units are converted.

        Returns
        -------
        Prepared
            Every method that takes rows takes these too. Its `readable` marks the rows that could be encoded.
        """
        if isinstance(rows, Prepared):
            return rows
        if self._fitting:  # A `_fit` that calls `predict` hands it the task's rows, which are prepared already.
            return Prepared(rows, rows)
        rows = as_table(rows)
        if isinstance(self.preprocessor_, Preparation):
            with array_output():
                return self.preprocessor_.prepare(rows, domain)
        names = getattr(self, "feature_names_in_", None)
        if self.preprocessor_ is None:
            rows = by_name(rows, names)
            numbers = validate_data(self, rows, reset=False, accept_sparse="csr", dtype=np.float64)
        else:
            numbers = check_array(
                self.preprocessor_.transform(in_order(rows, names)), accept_sparse="csr", dtype=np.float64
            )
        return Prepared(numbers, numbers)

    def readable(self, rows: Any) -> Prepared:
        """`prepare` for target rows that each need an answer: it refuses any that can't be encoded.

        Parameters
        ----------
        rows
            As `X` of `fit`.

        Returns
        -------
        Prepared
        """
        check_is_fitted(self)
        return check_readable(self.prepare(rows))

    def decision_function(self, X: Any) -> Array:
        """The rows' decision values.

        Parameters
        ----------
        X
            Target rows, with the source's columns.

        Returns
        -------
        array of shape (n, n_classes) or (n,)
            For two classes one value a row, positive for `classes_[1]`.
        """
        rows = self.readable(X)
        with array_output(), blas_threads_for(rows.numbers.size):
            scores = self._scores(rows)
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def predict(self, X: Any) -> Array:
        """The class of each row.

        Parameters
        ----------
        X
            Target rows, with the source's columns.

        Returns
        -------
        array of shape (n,)
            In the labels given to `fit`.
        """
        scores = self.decision_function(X)
        return self.classes_[decide(scores.reshape(len(scores), -1))]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy on these rows.

        Parameters
        ----------
        X, y, sample_weight
            As for `fit`, but of the target.

        Returns
        -------
        float
        """
        predicted = encode_as(self.predict(X), self.classes_)
        return float(accuracy_score(encode_as(y, self.classes_), predicted, sample_weight=sample_weight))

    def _rows(self, X: Any) -> Matrix:
        return self.readable(X).numbers

    def _fit_preprocessor(self, X: Any, y: Array, X_target: Any, X_labelled: Any) -> None:
        given = [rows for rows in (X, X_target, X_labelled) if rows is not None]
        preprocessor = self.preprocessor
        if preprocessor is None:
            if isinstance(X, pd.DataFrame):
                if self.prepares_tables or not all(is_numeric(rows, X.columns) for rows in given):
                    preprocessor = Preparation()
            elif getattr(X, "ndim", None) != 2:  # A matrix has a width to record, and `prepare` checks the rest.
                X = check_array(X, accept_sparse="csr", dtype=None, ensure_all_finite=False)
        validate_data(self, X, skip_check_array=True)
        self.preprocessor_ = None if preprocessor is None else clone(preprocessor)
        if isinstance(self.preprocessor_, Preparation):
            if self.encoder is not None:
                self.preprocessor_.set_params(encoder=self.encoder)
            with array_output():
                self.preprocessor_.fit_domains(X, y, X_target, X_labelled)
        elif self.preprocessor_ is not None:
            names = getattr(self, "feature_names_in_", None)
            self.preprocessor_.fit(stack_raw([in_order(rows, names) for rows in given]))

    def _prepare_other(self, rows: Any, name: str) -> Prepared:
        try:
            return self.prepare(rows)
        except ValueError as error:
            raise DaframeError(f"{name} can't be used: {error}") from error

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
    held_out_ : (rows, scores)
        Optional: decision values of some source rows, each from a fit that didn't see its label. Past the
        source's rows, the indices go on into the labelled target rows.
    similarity_note_ : str
        Optional: which similarity the theory's metrics describe, if the method doesn't predict with `model_` alone.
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
