"""The rows that the theory is evaluated on, and the classifier's margins on them."""

from dataclasses import dataclass

import numpy as np

from daframe.arrays import Array, Matrix, sample_indices
from daframe.divergences.base import MIN_ROWS
from daframe.experiment.context import Run
from daframe.methods import SimilarityMethod
from daframe.task import NO_LABEL, signs

MAX_ROWS = 3000


def explain(run: Run, name: str, value: float, meaning: str, if_infinite: str = "It is infinite.") -> None:
    """Log a metric with its plain sentence."""
    run.result.log(name, value, if_infinite)
    if name in run.result.metrics:
        run.result.texts[name] = meaning


def margins_of(scores: Array, y: Array, n_classes: int) -> Array:
    """y h(x), one column a binary problem."""
    margins = signs(y, n_classes).T * scores
    # Between two classes, every answer is wrong for a row of a third.
    return np.where((y >= n_classes)[:, None] & (n_classes == 2), -np.abs(scores), margins)


@dataclass(frozen=True)
class TheoryRows:
    """At most MAX_ROWS rows of each domain.

    Attributes
    ----------
    X_source
        All source rows, without the target rows that were labelled for fitting.
    labelled
        The indices of the rows of `X_target` that have a label; `y_target` holds only theirs.
    """

    X_source: Matrix
    X: Matrix
    y: Array
    X_target: Matrix
    labelled: Array
    y_target: Array

    @classmethod
    def of(cls, run: Run) -> "TheoryRows":
        task, labels = run.task, run.y_target
        assert task.X_target is not None
        X, y = task.X, task.y
        rng = np.random.default_rng(task.seed)
        source, target = (sample_indices(rows.shape[0], MAX_ROWS, rng) for rows in (X, task.X_target))
        labels = np.full(len(target), NO_LABEL) if labels is None else labels[target]
        labelled = np.flatnonzero(labels != NO_LABEL)
        return cls(X, X[source], y[source], task.X_target[target], labelled, labels[labelled])

    @property
    def comparable(self) -> bool:
        return min(self.X.shape[0], self.X_target.shape[0]) >= MIN_ROWS


@dataclass(frozen=True)
class Margins:
    """y h(x) on a `TheoryRows`, one column a binary problem. With γ = 1/‖α‖₁, h is g/γ.

    Attributes
    ----------
    held_out
        Of source rows, each from a fit that didn't see it; None if the method has no such fits.
    target
        Of the labelled target rows.
    target_scores
        h(x) itself, on all target rows of the sample.
    """

    source: Array
    held_out: Array | None
    target: Array
    target_scores: Array

    @classmethod
    def of(cls, run: Run, method: SimilarityMethod, sample: TheoryRows) -> "Margins":
        n_classes, held_out = len(run.task.classes), None
        if folds := getattr(method, "held_out_", None):
            rows, scores = folds
            # Any further rows are target rows that were labelled for fitting.
            if (keep := rows < len(run.task.y)).any():
                held_out = margins_of(scores[keep], run.task.y[rows[keep]], n_classes)
        scores = method.model_.decision(sample.X_target)
        source = margins_of(method.model_.decision(sample.X), sample.y, n_classes)
        return cls(source, held_out, margins_of(scores[sample.labelled], sample.y_target, n_classes), scores)
