"""The fits that a validator asks for, of any method: each is a fit from the start."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import softmax

from daframe.arrays import Array, array_output
from daframe.errors import DaframeError
from daframe.methods.tasks import with_rows
from daframe.methods.tuning.candidates import with_settings
from daframe.methods.tuning.trials import held_out_of
from daframe.probabilities import class_scores
from daframe.registry import name_of
from daframe.task import NO_LABEL, Prepared, Task, signs
from daframe.validators import NO_ROWS, Scores

if TYPE_CHECKING:
    from daframe.methods.base import Method

#: How far below a row's least decision value a class lies that the fit had no row of: e⁻²⁰ is no probability.
ABSENT_CLASS_GAP = 20.0


def for_all_classes(scores: Array, present: Array, n_classes: int) -> Array:
    """Decision values for all classes, from those of a fit that saw only the `present` ones, two at least."""
    if len(present) == n_classes:
        return scores
    scores = class_scores(scores)
    full = np.tile(scores.min(axis=1, keepdims=True) - ABSENT_CLASS_GAP, n_classes)
    full[:, present] = scores
    return full


@dataclass(frozen=True)
class Refit:
    """A method that was fitted on rows of the `present` classes; None if there was only one."""

    method: "Method | None"
    present: Array
    n_classes: int

    @classmethod
    def of(cls, method: "Method", task: Task) -> "Refit":
        """Fit the method, which must be a copy."""
        present = np.unique(task.pooled().y)
        if len(present) == 1:
            return cls(None, present, len(task.classes))
        method.classes_ = task.classes[present]
        if method.class_weight_ is not None:
            method.class_weight_ = method.class_weight_[present]
        method._fit_without_tuning(_with_classes(task, present))
        return cls(method, present, len(task.classes))

    def decision(self, rows: Prepared, domain: str = "target") -> Array:
        if self.method is None:
            return np.tile(signs(self.present, self.n_classes).T, (rows.shape[0], 1))
        rows = replace(rows)  # Without the `answers`, through which the rows would keep every candidate's models.
        with array_output():
            scores = self.method._scores_as_source(rows) if domain == "source" else self.method._scores(rows)
        if not np.isfinite(scores).all():
            raise DaframeError("Its decision values aren't all finite.")
        if len(self.present) == scores.shape[1] == 2:
            scores = np.diff(scores)
        return for_all_classes(scores, self.present, self.n_classes)

    def probabilities(self, rows: Prepared) -> Array:
        if self.method is None or not hasattr(self.method, "predict_proba"):
            return softmax(class_scores(self.decision(rows)), axis=1)
        probabilities = np.zeros((rows.shape[0], self.n_classes))
        probabilities[:, self.present] = self.method.predict_proba(replace(rows))
        return probabilities


@dataclass
class RefitCandidate:
    """The `Candidate` of a method whose settings hold no grid. No fit is done twice, nor tried twice."""

    method: "Method"
    task: Task
    held_out: tuple[Array, Array] | None = None
    _fits: dict[bytes, Scores | Exception] = field(default_factory=dict)

    def fit(self, folds: Sequence[Array] = (NO_ROWS,)) -> list[Scores]:
        fits = [self._without(fold) for fold in folds]
        self.held_out = held_out_of(folds, fits) or self.held_out
        return fits

    def reverse(self, labellings: Sequence[Array], folds: Sequence[Array] | None = None) -> list[Array]:
        receives = getattr(self.method, "receives", ())
        if "y_target" in receives:
            raise DaframeError(f"{name_of(self.method)} can't be fitted in reverse. Set validator=oracle.")
        # Class shares, for one, are known only of the target.
        forgotten = {name: None for name in receives if isinstance(getattr(self.method, name), Mapping | list)}
        values = []
        for labels, fold in zip(labellings, [None] * len(labellings) if folds is None else folds, strict=True):
            task = with_rows(_swapped(self.task, labels), np.flatnonzero(labels != NO_LABEL), fold)
            values.append(Refit.of(with_settings(self.method, forgotten), task).decision(self.task.source))
        return values

    def _without(self, fold: Array) -> Scores:
        key, task = fold.tobytes(), self.task
        if key not in self._fits:
            try:
                model = Refit.of(
                    with_settings(self.method, {}), with_rows(task, np.setdiff1d(np.arange(len(task.y)), fold))
                )
                source = model.decision(task.source, "source")
                self._fits[key] = Scores(
                    source, source[:0] if task.X_target is None else model.decision(task.target), model
                )
            except (ValueError, ArithmeticError) as error:
                self._fits[key] = error
        if isinstance(fit := self._fits[key], Exception):
            raise fit
        return fit


def _swapped(task: Task, labels: Array) -> Task:
    """The target as the source, with these labels. Its rows weigh what source rows do on average."""
    weights = np.full(len(labels), task.weights.mean())
    native = task.native and _swapped(task.native, labels)
    return Task(task.X_target, labels, weights, task.classes, task.X, task.seed, layout=task.layout, native=native)


def _with_classes(task: Task, present: Array) -> Task:
    """The task with only these classes, numbered anew."""
    return replace(
        task,
        classes=task.classes[present],
        y=np.searchsorted(present, task.y),
        y_labelled=None if task.y_labelled is None else np.searchsorted(present, task.y_labelled),
        native=task.native and _with_classes(task.native, present),
    )
