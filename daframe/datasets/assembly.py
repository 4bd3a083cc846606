"""The contents of several files → two domains with the same columns, and their preparation."""

from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pandas as pd
from scipy import sparse

from daframe.arrays import stack
from daframe.datasets import classes
from daframe.datasets.base import Domains
from daframe.datasets.layout import Part, Roles
from daframe.errors import DaframeError
from daframe.preparation import Columns, Preparation, Width
from daframe.preparation.intake import Table, learn_columns
from daframe.preparation.kinds import choose_id


def prepare_tables(
    parts: list[Part], roles: Roles, scaling: str, reading: dict[str, Any]
) -> tuple[Preparation, str | None]:
    """Give the parts' columns their types. Returns the preparation, and the id column if there is one.

    Each file may write its numbers and dates in its own way, so they are typed before they are joined.
    """
    sources = [part.content for part in parts if part.role == "source"]
    # Held-out rows have no say in the preparation.
    others = [part.content for part in parts if part.role in ("target", "labelled")]
    kinds = {name: roles.kinds.get(name, "") for name in roles.columns if name not in (roles.label, roles.domain)}
    if roles.id is not None:
        kinds[roles.id] = "id"
    columns, typed = learn_columns(
        Columns(kinds, roles.layouts, roles.missing, roles.decimal, reading=reading),
        [Table(content.name, content.rows) for content in sources],
        [Table(content.name, content.rows) for content in others],
        np.concatenate([np.asarray(content.labels) for content in sources]),
        roles.date_format,
    )
    for content, rows in zip(sources + others, typed, strict=True):
        content.rows = rows
    for content in (part.content for part in parts if part.role == "test"):
        content.rows = columns.transform(content.rows, content.name)
    given = {name: kind for name, kind in roles.kinds.items() if name in kinds}
    preparation = Preparation(kinds=given, scaling=scaling, intake=columns)
    return preparation, roles.id or choose_id(columns.kinds, others[0].rows.columns)


def prepare_matrices(parts: list[Part], scaling: str, reading: dict[str, Any]) -> Preparation:
    """Give the parts one width, one index base and one form, dense or sparse."""
    contents = [part.content for part in parts]
    first = contents[0]
    if tables := [content.name for content in contents if isinstance(content.rows, pd.DataFrame)]:
        raise DaframeError(f"{first.name} is a matrix and {tables[0]} a table. Give both in the same form.")
    indexed = [content.rows for content in contents if content.indexed]
    first_index = 1 if indexed and not any(rows[:, :1].nnz for rows in indexed) else 0
    fixed = [content.rows.shape[1] for content in contents if not content.indexed]
    seen = [part.content.rows.shape[1] for part in parts if part.role != "test"]
    width = fixed[0] if fixed else max(seen) - first_index
    if width < 1:
        raise DaframeError(f"{first.name} has no features.")
    intake = Width(width, any(sparse.issparse(c.rows) for c in contents), first_index, reading | {"width": width})
    for content in contents:
        rows = intake.from_indexed(content.rows, content.name) if content.indexed else content.rows
        content.rows = intake.transform(rows, content.name)
    return Preparation(scaling=scaling, intake=intake)


def join(parts: list[Part]) -> Domains:
    """The domains, without their preparation."""
    sources = [part for part in parts if part.role == "source"]
    rows = [part.content.rows for part in sources]
    X = pd.concat(rows, ignore_index=True) if isinstance(rows[0], pd.DataFrame) else stack(rows)
    y = classes.compact(np.concatenate([np.asarray(part.content.labels) for part in sources]))
    notes = list(dict.fromkeys(note for part in parts for note in part.content.notes))
    others: dict[str, Any] = {}
    for part in parts:
        labels = part.content.labels
        if part.role == "labelled":
            others |= {"X_labelled": part.content.rows, "y_labelled": classes.compact(np.asarray(labels))}
        elif part.role != "source":
            scored = classes.compare(y, labels, "test file" if part.role == "test" else "target", notes)
            others |= {f"X_{part.role}": part.content.rows, f"y_{part.role}": scored}
    # The first row nearly always settles it, which spares hashing two large files.
    if all(joblib.hash(X[:stop]) == joblib.hash(others["X_target"][:stop]) for stop in (1, None)):
        notes.append("The target has exactly the source's rows, so every score on it is a score on the training rows.")
    origins = [part.origin for part in sources]
    names = [Path(origin).name for origin in origins]
    names = names if len(set(names)) == len(set(origins)) else origins
    several = np.repeat(names, [each.shape[0] for each in rows]) if len(set(names)) > 1 else None
    return Domains(X, y, sources=several, notes=notes, **others)
