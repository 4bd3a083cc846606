"""A model that was fitted elsewhere, taken through the evaluation steps by its output alone."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import joblib
import numpy as np
import pandas as pd

from daframe.arrays import Array, Matrix, array_output
from daframe.datasets import Domains
from daframe.diagnostics.accuracy import estimate_classifier
from daframe.diagnostics.decision import Decision, probability_columns
from daframe.diagnostics.findings import Finding
from daframe.diagnostics.novelty import Novelty
from daframe.diagnostics.training_rows import training_rows_finding
from daframe.errors import DaframeError
from daframe.experiment import columns, decisions, encoded, estimate, scores, shift, verdict, views
from daframe.experiment.context import Run
from daframe.experiment.positive import positive_index
from daframe.experiment.predictor import Predictor
from daframe.experiment.result import Result
from daframe.methods import Method
from daframe.methods.inputs import take_rows
from daframe.methods.labels import encode_as
from daframe.preparation import Preparation
from daframe.preparation.kinds import guess_kind
from daframe.samples import LabelledRows
from daframe.task import NO_LABEL, Task
from daframe.wording import column_name, named

#: What such a run's config has for the method's name.
METHOD = "assessed"


class Output(NamedTuple):
    """A model's class index for each row, and its probabilities, one column a class."""

    predicted: Array
    probabilities: Array


@dataclass(frozen=True)
class ModelOutput:
    """All that is known of the model.

    Attributes
    ----------
    name
        What the report calls it.
    reference, target
        Its output on the labelled rows, and on the target's.
    reliance
        How much it relies on each column, if it could be asked.
    """

    name: str
    classes: Array
    reference: Output
    target: Output
    reliance: pd.Series | None = None


class _StandIn(Method):
    """Prepares the rows, so that the domains can be compared. The model itself took them as they are."""

    def _fit(self, task: Task) -> None:
        raise DaframeError("An assessed model is never fitted.")

    def _decide(self, X: Matrix) -> Array:
        raise DaframeError("An assessed model can't predict rows that daframe has prepared.")


def run(config: dict[str, Any], data: Domains, model: ModelOutput) -> Result:
    """Evaluate the model. The source of `data` are the labelled rows, which may have no columns."""
    result = Result(config, notes=list(data.notes), digests=_digests(data, model))
    result.texts["assessed"] = model.name
    positive, costs = positive_index(config, model.classes), decisions.read(config, model.classes)[1]
    data, model = _labelled_only(data, model, result.notes)
    with array_output():
        data, method, task, has_features = _prepare(config, data, model, positive, result.notes)
        held_out = LabelledRows(model.reference.probabilities, task.y, task.weights)
        target = model.target
        found = estimate_classifier(
            held_out, target.probabilities, target.predicted, task if has_features else None, costs=costs
        )
        novelty = Novelty.fit(task.X, task.y, task.X_target, task.seed) if has_features else None
        if novelty is not None:
            found = found.with_novel_rows(novelty.of(task.target).mean())
        predictor = Predictor(method, decision=Decision(costs=costs, novelty=novelty), estimate=found)
        predictions = _probability_table(target, model.classes).assign(prediction=model.classes[target.predicted])
        fitted = Run(config, data, data, task, predictor, None, predictions, result, assessed=True)

        scores.name_positive(fitted)
        scores.measure(fitted, "target", fitted.y_target, *target)
        scores.measure(fitted, "reference", task.y, *model.reference)
        for step in columns.evaluate, encoded.evaluate, estimate.evaluate:
            step(fitted)
        suspicion = training_rows_finding(
            task.y, *model.reference, target.probabilities, task.X if has_features else None, task.seed
        )
        shift.compare(fitted, model.reliance, [*filter(None, [suspicion]), *_unconverted_units(result)])
        views.evaluate(fitted)
        verdict.evaluate(fitted)
    return result


def _digests(data: Domains, model: ModelOutput) -> dict[str, str]:
    """The model's output is part of the data, as two models may be assessed on the same rows."""
    return {
        "source": joblib.hash((data.X, data.y, model.reference)),
        "target": joblib.hash((data.X_target, data.y_target, model.target)),
    }


def _labelled_only(data: Domains, model: ModelOutput, notes: list[str]) -> tuple[Domains, ModelOutput]:
    """The source's rows that have a label, which becomes a class index."""
    y = encode_as(data.y, model.classes)
    kept = np.flatnonzero(y != NO_LABEL)
    if len(np.unique(y[kept])) < 2:
        raise DaframeError("The labelled rows must have two classes or more.")
    if len(kept) < len(y):
        notes.append(f"{len(y) - len(kept):,} source rows have no label and were left out.")
    if absent := np.delete(model.classes, y[kept]).tolist():
        notes.append(f"No labelled row has the class {named(map(repr, absent))}, so its estimates are guesses.")
    reference = Output(*(part[kept] for part in model.reference))
    return replace(data, X=take_rows(data.X, kept), y=y[kept]), replace(model, reference=reference)


def _prepare(
    config: dict[str, Any], data: Domains, model: ModelOutput, positive: int | None, notes: list[str]
) -> tuple[Domains, Method, Task, bool]:
    """The rows that are compared, their preparation and task, and whether they are features.

    Without features, the model's probabilities are the columns.
    """
    settings = config.get("dataset") or {}
    if _has_features(data):
        preparation = Preparation(decimal=settings.get("decimal"), date_format=settings.get("date_format"))
        try:
            return data, *_task_of(data, preparation, model.classes, config["seed"]), True
        except DaframeError as error:
            notes.append(f"The other columns can't be compared: {error}")
    notes.append("Without features, only the model's probabilities are compared: a shift that they hide goes unseen.")
    X, X_target = (_probability_table(output, model.classes) for output in (model.reference, model.target))
    # Of two classes, one column says it all.
    shown = X.columns if positive is None else X.columns[[positive]]
    data = replace(data, X=X[shown], X_target=X_target[shown])
    return data, *_task_of(data, None, model.classes, config["seed"]), False


def _has_features(data: Domains) -> bool:
    if not isinstance(data.X, pd.DataFrame):
        return True
    return any(guess_kind(str(name), [column], ()) != "id" for name, column in data.X.items())


def _task_of(data: Domains, preparation: Preparation | None, classes: Array, seed: int) -> tuple[Method, Task]:
    method = _StandIn()
    method.preprocessor, method.random_state = preparation, seed
    task = method.make_task(data.X, data.y, None, data.X_target, None, None, None)
    if task.source_rows is not None or task.target_rows is not None:
        raise DaframeError("some rows can't be encoded.")
    # The model may have classes that no labelled row has.
    method.classes_ = classes
    native = task.native and replace(task.native, y=data.y, classes=classes)
    return method, replace(task, y=data.y, classes=classes, native=native)


def _probability_table(output: Output, classes: Array) -> pd.DataFrame:
    return pd.DataFrame(output.probabilities, columns=probability_columns(classes))


def _unconverted_units(result: Result) -> list[Finding]:
    handled = result.tables["handled"]
    if not len(names := handled.loc[handled["kind"] == "other_units", "column"]):
        return []
    text = f"The target seems to have {named(map(column_name, names))} in other units, which the model doesn't convert."
    return [Finding("unconverted_units", 1.0, text)]
