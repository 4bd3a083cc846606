"""The contents of several files → two domains with the same columns, and their preparation."""

from contextlib import suppress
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
from daframe.datasets.readers import Content
from daframe.errors import DaframeError
from daframe.preparation import Columns, Encoder, Preparation, Scaler, Width
from daframe.preparation.columns import FEATURE_KINDS, decimal_mark, read_dates
from daframe.preparation.kinds import SAMPLE_ROWS, choose_id, guess_kind, lost, unusable


def prepare_tables(
    parts: list[Part], roles: Roles, scaling: str, reading: dict[str, Any]
) -> tuple[Preparation, str | None]:
    """Give the parts' columns their types. Returns the preparation, and the id column if there is one."""
    sources = [part.content for part in parts if part.role == "source"]
    # Held-out rows have no say in the preparation.
    others = [part.content for part in parts if part.role in ("target", "labelled")]
    given = roles.kinds | ({} if roles.id is None else {roles.id: "id"})

    def column(contents: list[Content], name: str) -> list[pd.Series]:
        return [content.rows[name] for content in contents if name in content.rows]

    kinds = {}
    for name in roles.columns:
        if name not in (roles.label, roles.domain):
            kinds[name] = given.get(name) or guess_kind(name, column(sources + others, name), roles.missing)
    columns = Columns(kinds, roles.layouts, roles.missing, roles.decimal, {}, reading)
    _learn_spellings(columns, others + sources, roles.date_format)
    for part in parts:
        part.content.rows = columns.transform(part.content.rows, part.content.name)
    for name, kind in kinds.items():
        if kind in FEATURE_KINDS:
            own = column(sources, name)
            kinds[name] = unusable(pd.concat(own) if len(own) > 1 else own[0], column(others, name)) or kind
    features = {name: kind for name, kind in kinds.items() if kind in FEATURE_KINDS}
    if not features:
        left = ", ".join(f"{name} ({kind})" for name, kind in list(kinds.items())[:20]) or "only the label"
        raise DaframeError(f"{sources[0].name} has no column to learn from: it has {left}. See dataset.numeric.")
    for part in parts:
        rows = part.content.rows
        part.content.rows = rows[[name for name in rows.columns if name in features or kinds[name] == "id"]]
    # Lost columns stay in the rows, where the report finds them.
    kept = {name: kind for name, kind in features.items() if not lost(column(sources, name), others[0].rows[name])}
    features = kept or features
    n_measured = sum(kind in ("number", "date") for kind in features.values())
    steps = [("columns", columns), ("encode", Encoder(features)), ("scale", Scaler(scaling, n_measured))]
    return Preparation(steps), roles.id or choose_id(kinds, others[0].rows.columns)


def _learn_spellings(columns: Columns, contents: list[Content], date_format: str | None) -> None:
    """Keep the decimal mark and the date formats of the first file that leaves no doubt, for those that do."""
    columns.date_formats = {name: date_format for name, kind in columns.kinds.items() if kind == "date" and date_format}
    for content in contents:
        present = {name: kind for name, kind in columns.kinds.items() if name in content.rows}
        with suppress(DaframeError):
            head = content.rows.iloc[:SAMPLE_ROWS]
            numeric = [head[name] for name, kind in present.items() if kind == "number"]
            columns.decimal = columns.decimal or decimal_mark(numeric, None, content.name)
        for name, kind in present.items():
            if kind == "date" and columns.date_formats.get(name, "ISO8601") == "ISO8601":
                with suppress(DaframeError):
                    columns.date_formats[name] = read_dates(content.rows[name], None, columns.missing, content.name)[0]


def prepare_matrices(parts: list[Part], scaling: str, reading: dict[str, Any]) -> Preparation:
    """Give the parts one width, one index base and one form, dense or sparse."""
    contents = [part.content for part in parts]
    first = contents[0]
    if tables := [content.name for content in contents if isinstance(content.rows, pd.DataFrame)]:
        raise DaframeError(f"{first.name} is a matrix and {tables[0]} a table. Give both in the same form.")
    indexed = [content.rows for content in contents if content.indexed]
    first_index = int(bool(indexed) and not any(rows[:, :1].nnz for rows in indexed))
    fixed = [content.rows.shape[1] for content in contents if not content.indexed]
    seen = [part.content.rows.shape[1] for part in parts if part.role != "test"]
    width = fixed[0] if fixed else max(seen) - first_index
    if width < 1:
        raise DaframeError(f"{first.name} has no features.")
    intake = Width(width, any(sparse.issparse(c.rows) for c in contents), first_index, reading | {"width": width})
    for content in contents:
        rows = intake.from_indexed(content.rows, content.name) if content.indexed else content.rows
        content.rows = intake.transform(rows, content.name)
    return Preparation([("width", intake), ("scale", Scaler(scaling))])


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
