"""How well the predictions match the labels that there are, and what the fit itself reports."""

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from daframe.arrays import Array, sample_indices
from daframe.experiment.context import Run
from daframe.methods import SimilarityMethod
from daframe.methods.labels import encode_as
from daframe.task import NO_LABEL, Prepared
from daframe.validators.scoring import SCORINGS

MAX_SOURCE_ROWS = 20_000


def evaluate(run: Run) -> None:
    """Log `/source` (training rows), `/target` (the rows adapted on) and `/test` (held-out target rows) scores."""
    task, result = run.task, run.result
    rows = sample_indices(len(task.y), MAX_SOURCE_ROWS, task.seed)
    result.log("accuracy/source", np.mean(run.method.predict(task.source[rows]) == task.classes[task.y[rows]]))
    _score(run, "target", task.target, run.y_target, run.predicted)
    if run.X_test is not None:
        predicted = run.decision.apply(run.method, run.X_test)["prediction"]
        _score(run, "test", run.X_test, run.encode(run.data.y_test), encode_as(predicted, task.classes))

    if isinstance(run.method, SimilarityMethod):
        result.log("solver/gap", run.method.gap_)
        result.log("model/landmarks", len(run.method.model_.support))
    if records := getattr(run.method, "validation_", None):
        result.tables["validation"] = pd.DataFrame(records)
        result.log("validation/score", next(record["score"] for record in records if record["selected"]))


def _score(run: Run, domain: str, X: Prepared, labels: Array | None, predicted: Array) -> None:
    result, n_classes = run.result, len(run.task.classes)
    if labels is None:
        result.absent |= {f"{name}/{domain}": f"The {domain} rows have no labels." for name in (*SCORINGS, "auc")}
        return
    known = np.flatnonzero(labels != NO_LABEL)
    labels = labels[known]
    for name, scoring in SCORINGS.items():
        result.log(f"{name}/{domain}", scoring(labels, predicted[known], np.ones(len(known)), n_classes))
    scores = run.method.decision_function(X)[known]
    columns = {1: scores} if n_classes == 2 else dict(enumerate(scores.T))
    areas = [roc_auc_score(labels == k, column) for k, column in columns.items() if 0 < np.mean(labels == k) < 1]
    if areas:
        result.log(f"auc/{domain}", float(np.mean(areas)))
    else:
        result.absent[f"auc/{domain}"] = f"The {domain} rows have only one of the source's classes."
