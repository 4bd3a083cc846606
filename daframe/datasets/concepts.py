"""The image annotation task of Morvant et al. (Section 6.2): does an image show a concept?"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from daframe.arrays import Array
from daframe.datasets import classes
from daframe.datasets.assembly import join, prepare_matrices, prepare_tables
from daframe.datasets.base import Dataset, Domains
from daframe.datasets.images.corpora import ABSENT, PRESENT, UNKNOWN, read_corpus
from daframe.datasets.images.tables import FILE, IMAGE, table_of
from daframe.datasets.layout import Part, Roles
from daframe.datasets.public import OfficeCaltech
from daframe.datasets.readers import Content, Options, local_path, read
from daframe.errors import DaframeError, unknown
from daframe.preparation import cells
from daframe.registry import register

SURF = "surf:"


@dataclass(frozen=True)
class _Collection:
    """Each item's marks by concept, and a way to get some items' rows with their labels."""

    marks: pd.DataFrame
    features: Callable[[Array, Array], Content]


@register("dataset", "concepts")
class Concepts(Dataset):
    """One concept that two image corpora share: in each, all positives (class 1) and a draw of negatives.

    Parameters
    ----------
    source, target
        A Pascal VOC folder, a folder with a subfolder a class, a CSV of annotations or a folder that has one, a .mat,
        .npz or svmlight file of features and labels, or `surf:` and a domain of `office_caltech`.
    concept
        By default the first that both have. `pairs=all` sweeps them.
    negatives
        How many negatives to draw for each positive.
    source_split, target_split
        The lists of a VOC folder to use; by default `train`.
    rename
        Other names for concepts, where the corpora differ: {aeroplane: plane, airplane: plane}.
    scaling
        auto, standard, minmax, unit_rows, histograms, tfidf or none.
    """

    def __init__(
        self,
        source: str = "surf:amazon",
        target: str = "surf:webcam",
        concept: str | int | None = None,
        negatives: float = 2.0,
        source_split: str | None = None,
        target_split: str | None = None,
        rename: Mapping[Any, Any] | None = None,
        scaling: str = "auto",
    ) -> None:
        self.source = source
        self.target = target
        self.concept = concept
        self.negatives = negatives
        self.source_split = source_split
        self.target_split = target_split
        self.rename = rename
        self.scaling = scaling

    def tasks(self) -> list[dict[str, Any]]:
        """The setting of each shared concept, or of the chosen one, for `pairs=all`."""
        shared = self._shared(self._collections(_concepts_only))
        return [{"concept": concept} for concept in (shared if self.concept is None else [self.concept])]

    def load(self, seed: int) -> Domains:
        if self.negatives <= 0:
            raise DaframeError("dataset.negatives must be positive.")
        collections = self._collections(_open)
        shared = self._shared(collections)
        concept = shared[0] if self.concept is None else cells.fold(self.concept)
        if concept not in shared:
            raise unknown("shared concept", self.concept, shared)
        parts, streams = [], np.random.default_rng(seed).spawn(2)
        for role, collection, rng in zip(("source", "target"), collections, streams, strict=True):
            marks = collection.marks[concept].to_numpy()
            positives, pool = np.flatnonzero(marks == PRESENT), np.flatnonzero(marks == ABSENT)
            wanted = max(1, round(self.negatives * len(positives)))
            rows = np.sort(np.concatenate([positives, rng.permutation(pool)[:wanted]]))
            content = collection.features(rows, (marks[rows] == PRESENT).astype(int))
            if len(pool) < wanted:
                content.notes.append(f"The {role} has only {len(pool)} negatives for its {len(positives)} positives.")
            parts.append(Part(role, content))
        rows, id_column = parts[0].content.rows, None
        if isinstance(rows, pd.DataFrame) and isinstance(parts[1].content.rows, pd.DataFrame):
            roles = Roles(None, None, FILE, {IMAGE: "image"}, list(rows.columns))
            preparation, id_column = prepare_tables(parts, roles, self.scaling, {})
        else:
            preparation = prepare_matrices(parts, self.scaling, {})
        # Every seed has all the positives.
        return replace(join(parts), preprocessor=preparation, id_column=id_column, overlap=1.0)

    def _collections(self, opener: Callable[[str, str | None], _Collection]) -> list[_Collection]:
        renamed = {cells.fold(old): cells.fold(new) for old, new in (self.rename or {}).items()}
        opened = [opener(str(self.source), self.source_split), opener(str(self.target), self.target_split)]
        names = [[renamed.get(name, name) for name in map(cells.fold, each.marks.columns)] for each in opened]
        return [
            replace(each, marks=each.marks.T.groupby(np.array(own)).max().T)
            for each, own in zip(opened, names, strict=True)
        ]

    def _shared(self, collections: list[_Collection]) -> list[str]:
        source, target = (
            [name for name, marks in each.marks.items() if {PRESENT, ABSENT} <= set(marks)] for each in collections
        )
        if shared := [name for name in source if name in target]:
            return shared
        raise DaframeError(
            f"The corpora share no concept with positives and negatives: the source has {', '.join(source) or 'none'}"
            f", and the target {', '.join(target) or 'none'}. Match their names with dataset.rename."
        )


def _open(spec: str, split: str | None) -> _Collection:
    path = local_path(spec)
    if spec.startswith(SURF):
        benchmark = OfficeCaltech("", "")
        return _of_matrix(Content(spec, *benchmark.read(benchmark.domain(spec.removeprefix(SURF)))))
    if path.is_dir() or path.suffix.lower() in (".csv", ".tsv"):
        corpus = read_corpus(path, split)

        def images(rows: Array, labels: Array) -> Content:
            return Content(path.name, table_of(corpus.root, list(corpus.marks.index[rows])), labels)

        return _Collection(corpus.marks, images)
    return _of_matrix(read(path, Options(needs_labels=True)))


def _concepts_only(spec: str, split: str | None) -> _Collection:
    """A collection of which only the concepts are needed. A benchmark's are known without downloading it."""
    if not spec.startswith(SURF):
        return _open(spec, split)
    benchmark = OfficeCaltech("", "")
    benchmark.domain(spec.removeprefix(SURF))
    return _of_matrix(Content(spec, np.empty((len(benchmark.names), 0)), benchmark.names))


def _of_matrix(content: Content) -> _Collection:
    if content.labels is None:
        raise DaframeError(f"{content.name} is neither an image corpus nor a matrix with labels.")
    names = pd.Series(classes.to_classes([content.labels], None, None, ())[0])
    marks = pd.get_dummies(names, dtype=int).replace(0, ABSENT)
    marks[names.isna()] = UNKNOWN
    return _Collection(marks, lambda rows, labels: replace(content, rows=content.rows[rows], labels=labels, notes=[]))
