"""What a method, a matcher or a validator may know. There is no field for the target's labels."""

from dataclasses import dataclass

import numpy as np

from daframe.arrays import Array, Matrix
from daframe.stored import stored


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
    """

    numbers: Matrix
    native: Matrix

    def __getitem__(self, rows: slice | Array) -> "Prepared":
        numbers = self.numbers[rows]
        return Prepared(numbers, numbers if self.native is self.numbers else self.native[rows])


@dataclass(frozen=True)
class Task:
    """Checked, numeric rows of both domains.

    Attributes
    ----------
    X, y, weights
        Labelled rows, their classes as indices into `classes`, and their weights, all positive.
    classes
        The user's own labels, sorted.
    X_target
        Unlabelled target rows, if any were given.
    seed
        The source of all randomness in a fit.
    sources
        For each labelled row, the index of the source that it came from, or `LABELLED_TARGET` for a target row whose
        label the user supplied for fitting. None where there is one source and nothing else.
    X_labelled, y_labelled
        Target rows whose labels the user supplied for fitting, and their classes.
    layout
        What the columns stand for, if they were prepared from a table.
    native
        For a table, the same task with gaps left as NaN and one column of codes for each category.
    """

    LABELLED_TARGET = -1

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


def signs(y: Array, n_classes: int) -> Array:
    """One-vs-rest labels ±1, one row a binary problem. Two classes make one problem, whose +1 is the second class."""
    positives = np.arange(n_classes) if n_classes > 2 else np.array([1])
    return np.where(y == positives[:, None], 1.0, -1.0)


def decide(scores: Array) -> Array:
    """Class indices from decision values, which have one column a binary problem."""
    return (scores[:, 0] > 0).astype(np.intp) if scores.shape[1] == 1 else scores.argmax(axis=1)
