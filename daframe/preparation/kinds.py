"""What each column of the training tables is: a number, a date, a category, text, an image, an id, or of no use."""

import re
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import pandas as pd

from daframe.arrays import evenly_spaced
from daframe.encoders.images import names_images
from daframe.preparation import cells, times

SAMPLE_ROWS = 500
#: Reading dates and durations is slow, so it is tried on only this many cells.
SAMPLE_TIMES = 30
#: A column with this share of numbers or dates is one of those, and its other cells are mistakes.
MOSTLY = 0.9
#: Whole numbers that take this few values, beside other words, are categories such as 1, 2, 3+.
FEW = 10
#: Phrases that take more values than this are free text.
MAX_PHRASES = 60
_ID_NAME = re.compile(
    r"(.*[\W_])?(?i:id|uuid|guid)|.*[a-z](Id|ID)|(?i:id[\W_].*|(sample|row|record|case).?(number|no))"
)
#: Japanese and Chinese put no spaces between words, so each of their letters counts as one.
_WORD = re.compile(r"[\u3040-\u9fff]|\S*\w\S*")
_LEADING_ZERO = re.compile(r"\s*0\d{2,}\s*")
_POSTCODE_NAME = re.compile(r"(?i)(.*[\W_])?(zip|zip.?code|post(al)?.?code)")
_ROW_NAME = re.compile(r"(?i)unnamed: 0|index|key|row|rowid|row ?names?|no\.?|#")


def guess_kind(name: str, parts: Sequence[pd.Series], missing: Sequence[Any]) -> str:
    """The kind of a column, from its cells in each file that has it, the source's first."""
    if parts[0].dtype.kind in "OU" and names_images(_sample(parts[0]).tolist()):
        return "image"
    if _POSTCODE_NAME.fullmatch(name):
        return "category"
    if _ID_NAME.fullmatch(name):
        # Ids that mostly recur name groups, such as shops.
        return "id" if parts[0].nunique() > len(parts[0]) / 2 else "category"
    if _ROW_NAME.fullmatch(name) and parts[0].nunique() == len(parts[0]) and not _has_fractions(parts[0]):
        return "id"
    if isinstance(parts[0].dtype, pd.CategoricalDtype) or parts[0].dtype.kind == "b":
        return "category"
    if parts[0].dtype.kind == "M":
        return "date"
    if parts[0].dtype.kind == "m":
        return "duration"
    samples = list(map(_sample, parts))
    if all(_is_plain(sample) for sample in samples):
        if _counts_rows(parts[0]):
            return "id"
        return "category" if _are_codes(parts) else "number"
    return _kind_of_written(name, parts, samples, missing)


def _kind_of_written(name: str, parts: Sequence[pd.Series], samples: list[pd.Series], missing: Sequence[Any]) -> str:
    """`guess_kind` where neither the name nor the type tells, and some cells are no plain numbers."""
    values = _present(samples, missing)
    values = values if len(values) > 2 * FEW else _present(parts, missing)
    counts = values.value_counts()
    numeric = counts[[bool(cells.readings(value)) for value in counts.index]]
    coded = len(numeric) <= FEW and all(cells.position(value) is not None for value in numeric.index)
    if len(numeric) == len(counts) or (numeric.sum() >= MOSTLY * len(values) and not coded):
        return "number"
    spread_out = evenly_spaced(values, SAMPLE_TIMES)
    if times.are_dates(spread_out).mean() >= MOSTLY:
        return "date"
    if np.mean([times.seconds(value) is not None for value in spread_out]) >= MOSTLY:
        return "duration"
    if len(parts) > 1:
        # Where one file plainly has numbers or dates, another's cells are mistakes too, which must not pass in silence.
        for part in parts:
            if part.nunique() > FEW and (kind := guess_kind(name, [part], missing)) in ("number", "date"):
                return kind
    words = np.mean([len(_WORD.findall(value)) for value in counts.index])
    if words >= 3 and _too_varied_for_categories(values):
        return "text"
    source = _present(parts[:1], missing)
    if len(source) > FEW and source.nunique() > MOSTLY * len(source):
        return "text" if words >= 2 else "id"
    return "category"


def is_lone_text(name: str, column: pd.Series) -> bool:
    """A table's only column to learn from is text however short, unless it is called an id or has a few values."""
    if column.dtype.kind not in "OU" or _ID_NAME.fullmatch(name) or _ROW_NAME.fullmatch(name):
        return False
    values = _present([_sample(column)], ())
    has_phrases = values.str.contains(r"\w\W+\w").any() or values.str.isalpha().all()
    return bool(_too_varied_for_categories(values) and has_phrases)


def unusable(source: pd.Series, others: Sequence[pd.Series]) -> str | None:
    """Why a typed column can tell nothing about the label, if so. `others` are its cells in the files that have it."""
    if len(set(source.iloc[:50].dropna().tolist())) > 1:
        return None
    if source.isna().all():
        return "empty"
    is_category = source.dtype == object
    if source.nunique(dropna=not is_category) > 1:
        return None
    if not others:
        return "constant"
    rest = pd.concat(others)
    if pd.concat([source[:1] if is_category else source, rest]).nunique(dropna=not is_category) == 1:
        return "constant"
    return "marker" if rest.nunique(dropna=False) == 1 else None


def choose_id(kinds: dict[str, str], target: Collection[str]) -> str | None:
    """The id column to copy to the predictions: one that is called so, or else the first."""
    ids = [name for name, kind in kinds.items() if kind == "id" and name in target]
    return min(ids, key=lambda name: (cells.fold(name) != "id", not cells.fold(name).endswith("id")), default=None)


def _present(parts: Sequence[pd.Series], missing: Sequence[Any]) -> pd.Series:
    return pd.Series(np.concatenate([cells.keys(part, missing) for part in parts]), dtype=object).dropna()


def _too_varied_for_categories(values: pd.Series) -> bool:
    return values.nunique() > min(MAX_PHRASES, max(FEW, len(values) / 2))


def _has_fractions(column: pd.Series) -> bool:
    values = cells.plain_numbers(column, ".")
    return values is not None and bool(np.any(values % 1 > 0))


def _is_plain(sample: pd.Series) -> bool:
    """Every cell is a number, and some are there."""
    values = cells.plain_numbers(sample, ".")
    return values is not None and not np.isnan(values).all()


def _are_codes(parts: Sequence[pd.Series]) -> bool:
    """Digits with leading zeros whose values recur, as postcodes do. Padded amounts rarely recur."""
    for part in parts:
        if part.dtype.kind in "OU" and any(map(_LEADING_ZERO.fullmatch, map(str, _sample(part).tolist()))):
            written = pd.Series(part.unique(), dtype=object).dropna().map(cells.text)
            written = written[~written.isin(cells.MISSING)]
            return bool(written.str.isdigit().all()) and len(written) <= len(part) / 2
    return False


def _sample(column: pd.Series) -> pd.Series:
    return evenly_spaced(column, SAMPLE_ROWS)


def _counts_rows(column: pd.Series) -> bool:
    """The column goes up by one from row to row."""
    parts = (cells.plain_numbers(part, ".") for part in (column.iloc[:FEW], column))
    return len(column) >= 2 * FEW and all(part is not None and (np.diff(part) == 1).all() for part in parts)
