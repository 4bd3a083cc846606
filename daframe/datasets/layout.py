"""Which rows of the files are the source, the target and the rest, and where their labels are."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from daframe.arrays import Array
from daframe.datasets import classes
from daframe.datasets.readers import Content
from daframe.errors import DaframeError
from daframe.preparation import cells
from daframe.preparation.frames import by_position, renamed
from daframe.preparation.kinds import guess_kind
from daframe.preparation.spellings import told_apart
from daframe.wording import listed


@dataclass
class Roles:
    """The source table's columns, and what the user said about them."""

    label: str | None
    domain: str | None
    id: str | None
    kinds: dict[str, str]
    columns: list[str]
    positional: bool = False
    missing: list[Any] = field(default_factory=list)
    decimal: str | None = None
    date_format: str | None = None

    @property
    def layouts(self) -> list[list[str]]:
        """The columns that a file without a header may have: all, or all but the label, or but the domain too."""
        absent = ([], [self.label], [self.label, self.domain]) if self.positional else ()
        return [[column for column in self.columns if column not in gone] for gone in absent]

    def add_ids_of(self, target: Content, label: str | int | None) -> None:
        """Take in the id columns that only the target has, so that one can be copied to the predictions."""
        if self.positional or target.positional or not isinstance(target.rows, pd.DataFrame):
            return
        names = list(target.rows.columns)
        known = {
            *cells.match_all(self.columns, names).values(),
            label if label is None else cells.locate(label, names, f"label column of {target.name}:"),
        }
        for name in names:
            if name not in known and (name == self.id or guess_kind(name, [target.rows[name]], self.missing) == "id"):
                self.columns.append(name)
                self.kinds[name] = "id"


@dataclass(eq=False)
class Part:
    """Rows with one role: source, target, test or labelled. `origin` tells one source from another."""

    role: str
    content: Content
    origin: str = ""

    def take(self, keep: Array, origin: str | None = None) -> "Part":
        content = self.content
        rows, labels = content.rows[keep], None if content.labels is None else content.labels[keep]
        return Part(
            self.role, replace(content, rows=rows, labels=labels, notes=list(content.notes)), origin or self.origin
        )

    def align(self, first: Content, roles: Roles, target_label: str | int | None) -> None:
        """Give the table the source's column names, and set its labels apart."""
        content, rows = self.content, self.content.rows
        if not isinstance(rows, pd.DataFrame):
            raise DaframeError(f"{first.name} is a table and {content.name} a matrix. Give both in the same form.")
        if content.positional and not roles.positional:
            raise DaframeError(
                f"{content.name} has no header with the columns of {first.name} ({listed(roles.columns)}). Add one."
            )
        rows = by_position(rows, roles.layouts)
        if roles.positional and roles.label is not None and roles.label not in rows.columns:
            content.notes.append(
                f"{content.name} has no header and fewer columns than {first.name}, so it is read as lacking the label "
                f"(column {roles.label}). If it lacks another column instead, its features are misplaced."
            )
        label = roles.label
        if target_label is not None and self.role == "target":
            label = cells.locate(target_label, list(rows.columns), f"label column of {content.name}:")
        elif target_label is not None and self.role != "source":
            label = cells.match(target_label, rows.columns) or label
        if label is not None and (own := cells.match(label, rows.columns)) is not None:
            content.labels, rows = rows[own].to_numpy(object), rows.drop(columns=own)
        found = cells.match_all([column for column in roles.columns if column != roles.label], rows.columns)
        if extra := rows.columns.difference(list(found.values())).tolist():
            content.notes.append(
                f"The source lacks these columns of {content.name}, which are ignored: {listed(extra)}."
            )
        content.rows = renamed(rows, found, content.name)


def assign_classes(
    parts: list[Part], threshold: float | None, mapping: Mapping[Any, Any] | None, missing: list[Any]
) -> None:
    """Turn the labels into classes, and leave out the rows that need one and have none."""
    needed = [part for part in parts if part.role in ("source", "labelled")]
    for part in needed:
        if part.content.labels is None:
            raise DaframeError(f"{part.content.name} has no labels. Its label must be where the source's is.")
    sizes = [part.content.rows.shape[0] for part in needed]
    others = [part for part in parts if part not in needed]
    raw = [
        pd.concat([pd.Series(p.content.labels, dtype=object) for p in needed]),
        *(p.content.labels for p in others),
    ]
    fitted, *scored = classes.to_classes(raw, threshold, mapping, missing)
    for part, labels in zip(needed + others, np.split(np.asarray(fitted), np.cumsum(sizes)[:-1]) + scored, strict=True):
        part.content.labels = labels
    names = [label for label in pd.unique(np.asarray(fitted)) if isinstance(label, str)]
    if apart := told_apart(np.array(sorted(names), dtype=str)):
        parts[0].content.notes.append(f"These classes differ only by case, and were kept apart: {listed(apart)}.")
    unlabelled: Counter[tuple[str, str]] = Counter()
    for part in needed:
        gaps = pd.isna(np.asarray(part.content.labels))
        if gaps.all():
            raise DaframeError(f"No {part.role} row of {part.origin or part.content.name} has a label.")
        if gaps.any():
            part.content = part.take(~gaps).content
            unlabelled[part.role, part.content.name] += gaps.sum()
    for (role, name), count in unlabelled.items():
        parts[0].content.notes.append(f"{count:,} {role} rows of {name} have no label and were left out.")
