"""How well the predictions match the labels that there are, and what the fit itself reports."""

import numpy as np
import pandas as pd

from daframe.arrays import Array, sample_indices
from daframe.diagnostics.measures import MEASURES, Labelled
from daframe.experiment.context import Run
from daframe.methods import SimilarityMethod
from daframe.methods.labels import encode_as
from daframe.task import NO_LABEL
from daframe.wording import quoted

MAX_SOURCE_ROWS = 20_000


def evaluate(run: Run) -> None:
    """Log `/source` (training rows), `/target` (the rows adapted on) and `/test` (held-out target rows) scores."""
    task, result, method = run.task, run.result, run.method
    name_positive(run)
    rows = sample_indices(len(task.y), MAX_SOURCE_ROWS, task.seed)
    result.log("accuracy/source", np.mean(method.predict(task.source[rows]) == task.classes[task.y[rows]]))
    # Decision values rank the rows more finely than rounded probabilities do.
    ranking = None if run.y_target is None else method.decision_function(task.target)
    measure(run, "target", run.y_target, run.predicted, run.probabilities, ranking)
    if run.X_test is not None:
        decided = run.decision.apply(method, run.X_test)
        predicted, probabilities = encode_as(decided["prediction"], task.classes), run.probabilities_in(decided)
        labels = run.encode(run.data.y_test)
        measure(run, "test", labels, predicted, probabilities, method.decision_function(run.X_test))

    if isinstance(method, SimilarityMethod):
        result.log("solver/gap", method.gap_)
        result.log("model/landmarks", len(method.model_.support))
    if records := getattr(method, "validation_", None):
        result.tables["validation"] = pd.DataFrame(records)
        result.log("validation/score", next(record["score"] for record in records if record["selected"]))


def name_positive(run: Run) -> None:
    """Add the text `averaging`, on whose precision, recall and F1 are given, and for two classes `positive`."""
    if run.positive is None:
        run.result.texts["averaging"] = "Precision, recall, F1 and AUC are means over the classes."
        return
    name = run.task.classes[run.positive]
    run.result.texts["positive"] = str(name)
    run.result.texts["averaging"] = f"The positive class is {quoted(name)}: precision, recall and F1 are its own."


def measure(
    run: Run, domain: str, labels: Array | None, predicted: Array, probabilities: Array, ranking: Array | None = None
) -> None:
    """Log each of `MEASURES` for these rows.

    The first rows that have labels also give the tables `confusion`, `by_class` and `calibration`, and the text
    `confusion` names their domain. `ranking` are decision values for the AUC, if not the probabilities.
    """
    result = run.result
    if labels is None:
        result.absent |= {f"{name}/{domain}": f"The {domain} rows have no labels." for name in MEASURES}
        return
    known = labels != NO_LABEL
    rows = Labelled(labels[known], predicted[known], probabilities[known], run.positive)
    for name, value in rows.scores(None if ranking is None else ranking[known]).items():
        if name == "auc" and np.isnan(value):
            result.absent[f"auc/{domain}"] = f"The {domain} rows have only one of the source's classes."
        else:
            result.log(f"{name}/{domain}", value)
    if "confusion" not in result.tables:
        result.texts["confusion"] = domain
        result.tables["confusion"] = rows.confusion(run.task.classes)
        result.tables["by_class"] = rows.by_class(run.task.classes)
        result.tables["calibration"] = rows.calibration()
