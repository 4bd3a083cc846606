"""Label cells → classes, spelled as the user spells them."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from daframe.arrays import Array
from daframe.errors import DaframeError
from daframe.preparation import cells
from daframe.preparation.spellings import Speller, known_values
from daframe.wording import listed

#: Labels such as 01, 5% and 18- read as numbers, but would lose their spelling as such.
_NAME_LIKE_A_NUMBER = re.compile(r"0\d|.*[^-+.,\deE]|.+-$")


def to_classes(
    parts: Sequence[Any], threshold: float | None, mapping: Mapping[Any, Any] | None, missing: Sequence[Any]
) -> list[Array | None]:
    """Each part's labels as objects of one type, with None for a missing one. The first part sets the spelling."""
    if threshold is not None and mapping:
        raise DaframeError("Set dataset.threshold or dataset.classes, not both.")
    if threshold is not None and cells.number(threshold, ".") is None:
        raise DaframeError(f"dataset.threshold must be a number, not {threshold!r}.")
    # "None" is a common name for a class.
    markers = cells.MISSING - {"None"} | set(map(cells.key, missing))
    respell = str if threshold is not None else Speller(known_values(pd.Series(parts[0])))
    renamed = {cells.key(old): new for old, new in (mapping or {}).items()}
    renamed = {respell(old): new for old, new in renamed.items()} | renamed
    spellings: dict[str, Any] = {}

    def identify(cell: Any) -> str | None:
        if (key := cells.key(cell)) in markers:
            return None
        if key not in renamed and respell(key) not in (key, *markers):
            cell = key = respell(key)
        if threshold is not None:
            if not (values := cells.readings(key)):
                raise DaframeError(f"dataset.threshold needs a numeric label, but there is the label {key!r}.")
            value = values["."] if "." in values else values[","]
            cell = int(value > float(threshold))
        elif (cell := renamed.get(key, cell)) is None:
            return None
        spellings.setdefault(key := cells.key(cell), cell)
        return key

    keyed = [None if part is None else cells.map_distinct(pd.Series(part), identify) for part in parts]
    labels = _typed(spellings, [key for key in pd.unique(keyed[0]) if key is not None])
    return [None if part is None else cells.map_distinct(pd.Series(part), labels.get) for part in keyed]


def _typed(spellings: Mapping[str, Any], of_source: Sequence[str]) -> dict[str, Any]:
    """Each key's label: a truth value or a number if all of the source's are, and else its text."""
    if all(isinstance(spellings[key], bool) for key in of_source):
        return {key: {"true": True, "false": False}.get(key, key) for key in spellings}
    if all(cells.readings(key) and not _NAME_LIKE_A_NUMBER.match(str(spellings[key])) for key in of_source):
        return {key: _as_number(key) for key in spellings}
    return {key: cells.text(cell) for key, cell in spellings.items()}


def _as_number(key: str) -> Any:
    if (whole := cells.position(key)) is not None:
        return whole
    value = cells.number(key, "," if "," in key else ".")
    if value is None:
        return key
    return int(value) if value.is_integer() else value


def compact(labels: Array) -> Array:
    """Labels without gaps in NumPy's own type for them."""
    return labels if pd.isna(labels).any() or len(set(map(type, labels))) > 1 else np.array(labels.tolist())


def compare(source: Array, other: Array | None, role: str, notes: list[str]) -> Array | None:
    """Note the classes that only one side has, and return the labels that can be scored."""
    if other is None or pd.isna(other).all():
        return None
    known, found = set(source.tolist()), set(other[~pd.isna(other)].tolist())
    if not known & found:
        notes.append(f"The {role}'s labels ({_sorted(found)}) are none of the source's classes, so it is not scored.")
        return None
    if gaps := pd.isna(other).sum():
        notes.append(f"{gaps:,} {role} rows have no label: they are predicted, but not scored.")
    if found - known:
        notes.append(f"Only the {role} has the classes {_sorted(found - known)}: no model can predict them.")
    if known - found:
        notes.append(f"The {role} has no rows of the source's classes {_sorted(known - found)}.")
    return compact(other)


def _sorted(labels: set[Any]) -> str:
    return listed(sorted(labels, key=lambda label: (isinstance(label, str), label)))
