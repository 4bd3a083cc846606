"""A task as the recipe's parts see it: in canonical order, without copies, and embedded."""

from dataclasses import dataclass, replace

import numpy as np

from daframe.arrays import Array, Matrix, sample_indices, stack
from daframe.methods.adaptive import canonical
from daframe.methods.adaptive.embedding import Embedding
from daframe.methods.adaptive.repeats import without_copies, without_near_copies
from daframe.methods.adaptive.vote import Views
from daframe.samples import LabelledRows
from daframe.task import Prepared, Task

MAX_LABELLED_ROWS = 2000
ROWS_FOR_EMBEDDING = 10_000


@dataclass(frozen=True)
class EmbeddedTask:
    """Class indices here count `classes`, whose order is not the task's.

    Attributes
    ----------
    source
        The rows to learn from. Its `X` holds indices into `rows`, `embedded` and `origins`.
    rows, embedded, origins
        All labelled rows as they came, their embedding, and the source that each is from.
    target, target_rows, y_labelled
        A sample of the unlabelled target rows followed by the labelled ones; the indices of the former in the task; and
        the classes of the latter.
    classes, class_order
        The user's labels, and the index of each among the task's classes.
    native, categorical
        Whether there are native rows, and their columns that hold codes.
    shares
        The target's class shares, if they are known.
    """

    source: LabelledRows
    rows: Prepared
    embedded: Array
    origins: Array
    target: Views
    target_rows: Array
    y_labelled: Array
    classes: Array
    class_order: Array
    native: bool
    categorical: tuple[int, ...]
    shares: Array | None
    seed: int

    @classmethod
    def of(cls, task: Task, shares: Array | None, max_target_rows: int) -> "EmbeddedTask":
        """Time and memory are linear in the source's rows, and constant in the target's."""
        target, target_rows, y_labelled = _target_sample(task, max_target_rows)
        # A class that only the labelled target rows have must be learnt from those.
        own_classes = np.unique(task.y)
        pooled = task if len(own_classes) == len(task.classes) else task.pooled()
        training_rows = np.flatnonzero((np.arange(len(pooled.y)) < len(task.y)) | ~np.isin(pooled.y, own_classes))

        columns = canonical.column_order(pooled.X, pooled.weights)
        whole, compared = pooled.X, columns
        if pooled.native is not None:
            whole, compared = canonical.without_gaps(pooled.native.X), np.arange(pooled.native.X.shape[1])
        keys = canonical.row_keys(whole, compared)
        class_order = canonical.class_order(keys, pooled.y, pooled.weights)
        renumbered = np.argsort(class_order)
        source = LabelledRows(training_rows, renumbered[pooled.y[training_rows]], pooled.weights[training_rows])
        source = without_copies(source, whole, compared, keys)

        sample = source.at_most(ROWS_FOR_EMBEDDING, task.seed)
        sample = replace(sample, X=pooled.X[sample.X])
        embedding = Embedding.fit(sample, target.numbers, columns, task.layout is not None, task.seed)
        embedded = embedding(pooled.X)
        views = Views(target, embedding)
        distinct = without_near_copies(source, embedded[source.X], views.embedded, task.seed)
        layout = pooled.native and pooled.native.layout
        return cls(
            replace(distinct, X=source.X[distinct.X]),
            pooled.source,
            embedded,
            np.zeros(len(pooled.y), np.intp) if task.sources is None else np.asarray(pooled.sources),
            views,
            target_rows,
            renumbered[y_labelled],
            task.classes[class_order],
            class_order,
            pooled.native is not None,
            tuple(np.flatnonzero(layout.of_kind("category")).tolist()) if layout else (),
            None if shares is None else shares[class_order],
            task.seed,
        )

    @property
    def embedding(self) -> Embedding:
        return self.target.embedding

    def form_for(self, preferred: str) -> str:
        """The form of the rows that a learner gets. Forms that are the same go by the name of the simplest."""
        if preferred == "native" and self.native:
            return "native"
        return "columns" if preferred != "embedded" and self.embedding.projects else "embedded"

    def labelled_rows(self, indices: Array, form: str) -> Matrix:
        if form == "columns":
            return self.embedding.columns(self.rows.numbers[indices])
        return (self.rows.native if form == "native" else self.embedded)[indices]


def _target_sample(task: Task, limit: int) -> tuple[Prepared, Array, Array]:
    rows = sample_indices(0 if task.X_target is None else task.X_target.shape[0], limit, task.seed)
    y_labelled = np.zeros(0, np.intp) if task.y_labelled is None else task.y_labelled
    labelled = sample_indices(len(y_labelled), MAX_LABELLED_ROWS, task.seed)

    def drawn(form: Task) -> Matrix:
        parts = [X[chosen] for X, chosen in ((form.X_target, rows), (form.X_labelled, labelled)) if X is not None]
        return stack([form.X[:0], *parts])

    numbers = drawn(task)
    return Prepared(numbers, numbers if task.native is None else drawn(task.native)), rows, y_labelled[labelled]
