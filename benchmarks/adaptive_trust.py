"""The parts of benchmarks/adaptive.py on what can be known without target labels: probabilities and settings."""

from itertools import product

import numpy as np
import pandas as pd
from adaptive_cases import suite

from daframe import AdaptiveClassifier, SimilarityClassifier
from daframe.methods.baselines import SourceOnly
from daframe.registry import make
from daframe.validators import Oracle, Validator

VALIDATORS = ("source_cv", "reverse", "importance_weighted", "entropy", "neighbourhood_density")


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
