"""One experiment, from its config to its Result."""

import time
from typing import Any

import numpy as np
from sklearn.base import clone

from daframe import registry
from daframe.datasets import Domains
from daframe.experiment import columns, decisions, estimate, labelling, parts, scores, shift, theory, verdict, views
from daframe.experiment.context import Run
from daframe.experiment.predictor import Predictor
from daframe.experiment.result import Result
from daframe.methods.base import stack_raw
from daframe.progress import track

#: In order: a step may read what earlier ones logged. `diagnostics=false` leaves them out.
DIAGNOSTICS = (theory.evaluate, estimate.evaluate, shift.evaluate, labelling.evaluate, views.evaluate, verdict.evaluate)


def load(config: dict[str, Any]) -> Domains:
    """Check the config, then read the data."""
    parts.check(config)
    return labelling.apply(config, registry.make("dataset", config["dataset"]).load(config["seed"]))


def run(config: dict[str, Any], data: Domains) -> Result:
    """Fit the method and evaluate it."""
    result = Result(config, notes=list(data.notes), digests=data.digests(), oracle=parts.is_oracle(config))
    started = time.perf_counter()
    fitted = _fit(config, data, result)
    result.log("seconds/fit", time.perf_counter() - started)

    decisions.attach(fitted)
    result.predictor = fitted.predictor
    result.predictions = fitted.predictor.predict(data.X_target, fitted.task.X_target)
    if data.file_rows is not None:
        result.predictions.insert(0, "file_row", data.file_rows, allow_duplicates=True)
    fitted.predicted = np.asarray(fitted.encode(result.predictions["prediction"]))
    steps = (
        scores.evaluate,
        decisions.evaluate,
        columns.evaluate,
        *(DIAGNOSTICS if config.get("diagnostics", True) else ()),
    )
    for step in track(steps, "Evaluating", len(steps)):
        step(fitted)
    result.log("seconds/total", time.perf_counter() - started)
    return result


def _fit(config: dict[str, Any], data: Domains, result: Result) -> Run:
    method = parts.build_method(config, parts.supplies(config, data))
    preprocessor = None
    if data.preprocessor is not None:
        preprocessor = clone(data.preprocessor).fit(stack_raw([data.X, data.X_target, data.X_labelled]))
    predictor = Predictor(preprocessor, method, data.id_column)
    X, X_target, X_labelled, X_test = (
        None if rows is None else predictor.prepare(rows)
        for rows in (data.X, data.X_target, data.X_labelled, data.X_test)
    )
    task = method.make_task(X, data.y, None, X_target, X_labelled, data.y_labelled, data.sources)
    method.fit_task(task)
    return Run(config, data, task, method, predictor, X_test, result)
