"""One experiment, from its config to its Result."""

import time
import warnings
from dataclasses import replace
from typing import Any

import numpy as np

from daframe import registry
from daframe.arrays import Array, array_output
from daframe.datasets import Domains
from daframe.datasets.resampling import OVERLAP
from daframe.experiment import (
    columns,
    decisions,
    encoded,
    estimate,
    examples,
    labelling,
    parts,
    protocol,
    scores,
    shift,
    theory,
    verdict,
    views,
)
from daframe.experiment.context import Run
from daframe.experiment.predictor import Predictor
from daframe.experiment.result import Result
from daframe.methods import Method
from daframe.methods.inputs import as_table, take_rows
from daframe.methods.tuning.search import TuningWarning, describe_choice
from daframe.progress import track
from daframe.task import Prepared, Task
from daframe.threads import blas_threads_for

#: In order: a step may read what earlier ones logged. `diagnostics=false` leaves them out.
DIAGNOSTICS = (
    theory.evaluate,
    estimate.evaluate,
    shift.evaluate,
    labelling.evaluate,
    views.evaluate,
    examples.evaluate,
    verdict.evaluate,
)


def load(config: dict[str, Any]) -> Domains:
    """Check the config, then read the data."""
    parts.check(config)
    if protocol.applies(config):
        protocol.check(config)
    with array_output():
        data = registry.make("dataset", config["dataset"]).load(config["seed"])
    tables = {name: as_table(getattr(data, name)) for name in ("X", "X_target", "X_test", "X_labelled")}
    data = labelling.apply(config, replace(data, **tables))
    return protocol.split(config, data) if protocol.applies(config) else data


def run(config: dict[str, Any], data: Domains) -> Result:
    """Fit the model, and then evaluate it."""
    result = Result(config, notes=list(data.notes), digests=data.digests(), oracle=parts.is_oracle(config))
    if data.overlap is not None:
        result.log(OVERLAP, data.overlap)
    with array_output():
        started = time.perf_counter()
        method, task = _fit(config, data, result)
        result.log("seconds/fit", time.perf_counter() - started)

        evaluate(config, data, method, task, result)
    result.log("seconds/total", time.perf_counter() - started)
    return result


def evaluate(config: dict[str, Any], data: Domains, method: Method, task: Task, result: Result) -> None:
    """Add to the result what every step finds of a method that was fitted on the task."""
    diagnostics = DIAGNOSTICS if config.get("diagnostics", True) else ()
    steps = (scores.evaluate, decisions.evaluate, columns.evaluate, encoded.evaluate, *diagnostics)
    with blas_threads_for(task.X.size):
        fitted = _complete(config, data, method, task, result)
        for step in track(steps, "Evaluating", len(steps)):
            step(fitted)


def _fit(config: dict[str, Any], data: Domains, result: Result) -> tuple[Method, Task]:
    """The two halves of `method.fit`, as the evaluation needs the task."""
    method = parts.build_method(config, parts.supplies(config, data))
    # Every method has these two, whether or not its constructor takes them.
    if data.preprocessor is not None:
        method.preprocessor = data.preprocessor
    if config.get("encoder"):
        method.encoder = dict(config["encoder"])
    task = method.make_task(data.X, data.y, None, data.X_target, data.X_labelled, data.y_labelled, data.sources)
    with warnings.catch_warnings(action="ignore", category=TuningWarning):
        if protocol.applies(config):
            with blas_threads_for(task.X.size):
                protocol.fit(config, data, method, task, result)
        else:
            method.fit_task(task)
    result.notes += getattr(method, "tuning_notes_", [])
    if len(records := getattr(method, "validation_", None) or ()) > 1:
        result.texts["validation"] = describe_choice(records)
    return method, task


def _complete(config: dict[str, Any], loaded: Domains, method: Method, task: Task, result: Result) -> Run:
    """Finish the model with its decision rule and drift reference, and predict the target with it."""
    data = _keep(loaded, task.source_rows, "X", "y", "sources")
    data = _keep(data, task.target_rows, "X_target", "y_target", "file_rows")
    drift = shift.drift_reference(data, method, task)
    predictor = Predictor(method, data.id_column, decisions.fit(config, method, task), drift)

    decided = predictor.decide(task.target)
    if config.get("diagnostics", True):
        predictor = replace(predictor, estimate=estimate.fit(config, predictor, task, decided))
    readable = np.ones(loaded.X_target.shape[0], dtype=bool)
    if task.target_rows is not None:
        readable = np.isin(np.arange(len(readable)), task.target_rows)
    predictions = predictor.tabulate(loaded.X_target, decided, readable).reset_index(drop=True)
    if loaded.file_rows is not None:
        predictions.insert(0, "file_row", loaded.file_rows, allow_duplicates=True)
    result.predictor, result.predictions = predictor, predictions

    X_test: Prepared | None = None if data.X_test is None else predictor.prepare(data.X_test)
    if X_test is not None and not X_test.readable.all():
        data = _keep(data, np.flatnonzero(X_test.readable), "X_test", "y_test")
        X_test = X_test[X_test.readable] if X_test.readable.any() else None
    return Run(config, loaded, data, task, predictor, X_test, decided, result)


def _keep(data: Domains, positions: Array | None, *names: str) -> Domains:
    """The domains with only these rows of the named parts; None is all rows."""
    if positions is None:
        return data
    present = [name for name in names if getattr(data, name) is not None]
    return replace(data, **{name: take_rows(getattr(data, name), positions) for name in present})
