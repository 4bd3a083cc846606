"""Any fitted classifier, asked for its classes and probabilities on rows as it takes them."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse
from scipy.special import softmax
from sklearn.exceptions import NotFittedError

from daframe.arrays import Array, Rows
from daframe.diagnostics.reliance import raw_reliance
from daframe.errors import DaframeError
from daframe.experiment.assessed import Output
from daframe.methods.labels import encode, encode_as
from daframe.preparation import as_frame
from daframe.probabilities import class_scores, fit_sharpness, reweigh
from daframe.task import NO_LABEL
from daframe.wording import listed

NOTES = {
    "decision_function": "The model gives no probabilities: they were fitted to its decision values.",
    "predict": "The model gives only classes, so a row's probabilities are the shares of the classes among the "
    "labelled rows with the same prediction. The AUC, Brier score and log loss describe those.",
}


class Classifier:
    """A model that has `predict`, and perhaps `predict_proba` or `decision_function`.

    Attributes
    ----------
    classes
        The model's own or, if it names none, those of the labels and predictions, sorted.
    basis
        The model's method that the probabilities come from.
    reference
        Its output on the labelled rows.
    """

    def __init__(self, model: Any, X: Any, y: Array) -> None:
        if not callable(getattr(model, "predict", None)):
            raise DaframeError(f"assess takes a fitted classifier, and this {type(model).__name__} has no `predict`.")
        self.model = model
        predictions = self._ask("predict", X, "X")
        if predictions.shape not in ((len(y),), (len(y), 1)):
            raise DaframeError(f"The model must predict one class a row; for X it gave the shape {predictions.shape}.")
        own = getattr(model, "classes_", None)
        self.classes = encode(y[~pd.isna(y)], predictions.ravel())[0] if own is None else np.asarray(own)
        self.basis = next(name for name in ("predict_proba", "decision_function", "predict") if hasattr(model, name))
        predicted, labels = self._indices(predictions), _known_indices(y, self.classes)
        known, n_classes = labels != NO_LABEL, len(self.classes)
        values = predictions if self.basis == "predict" else self._ask(self.basis, X, "X")
        if self.basis == "decision_function" and class_scores(values).shape[1] != n_classes:
            self.basis = "predict"  # One value for each pair of classes.
        if self.basis == "decision_function":
            self._sharpness = fit_sharpness(values[known], labels[known])
        elif self.basis == "predict":
            counts = np.eye(n_classes)  # One correct row more, so that a class that is never predicted has shares too.
            np.add.at(counts, (predicted[known], labels[known]), 1)
            self._shares = reweigh(counts)
        self.reference = Output(predicted, self._probabilities(values))

    def output(self, rows: Any, name: str) -> Output:
        """`name` is what an error calls the rows."""
        predictions = self._ask("predict", rows, name)
        values = predictions if self.basis == "predict" else self._ask(self.basis, rows, name)
        return Output(self._indices(predictions), self._probabilities(values))

    def reliance(self, rows: Any, seed: int) -> pd.Series | None:
        """How far the probabilities move when each column is shuffled. None for rows that have no columns."""
        table = as_frame(rows)
        if sparse.issparse(table):
            table = table.tocsr()
        elif not isinstance(table, pd.DataFrame | np.ndarray) or table.ndim != 2:
            return None

        def probabilities(shuffled: Rows) -> Array:
            return self._probabilities(self._ask(self.basis, _like(rows, shuffled), "shuffled rows"))

        try:
            return raw_reliance(probabilities, table, seed).rename(index=str)
        except DaframeError:  # A model may check that its columns agree with each other.
            return None

    def _ask(self, method: str, rows: Any, name: str) -> Array:
        try:
            return np.asarray(getattr(self.model, method)(rows))
        except NotFittedError as error:
            raise DaframeError(f"assess takes a fitted classifier: {error}") from error
        except (ValueError, TypeError, KeyError) as error:
            raise DaframeError(f"The model's {method} fails on {name}: {error}") from error

    def _indices(self, predictions: Array) -> Array:
        indices = encode_as(predictions, self.classes)
        if (strange := (indices == NO_LABEL) | (indices >= len(self.classes))).any():
            found = listed(pd.unique(predictions.ravel()[strange]).tolist())
            raise DaframeError(
                f"The model predicts {found}, which are not its classes, {listed(self.classes.tolist())}."
            )
        return indices

    def _probabilities(self, values: Array) -> Array:
        """From what the `basis` gave."""
        if self.basis == "predict":
            return self._shares[self._indices(values)]
        if not np.isfinite(values).all():
            raise DaframeError(f"The model's {self.basis} gives NaN or infinity.")
        if self.basis == "decision_function":
            return softmax(self._sharpness * class_scores(values), axis=1)
        if len(self.classes) == 2 and values.size == len(values):  # Only the second class's.
            values = np.column_stack([1 - values, values])
        if values.shape[1:] != self.classes.shape:
            raise DaframeError(f"The model has {len(self.classes)} classes, but probabilities of shape {values.shape}.")
        return values.astype(float)


def _known_indices(labels: Array, classes: Array) -> Array:
    """Indices into the model's classes, and NO_LABEL for a missing label. Any other label is refused."""
    indices = encode_as(labels, classes)
    if (strange := indices >= len(classes)).any():
        raise DaframeError(
            f"y has the labels {listed(pd.unique(labels[strange]).tolist())}, and the model's classes are "
            f"{listed(classes.tolist())}. Give the labels as the model predicts them."
        )
    return indices


def _like(original: Any, rows: Rows) -> Any:
    """Rows that came from `as_frame(original)`, in the original's kind of table."""
    if isinstance(original, pa.Table):
        return pa.Table.from_pandas(rows, original.schema, preserve_index=False)
    if type(original).__module__.startswith("polars") and hasattr(original, "schema"):
        return type(original)(pa.Table.from_pandas(rows, preserve_index=False)).cast(original.schema)
    if isinstance(original, list | tuple):
        return rows.to_dict("records")
    return rows
