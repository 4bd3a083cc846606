"""The checks that fit a whole classifier."""

import warnings
from dataclasses import replace
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from daframe.datasets import Domains
from daframe.experiment.model_file import load_model, save_model
from daframe.experiment.predictor import Predictor
from daframe.methods import Method
from daframe.methods.adaptive import AdaptiveClassifier
from daframe.methods.similarity_classifier import SimilarityClassifier
from daframe.methods.tuning.search import TuningWarning
from daframe.solvers import Constrained, Penalised
from daframe.task import Task
from daframe.testing.subject import Subject, blobs, close, require
from daframe.validators import Candidate, Judge, Scoring, SourceCV

#: The parameter of the default method that takes each of these kinds.
RECIPE_PARAMETERS = {"learner": "learners", "aligner": "align", "quantifier": "quantifier", "refiner": "propagate"}


class Constant(SourceCV):
    """Cross-validates, and gives a score that no other way of tuning would."""

    SCORE = 0.125

    def judge(self, task: Task, scoring: Scoring) -> Judge:
        cross_validate = super().judge(task, scoring)

        def score(candidate: Candidate) -> float:
            cross_validate(candidate)
            return self.SCORE

        return score


def _fit(subject: Subject, data: Domains) -> Method:
    kind, part = subject.plugin.kind, subject.build(data)
    if kind == "method":
        return part.fit(data.X, data.y, X_target=data.X_target)
    if kind in RECIPE_PARAMETERS:
        # A target that is far from the source, with a few labels, gives every kind of part something to do.
        parts: dict[str, Any] = {RECIPE_PARAMETERS[kind]: part}
        X_target, y_target = data.X_target + 3, np.asarray(data.y_target)
        labelled = {"X_labelled": X_target[:4], "y_labelled": y_target[:4]}
        return AdaptiveClassifier(**parts).fit(data.X, data.y, X_target=X_target[4:], **labelled)
    settings = {"lam": [0.1, 1e3] if kind == "validator" else 0.1, "validator": "none", kind: part}
    if kind == "matcher":
        settings["pair_weight"] = 0.1
    if kind == "solver" and not issubclass(Penalised, part.supports):
        settings = {"margin": 0.1, "validator": "none"} | ({kind: part} if Constrained in part.supports else {})
    return SimilarityClassifier(**settings).fit(data.X, data.y, X_target=data.X_target)


def works_in_a_model(subject: Subject) -> None:
    """A classifier built with it repeats its results, and predicts the same after it is saved and loaded."""
    data = blobs()
    model = _fit(subject, data)
    scores = model.decision_function(data.X_target)
    require(np.isfinite(scores).all(), "The decision values must be finite.")
    require(close(_fit(subject, data).decision_function(data.X_target), scores), "Two fits with one seed differ.")
    with TemporaryDirectory() as folder:
        save_model(Predictor(model), folder)
        loaded = load_model(folder).method
    require(close(loaded.decision_function(data.X_target), scores), "The saved model gives other decision values.")


def scores_are_comparable(subject: Subject) -> None:
    """Each candidate gets a finite score, and the one that predicts nothing isn't preferred."""
    model = _fit(subject, blobs())
    scores = [record["score"] for record in model.validation_]
    require(np.isfinite(scores).all(), f"Scores must be finite, not {scores}.")
    require(model.coef_.any(), "It chose a model without any landmark. Higher scores must be better.")


def uses_its_validator(subject: Subject) -> None:
    """A validator can score it, and it reports no tuning in which that validator had no part."""
    data = blobs()
    method = subject.build(data).set_params(validator=Constant())
    with warnings.catch_warnings(action="ignore", category=TuningWarning):
        method.fit(data.X, data.y, X_target=data.X_target)
    failure = " ".join(getattr(method, "tuning_notes_", ()))
    scores = {record["score"] for record in getattr(method, "validation_", None) or ()}
    require(scores or not failure, f"It can't be fitted on a part of the source: {failure}")
    require(scores <= {Constant.SCORE}, "The scores in `validation_` must be those of the validator that it is given.")


def handles_any_labels(subject: Subject) -> None:
    """It learns three easy classes, and answers in the labels that it was given."""
    data = blobs(3)
    names = np.array(["pear", "apple", "fig"])
    data = replace(data, y=names[data.y], y_target=names[data.y_target])
    model = _fit(subject, data)
    shape = model.decision_function(data.X_target).shape
    require(shape == (len(data.X_target), 3), f"`_decide` must give one column for each of three classes, not {shape}.")
    accuracy = np.mean(model.predict(data.X_target) == data.y_target)
    require(accuracy > 0.6, f"The accuracy on three well-separated classes is only {accuracy:.0%}.")
