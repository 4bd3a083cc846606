"""What each column of the training tables is: a number, a date, a category, text, an id, or of no use."""

import re
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import pandas as pd

from daframe.preparation import cells
from daframe.preparation.encoder import MAX_CATEGORIES

SAMPLE_ROWS = 500
#: A column with this share of numbers or dates is one of those, and its other cells are mistakes.
MOSTLY = 0.9
#: Whole numbers that take this few values, beside other words, are categories such as 1, 2, 3+.
FEW = 10
#: The share of target rows without a value above which a column is given up.
LOST = 0.8
_ID_NAME = re.compile(
    r"(.*[\W_])?(?i:id|uuid|guid)|.*[a-z](Id|ID)|(?i:id[\W_].*|(sample|row|record|case).?(number|no))"
)
_ROW_NAME = re.compile(r"(?i)unnamed: 0|index|key|row|rowid|row ?names?|no\.?|#")


def guess_kind(name: str, parts: Sequence[pd.Series], missing: Sequence[Any]) -> str:
    """The kind of a column, from its cells in each file that has it, the source's first."""
    named_id = _ID_NAME.fullmatch(name)
    if named_id or _ROW_NAME.fullmatch(name):
        share = parts[0].nunique() / len(parts[0])
        measured = (found := cells.plain_numbers(parts[0], ".")) is not None and np.any(found % 1 > 0)
        if share > 0.5 if named_id else share == 1 and not measured:
            return "id"
        if named_id:
            return "category"
    if isinstance(parts[0].dtype, pd.CategoricalDtype) or parts[0].dtype.kind == "b":
        return "category"
    if parts[0].dtype.kind == "M":
        return "date"
    # Rows from all over each file, as they are often sorted.
    samples = [part.iloc[:: 1 + len(part) // SAMPLE_ROWS] for part in parts]
    if all(_is_plain(sample) for sample in samples):
        return "id" if _counts_rows(parts[0]) else "number"
    values = _present(samples, missing)
    values = values if len(values) > 2 * FEW else _present(parts, missing)
    counts = values.value_counts()
    numeric = counts[[bool(cells.readings(value)) for value in counts.index]]
    coded = len(numeric) <= FEW and all(cells.position(value) is not None for value in numeric.index)
    if len(numeric) == len(counts) or (numeric.sum() >= MOSTLY * len(values) and not coded):
        return "number"
    if np.mean([cells.looks_like_date(value) for value in values[:: 1 + len(values) // 30]]) >= MOSTLY:
        return "date"
    for part in parts if len(parts) > 1 else ():
        # Where one file plainly has numbers or dates, another's cells are mistakes too, which must not pass in silence.
        if part.nunique() > FEW and (kind := guess_kind(name, [part], missing)) in ("number", "date"):
            return kind
    words = np.mean([len(re.findall(r"[\u3040-\u9fff]|\S*\w\S*", value)) for value in counts.index])
    if words >= 3 and len(counts) > min(MAX_CATEGORIES, max(FEW, len(values) / 2)):
        return "text"
    source = _present(parts[:1], missing)
    if len(source) > FEW and source.nunique() > MOSTLY * len(source):
        return "text" if words >= 2 else "id"
    return "category"


def unusable(source: pd.Series, others: Sequence[pd.Series]) -> str | None:
    """Why a typed column can tell nothing about the label, if so."""
    if source.iloc[:50].nunique() > 1:
        return None
    if source.isna().all():
        return "empty"
    is_category = source.dtype == object
    if source.nunique(dropna=not is_category) > 1:
        return None
    rest = pd.concat(others)
    if pd.concat([source[:1] if is_category else source, rest]).nunique(dropna=not is_category) == 1:
        return "constant"
    return "marker" if rest.nunique(dropna=False) == 1 else None


def lost(source: Sequence[pd.Series], target: pd.Series) -> bool:
    """A model would lean on this column, and then find it empty in the target."""
    return target.isna().mean() > LOST and pd.concat(source).isna().mean() < 0.5


def choose_id(kinds: dict[str, str], target: Collection[str]) -> str | None:
    """The id column to copy to the predictions: one that is called so, or else the first."""
    ids = [name for name, kind in kinds.items() if kind == "id" and name in target]
    return min(ids, key=lambda name: (cells.fold(name) != "id", not cells.fold(name).endswith("id")), default=None)


def _present(parts: Sequence[pd.Series], missing: Sequence[Any]) -> pd.Series:
    return pd.Series(np.concatenate([cells.keys(part, missing) for part in parts]), dtype=object).dropna()


def _is_plain(sample: pd.Series) -> bool:
    """Every cell is a number, and some are there."""
    values = cells.plain_numbers(sample, ".")
    return values is not None and not np.isnan(values).all()


def _counts_rows(column: pd.Series) -> bool:
    """The column goes up by one from row to row."""
    parts = (cells.plain_numbers(part, ".") for part in (column.iloc[:FEW], column))
    return len(column) >= 2 * FEW and all(part is not None and (np.diff(part) == 1).all() for part in parts)
