"""A folder of images, as a table of their paths."""

from pathlib import Path

import numpy as np

from daframe.datasets.readers.base import Content, Options
from daframe.errors import DaframeError
from daframe.preparation import cells


def read_images(path: Path, options: Options) -> Content:
    """Each image's class is its one concept or, if `label` names a concept, 1 where it shows that and else 0."""
    from daframe.datasets.images.corpora import PRESENT, UNKNOWN, read_corpus
    from daframe.datasets.images.tables import FILE, table_of

    corpus = read_corpus(path)
    present, labels = corpus.marks.to_numpy() == PRESENT, None
    if options.label is not None and (concept := cells.match(options.label, corpus.marks.columns)) is not None:
        marks = corpus.marks[concept].to_numpy()
        labels = np.where(marks == UNKNOWN, np.nan, marks == PRESENT)
    elif present.any() and present.sum(axis=1).max() == 1:
        labels = np.where(present.any(axis=1), corpus.marks.columns.to_numpy(object)[present.argmax(axis=1)], "")
    elif options.needs_labels:
        raise DaframeError(
            f"Images of {path.name} show several concepts. Choose one with --label: {', '.join(corpus.marks.columns)}."
            if present.any()
            else f"The images of {path.name} have no classes. Give each class a subfolder, or add a CSV of annotations."
        )
    return Content(path.name, table_of(corpus.root, list(corpus.marks.index)), labels, id_column=FILE)
