"""Values that differ only by letter case, spaces or Unicode form are one value."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from daframe.arrays import Array
from daframe.preparation import cells

#: A spelling is in use throughout a file if it has this share of the rows that differ from it only by case.
COMMON = 0.1
#: Values of up to this many letters are codes, such as a and A, or Aa and AA.
CODE_LETTERS = 2
#: The level at which the classes of the source's rows show that longer values differ too.
SIGNIFICANCE = 1e-4
#: The ways in which programs write no and yes.
TRUTH_VALUES = (("false", "true"), ("0", "1"), ("no", "yes"), ("n", "y"), ("f", "t"))


def known_values(source: pd.Series, target: pd.Series | None = None, y: Array | None = None) -> Array:
    """One spelling of each value of a column, the source's commonest; several where letter case tells values apart."""
    counts = [_counts(column) for column in (source, target) if column is not None]
    variants = defaultdict(list)
    for spelling in sorted(set().union(*counts), key=lambda value: ([-own[value] for own in counts], value)):
        variants[cells.fold(spelling)].append(spelling)
    clashes = {value: _common(found, counts) for value, found in variants.items() if len(found) > 1}
    clashes = {value: common for value, common in clashes.items() if len(common) > 1}
    apart = bool(clashes) and (all(map(_is_code, clashes)) or _classes_differ(clashes.values(), source, y))
    kept = [spelling for found in variants.values() for spelling in (_by_case(found) if apart else found[:1])]
    return np.array(sorted(kept), dtype=str)


def column_values(source: pd.Series, target: pd.Series | None, y: Array | None) -> Array:
    """`known_values` of a feature. Where each domain writes no and yes in its own way, only the source's are known."""
    known = known_values(source, target, y)
    has_two_pairs = len(set(known.tolist()) - cells.MISSING) == 4
    if has_two_pairs and target is not None and _truth_values(_counts(source)) and _truth_values(_counts(target)):
        return known_values(source, None, y)
    return known


def column_speller(known: Array) -> Callable[[str], str]:
    """A `Speller` of a feature, which in a column of no and yes also takes the other ways of writing those."""
    speller = Speller(known)
    own = _truth_values(speller.known) if len(known) <= 2 + len(cells.MISSING) else None
    synonyms = {word: own[truth] for pair in TRUTH_VALUES for truth, word in enumerate(pair)} if own else {}
    return lambda value: speller(value if value in speller.known else synonyms.get(cells.fold(value), value))


def _truth_values(values: Iterable[str]) -> tuple[str, str] | None:
    """The words for no and yes, if the values are just those two."""
    words = {cells.fold(value) for value in values if value not in cells.MISSING}
    return next((pair for pair in TRUTH_VALUES if words == set(pair)), None)


def told_apart(known: Array) -> list[str]:
    """The known values that differ from another only by case."""
    counts = Counter(map(cells.fold, known))
    return [value for value in known.tolist() if counts[cells.fold(value)] > 1]


class Speller:
    """Gives a value the known spelling that it stands for, if there is just one."""

    def __init__(self, known: Iterable[Any]) -> None:
        self.known = set(map(str, known))
        self.by_form: dict[str, list[str]] | None = None

    def __call__(self, value: str) -> str:
        if value in self.known:
            return value
        if self.by_form is None:
            self.by_form = defaultdict(list)
            for spelling in self.known:
                self.by_form[cells.fold(spelling)].append(spelling)
        found = self.by_form.get(cells.fold(value), [])
        if len(found) > 1:
            found = [spelling for spelling in found if cells.plain(spelling) == cells.plain(value)]
        return found[0] if len(found) == 1 else value


def label_spellings(labels: Any) -> dict[str, str]:
    """For each distinct text label of the source, the spelling of its class."""
    column = pd.Series(labels, dtype=object)
    counts = column.value_counts()
    texts = sorted((label for label in counts.index if isinstance(label, str)), key=lambda text: (-counts[text], text))
    speller, commonest = Speller(known_values(column[column.isin(texts)])), dict[str, str]()
    return {label: commonest.setdefault(speller(cells.key(label)), label) for label in texts}


def respell(label: str, classes: Iterable[Any]) -> str:
    """The class that a text label stands for, or else the label itself."""
    return Speller(classes)(label)


def _counts(column: pd.Series) -> Counter[str]:
    counts: Counter[str] = Counter()
    for cell, count in column.value_counts(sort=False).items():
        if count:
            counts[cells.key(cell)] += count
    return counts


def _by_case(spellings: Sequence[str]) -> list[str]:
    """The first of the spellings that differ by no more than spaces and Unicode form."""
    return list({cells.plain(spelling): spelling for spelling in reversed(spellings)}.values())


def _common(spellings: Sequence[str], counts: Sequence[Mapping[str, int]]) -> list[str]:
    """The spellings that are in use throughout every file."""
    least = [max(2, COMMON * sum(own[spelling] for spelling in spellings)) for own in counts]
    return _by_case([s for s in spellings if all(own[s] >= floor for own, floor in zip(counts, least, strict=True))])


def _is_code(folded: str) -> bool:
    return sum(map(str.isalpha, folded)) <= CODE_LETTERS and folded not in ("no", "ok")


def _classes_differ(clashes: Iterable[list[str]], source: pd.Series, y: Array | None) -> bool:
    """A χ² test, over all clashes, of whether the class depends on the spelling."""
    if y is None:
        return False
    from scipy.stats import chi2, chi2_contingency

    counts = pd.crosstab(cells.map_distinct(source, cells.key), np.asarray(y))
    tables = [counts.loc[spellings].to_numpy() for spellings in clashes]
    tests = [chi2_contingency(table[:, table.any(axis=0)]) for table in tables]
    return bool(chi2.sf(sum(test.statistic for test in tests), sum(test.dof for test in tests)) < SIGNIFICANCE)
