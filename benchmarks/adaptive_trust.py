"""The parts of benchmarks/adaptive.py on what can be known without target labels: accuracy, probabilities, settings."""

from itertools import product

import numpy as np
import pandas as pd
from adaptive_cases import shifted, suite
from daframe.transfer import Recipe, consult
from sklearn.preprocessing import StandardScaler
from tasks import FAMILIES

from daframe import AdaptiveClassifier, SimilarityClassifier
from daframe.diagnostics import accuracy
from daframe.methods.baselines import SourceOnly
from daframe.registry import make
from daframe.task import Task
from daframe.validators import Oracle, Validator

SPREADS = np.arange(0, 2, 0.005)
VALIDATORS = ("source_cv", "reverse", "importance_weighted", "entropy", "neighbourhood_density")


def _judged(task):
    """The opinion on a task, and two methods' predictions."""
    classes = np.arange(task.y.max() + 1)
    opinion = consult(Task(task.X, task.y, np.ones(len(task.y)), classes, task.X_target), Recipe())
    # The made-up shifts include columns in raw units.
    scaler = None if task.family in FAMILIES else StandardScaler()
    models = {"adaptive": AdaptiveClassifier(), "source_only": SourceOnly(preprocessor=scaler)}
    return opinion, {
        name: model.fit(task.X, task.y, X_target=task.X_target).predict(task.X_target) for name, model in models.items()
    }


def _scores(task, opinion, predictions, **constants):
    found, truth = accuracy.assess(opinion, predictions, **constants), np.mean(predictions == task.y_target)
    return {
        "error": 100 * abs(found.value - truth),
        "error of source CV": 100 * abs(found.source_cv - truth),
        "coverage": 100 * (found.low <= truth <= found.high),
        "width": 100 * (found.high - found.low),
    }


def _refit(needed, extra):
    """For each family, the spread that covers nine in ten of the others' tasks; with one `extra`, the conformal one."""
    spreads = {}
    for family in dict(needed):
        others = sorted(spread for own, spread in needed if own != family)
        spreads[family] = {"spread": others[int(np.ceil(0.9 * (len(others) + extra))) - 1]}
    return spreads


def estimate(seed):
    """The accuracy estimate's mean absolute error, and its interval's coverage and mean width, over tasks."""
    cases = [(task, *_judged(task)) for task in suite(seed)]
    needed = [
        (task.family, next(s for s in SPREADS if _scores(task, opinion, found["adaptive"], spread=s)["coverage"]))
        for task, opinion, found in cases
    ]
    made_up = [
        (task, *_judged(task))
        for kind in ("none", "class shares", "units", "selection")
        for task in shifted(kind, seed)
    ]
    rows = [
        {"method": method, "tasks": tasks} | _scores(task, opinion, predicted, **constants.get(task.family, {}))
        for tasks, group, constants in (
            ("suite, family left out", cases, _refit(needed, 0)),
            ("the same, conformal quantile", cases, _refit(needed, 1)),
            ("suite, shipped constant", cases, {}),
            ("made-up shifts", made_up, {}),
        )
        for task, opinion, predictions in group
        for method, predicted in predictions.items()
    ]
    return pd.DataFrame(rows).groupby(["method", "tasks"], sort=False).mean().sort_index(level=0, sort_remaining=False)


def calibration(seed):
    """The expected calibration error (10 bins of equal size) and the Brier score on the target, times 100."""
    rows = []
    for task, (name, model) in product(
        suite(seed), {"adaptive": AdaptiveClassifier(), "source_only": SourceOnly()}.items()
    ):
        found = model.fit(task.X, task.y, X_target=task.X_target).predict_proba(task.X_target)
        gaps = (found.max(axis=1) - (found.argmax(axis=1) == task.y_target))[np.argsort(found.max(axis=1))]
        error = sum(abs(part.sum()) for part in np.array_split(gaps, 10)) / len(gaps)
        brier = ((found - np.eye(found.shape[1])[task.y_target]) ** 2).sum(axis=1).mean()
        rows += [(f"{name}, {what}", task.family, 100 * value) for what, value in (("ECE", error), ("Brier", brier))]
    return by_family(rows)


class Panel(Validator):
    """Notes what the oracle and every validator make of each candidate, so that they share its similarities."""

    def __init__(self, y_target, notes):
        self.y_target = y_target
        self.notes = notes

    def judge(self, task, scoring):
        judges = {name: make("validator", name).judge(task, scoring) for name in VALIDATORS}
        judges["oracle"] = Oracle(self.y_target).judge(task, scoring)

        def note(candidate):
            self.notes.append({name: tuple(np.round(np.ravel(judge(candidate)), 6)) for name, judge in judges.items()})
            return float(len(self.notes))  # The score then says which note is the candidate's.

        return note


def regret(seed):
    """The points of target accuracy that each validator gives up to the oracle, on the default grid of method=sf."""
    rows = []
    for task in suite(seed):
        notes = []
        model = SimilarityClassifier(validator=Panel(task.y_target, notes), max_landmarks=200, max_tuning_rows=500)
        model.fit(task.X, task.y, X_target=task.X_target)
        notes = [notes[int(trial["score"]) - 1] for trial in model.validation_]
        truth = np.array([100 * note["oracle"][0] for note in notes])
        chosen = {name: truth[max(range(len(notes)), key=lambda k: notes[k][name])] for name in VALIDATORS}
        chosen |= {"none": truth[0], "a random candidate": truth.mean()}
        rows += [(name, task.family, truth.max() - value) for name, value in chosen.items()]
    return by_family(rows)


def by_family(rows):
    """From (row, family, value) triples, each family's mean and the mean of those."""
    table = pd.DataFrame(rows, columns=["row", "family", "value"]).pivot_table("value", "row", "family", sort=False)
    return table.assign(mean=table.mean(axis=1)).rename_axis(index=None, columns=None)
