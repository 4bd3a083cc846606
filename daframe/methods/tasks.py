"""Prepared rows → the Task that a method fits."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from daframe.arrays import Array
from daframe.errors import DaframeError
from daframe.methods.labels import class_weights
from daframe.task import Prepared, Task


@dataclass(frozen=True)
class LabelledPart:
    """Rows with their class indices and weights."""

    rows: Prepared
    y: Array
    weights: Array

    def totals(self, n_classes: int) -> Array:
        """The weight of each class's readable rows."""
        return np.bincount(self.y, self.weights * self.rows.readable, n_classes)

    def usable(self, kept_classes: Array) -> Array:
        """A mask of the rows that can be learnt from."""
        return self.rows.readable & (self.weights > 0) & kept_classes[self.y]


def build_task(
    source: LabelledPart,
    target: Prepared | None,
    labelled: LabelledPart | None,
    classes: Array,
    sources: Any,
    class_weight: Any,
) -> tuple[Task, Array | None]:
    """The task without the rows and classes that are unreadable or have no weight, and the weights of its classes."""
    totals = source.totals(len(classes))
    if labelled is not None:
        totals += labelled.totals(len(classes))
    factors = np.ones(len(classes)) if class_weight is None else class_weights(class_weight, classes, totals)
    kept = totals * factors > 0
    usable = source.usable(kept)
    if not usable.any():
        raise DaframeError("No source row can be learnt from: all are unreadable or have no weight.")
    if kept.sum() < 2:
        raise DaframeError(f"The source has only one class, {classes[kept].tolist()[0]!r}; a classifier needs two.")
    new_index = np.cumsum(kept) - 1

    rows, source_rows = _select(source.rows, usable)
    if sources is not None:
        sources = np.unique(np.asarray(sources)[usable], return_inverse=True)[1]
    y, weights = new_index[source.y[usable]], source.weights[usable]
    shared: dict[str, Any] = {"y": y, "weights": weights, "classes": classes[kept], "sources": sources}
    shared["source_rows"] = source_rows
    parts = {"X": rows}
    if target is not None:
        if not target.shape[0]:
            raise DaframeError("X_target has no rows. Leave it out to fit without a target.")
        if not target.readable.any():
            raise DaframeError("No target row can be encoded.")
        parts["X_target"], shared["target_rows"] = _select(target, target.readable)
    if labelled is not None and (usable := labelled.usable(kept)).any():
        parts["X_labelled"], shared["y_labelled"] = labelled.rows[usable], new_index[labelled.y[usable]]

    native = Task(**shared, **{name: part.native for name, part in parts.items()})
    task = Task(**shared, **{name: part.numbers for name, part in parts.items()}, native=native)
    return task, None if class_weight is None else factors[kept]


def with_layouts(task: Task, preprocessor: Any, seed: int) -> Task:
    """The task with its seed, and with a native form only if the preprocessor describes one."""
    native_layout, native = getattr(preprocessor, "native_layout_", None), None
    if native_layout is not None and task.native is not None:
        native = replace(task.native, layout=native_layout, seed=seed)
    return replace(task, layout=getattr(preprocessor, "layout_", None), native=native, seed=seed)


def with_rows(task: Task, rows: Array, target_rows: Array | None = None) -> Task:
    """The task with only these source rows and, if they are given, these target rows."""
    return replace(
        task,
        X=task.X[rows],
        y=task.y[rows],
        weights=task.weights[rows],
        sources=None if task.sources is None else np.unique(task.sources[rows], return_inverse=True)[1],
        X_target=task.X_target if target_rows is None or task.X_target is None else task.X_target[target_rows],
        native=task.native and with_rows(task.native, rows, target_rows),
    )


def _select(rows: Prepared, mask: Array) -> tuple[Prepared, Array | None]:
    """The marked rows and their positions; if that is all of them, no copy and None."""
    return (rows, None) if mask.all() else (rows[mask], np.flatnonzero(mask))
