"""What a method, a matcher or a validator may know. There is no field for the target's labels."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from daframe.arrays import Array, Matrix, dense, sample_indices, stack
from daframe.stored import stored

NO_LABEL = -1


@stored("layout")
@dataclass(frozen=True)
class Layout:
    """What each column of a matrix of prepared rows stands for.

    Attributes
    ----------
    origins
        The name of the user's column that it was made from. A text or a category may give many columns.
    kinds
        `number`, `category` (a code from 0), `indicator` (0 or 1) or `encoded` (an encoder's output).
    """

    origins: list[str]
    kinds: list[str]

    def of_kind(self, kind: str) -> Array:
        """A mask of the columns."""
        return np.array(self.kinds) == kind


@dataclass(frozen=True)
class Prepared:
    """Rows that a method has already prepared, which it takes in place of raw ones.

    Attributes
    ----------
    numbers
        Finite numbers, as in `Task.X`.
    native
        The same rows as in `Task.native`. Where there is no such form, it is `numbers` itself.
    unreadable
        A mask of the rows that couldn't be encoded, such as damaged images, whose numbers mean nothing; or None.
    answers
        What fitted models have computed for these rows, so that asking again costs nothing.
    """

    numbers: Matrix
    native: Matrix
    unreadable: Array | None = None
    answers: dict[Any, Array] = field(default_factory=dict, init=False, repr=False, compare=False)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.numbers.shape

    @property
    def readable(self) -> Array:
        """A mask of the rows that could be encoded."""
        return np.ones(self.shape[0], dtype=bool) if self.unreadable is None else ~self.unreadable

    def __getitem__(self, rows: slice | Array) -> "Prepared":
        numbers = self.numbers[rows]
        native = numbers if self.native is self.numbers else self.native[rows]
        return Prepared(numbers, native, None if self.unreadable is None else self.unreadable[rows])

    def sample(self, limit: int, seed: int) -> "Prepared":
        """The rows at `sample_indices`. If those are all, they keep their `answers`."""
        return self if self.shape[0] <= limit else self[sample_indices(self.shape[0], limit, seed)]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        """The numbers, so that a plugin can hand these rows to any library."""
        return np.asarray(dense(self.numbers), dtype=dtype).copy()


@dataclass(frozen=True)
class Task:
    """Checked, numeric rows of both domains.

    Attributes
    ----------
    X, y, weights
        The source's rows, their classes as indices into `classes`, and their weights, all positive.
    classes
        The user's own labels, sorted.
    X_target
        Unlabelled target rows, if any were given.
    seed
        The source of all randomness in a fit.
    sources
        For each row of `X`, the index of the source that it came from. None where there is one source.
    X_labelled, y_labelled
        Target rows whose labels the user supplied for fitting, and their classes. A method that doesn't set
        `separates_labelled` finds them at the end of `X` instead: see `pooled`.
    layout
        What the columns stand for, if they were prepared from a table.
    native
        For a table, the same task with gaps left as NaN and one column of codes for each category.
    source_rows, target_rows
        If rows were left out, for having no weight or being unreadable: the positions of the others among those given.
    """

    X: Matrix
    y: Array
    weights: Array
    classes: Array
    X_target: Matrix | None = None
    seed: int = 0
    sources: Array | None = None
    X_labelled: Matrix | None = None
    y_labelled: Array | None = None
    layout: Layout | None = None
    native: "Task | None" = None
    source_rows: Array | None = None
    target_rows: Array | None = None

    @cached_property
    def source(self) -> Prepared:
        """`X`, as a method predicts it."""
        return Prepared(self.X, (self.native or self).X)

    @cached_property
    def target(self) -> Prepared:
        """`X_target`, as a method predicts it."""
        return Prepared(self.X_target, (self.native or self).X_target)

    def pooled(self) -> "Task":
        """The task with the labelled target rows appended to the source's, as one more source with weights of 1."""
        if self.X_labelled is None or self.y_labelled is None:
            return self
        count = len(self.y_labelled)
        sources = np.zeros_like(self.y) if self.sources is None else self.sources
        return replace(
            self,
            X=stack([self.X, self.X_labelled]),
            y=np.append(self.y, self.y_labelled),
            weights=np.append(self.weights, np.ones(count)),
            sources=np.append(sources, np.full(count, sources.max() + 1)),
            X_labelled=None,
            y_labelled=None,
            native=self.native and self.native.pooled(),
        )

    def weighted(self, class_weights: Array | None) -> "Task":
        """The task with each row's weight multiplied by its class's."""
        if class_weights is None:
            return self
        native = self.native and self.native.weighted(class_weights)
        return replace(self, weights=self.weights * class_weights[self.y], native=native)


def class_indices(labels: Any, classes: Array) -> Array:
    """Indices into `classes`: NO_LABEL for a missing label, and higher ones for classes that aren't among them."""
    labels = pd.Series(np.asarray(labels, dtype=object), dtype=object)
    known = pd.Index(classes, dtype=object)
    return known.append(pd.Index(labels.dropna().unique(), dtype=object)).unique().get_indexer(labels)


def oracle_indices(y_target: Any, task: Task) -> Array:
    """The class index of each target row that the task kept; NO_LABEL also for a class that the source lacks."""
    indices = class_indices(y_target, task.classes)
    indices[indices >= len(task.classes)] = NO_LABEL
    return indices if task.target_rows is None else indices[task.target_rows]


def signs(y: Array, n_classes: int) -> Array:
    """One-vs-rest labels ±1, one row a binary problem. Two classes make one problem, whose +1 is the second class."""
    positives = np.arange(n_classes) if n_classes > 2 else np.array([1])
    return np.where(y == positives[:, None], 1.0, -1.0)


def decide(scores: Array) -> Array:
    """Class indices from decision values, which have one column a binary problem."""
    return (scores[:, 0] > 0).astype(np.intp) if scores.shape[1] == 1 else scores.argmax(axis=1)
