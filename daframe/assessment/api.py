"""`daframe.assess`."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from daframe.arrays import Array, Rows
from daframe.assessment import adaptive
from daframe.assessment.classifiers import NOTES, Classifier
from daframe.assessment.report import Assessment
from daframe.datasets import Domains
from daframe.errors import DaframeError
from daframe.experiment import assessed
from daframe.methods.adaptive import AdaptiveClassifier
from daframe.methods.inputs import as_table, count_rows
from daframe.methods.labels import as_labels
from daframe.settings import as_seed


def assess(
    model: Any, X: Any, y: Any, X_target: Any, *, y_target: Any = None, positive: Any = None, random_state: Any = 0
) -> Assessment:
    """Estimate how a fitted classifier does on unlabelled rows, and say what shifted and whether to rely on it.

    The model is only asked to predict, and nothing is tracked or written.

    Parameters
    ----------
    model
        Any fitted classifier or pipeline. It needs `predict`; `predict_proba` or `decision_function` makes the
        estimates better.
    X, y
        Labelled rows that the model was not trained on. For an `AdaptiveClassifier`, the source that it was fitted on.
    X_target
        The rows to be classified. Both sets of rows are handed to the model as they are.
    y_target
        The target's labels, to show measured scores beside the estimates, which never use them.
    positive
        Of two classes, the one whose precision, recall and F1 are given. By default the second.
    random_state
        The seed of the samples that are drawn. None means 0.

    Returns
    -------
    Assessment
        With `estimates`, `verdict`, `findings` and `to_html`.

    References
    ----------
    The model's probabilities are calibrated by temperature scaling [1]_, and a change of the class shares is found by
    black-box shift estimation [2]_.

    .. [1] C. Guo, G. Pleiss, Y. Sun and K. Q. Weinberger, "On Calibration of Modern Neural Networks", ICML, 2017.
    .. [2] Z. C. Lipton, Y.-X. Wang and A. Smola, "Detecting and Correcting for Label Shift with Black Box Predictors",
       ICML, 2018.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> from sklearn.linear_model import LogisticRegression
    >>> from daframe import assess
    >>> X, y = make_blobs(600, centers=[[0, 0], [3, 3]], random_state=0)
    >>> model = LogisticRegression().fit(X[:200], y[:200])
    >>> report = assess(model, X[200:400], y[200:400], X_target=X[400:])
    >>> value, low, high = report.estimates["accuracy"]
    >>> low < model.score(X[400:], y[400:]) < high
    True
    >>> report.verdict
    'This looks sound. ...'
    """
    rows, target_rows = _comparable(X, "X"), _comparable(X_target, "X_target")
    y = _labels(y, rows, "y", "X")
    y_target = None if y_target is None else _labels(y_target, target_rows, "y_target", "X_target")
    data = Domains(rows, y, target_rows, y_target)
    seed = as_seed(random_state)
    config = {"seed": seed, "decision": {"positive": positive}}
    if isinstance(model, AdaptiveClassifier):
        return Assessment(adaptive.evaluate(config, data, model))

    classifier = Classifier(model, X, y)
    model_output = assessed.ModelOutput(
        type(model).__name__,
        classifier.classes,
        classifier.reference,
        classifier.output(X_target, "X_target"),
        classifier.reliance(X_target, seed),
    )
    if classifier.basis in NOTES:
        data.notes.append(NOTES[classifier.basis])
    return Assessment(assessed.run(config | {"method": {"name": assessed.METHOD}}, data, model_output))


def _comparable(given: Any, name: str) -> Rows:
    """The rows as a table or a matrix of numbers, whose columns daframe can compare."""
    rows = as_table(given)
    if rows is None or not count_rows(rows):
        raise DaframeError(f"{name} has no rows.")
    if isinstance(rows, pd.DataFrame):
        return rows
    if sparse.issparse(rows):
        return rows.tocsr()
    array = rows if isinstance(rows, np.ndarray) else np.asarray(rows, dtype=object)
    columns = array.reshape(len(array), -1)
    if columns.dtype.kind in "biuf":
        return columns
    return pd.DataFrame(columns, columns=[f"x{k + 1}" for k in range(columns.shape[1])]).infer_objects()


def _labels(given: Any, rows: Rows, name: str, rows_name: str) -> Array:
    if given is None:
        raise DaframeError(f"{name} must hold the labels of {rows_name}.")
    labels = as_labels(np.asarray(given, dtype=object))
    if len(labels) != rows.shape[0]:
        raise DaframeError(f"{rows_name} has {rows.shape[0]:,} rows, and {name} {len(labels):,}.")
    return labels
