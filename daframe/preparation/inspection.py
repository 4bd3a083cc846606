"""Finding the dirty columns of the training tables, and what to do about each."""

from collections import defaultdict
from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd

from daframe.arrays import Array
from daframe.preparation import outliers
from daframe.preparation.columns import MEASURED
from daframe.preparation.leaks import find_leaks
from daframe.preparation.measurements import Repair, as_numbers
from daframe.preparation.samples import MIN_ROWS, ColumnValues, Correlations, Samples
from daframe.preparation.units import find_conversions, have_one_shape
from daframe.wording import counted

#: The kinds of finding after which the user has to look at the data before relying on the result.
SERIOUS = ("leak", "suspected_leak", "lost")
#: A column is given up if this share of the target's rows has no value, or a category that the source lacks.
LOST = 0.8
#: The share of the target beyond the source's range at which numbers don't overlap, and at which dates don't.
APART, APART_DATES = 0.98, 0.5
#: If more of the columns than this are apart, the domain moved as a whole, which is for the method to undo.
MOST = 2 / 3
#: A serial number rises, or falls, in this share of the steps from row to row, and has this share of distinct values.
MONOTONE, DISTINCT = 0.95, 0.9
#: Rows grouped by class have at most this share of the changes of class that shuffled rows have.
GROUPED = 0.2


class Inspection:
    """The checks run in an order in which each sees the columns as the earlier ones left them.

    Attributes
    ----------
    findings : list of (kind, column, sentence)
    repairs : dict of Repair
    left_out : list of str
        Never all columns, nor one of `kept`.
    """

    def __init__(self, kinds: Mapping[str, str], kept: Collection[str] = ()) -> None:
        self.kinds, self.kept = kinds, kept
        self.findings: list[tuple[str, str, str]] = []
        self.repairs: dict[str, Repair] = defaultdict(Repair)
        self.left_out: list[str] = []
        self.clipped: list[str] = []

    def run(self, source: pd.DataFrame, y: Array | None, target: pd.DataFrame) -> None:
        """`target` may have no rows."""
        self.tables = {"source": source, "target": target}
        self.samples = Samples(self.kinds, source, y, target)
        for name in self.samples.measured:
            self._placeholders(name)
        if len(target):
            for name in self.kinds:
                self._lost(name)
        for name in self._measured():
            self._serial(name)
        self._units()
        if len(target) >= MIN_ROWS:
            self._overlap()
        self._leaks()
        for name in self._measured():
            self._wild_cells(name)

    def _placeholders(self, name: str) -> None:
        both = np.concatenate([self.samples.source[name].present, self.samples.target[name].present])
        found = outliers.find_placeholders(both, self.kinds[name] == "date")
        if 0 in found and self.kinds[name] != "date" and self.samples.has_flag(self.samples.source[name].rows == 0):
            found.remove(0)  # As the price of something that was not bought.
        if found:
            count = sum(np.isin(as_numbers(table[name]), found).sum() for table in self.tables.values())
            self.repairs[name].placeholders = found
            self._update_samples(name, Repair(found))
            codes = " or ".join(self._written(name, code) for code in found)
            self._note(
                "placeholder",
                name,
                f"has {codes} in {counted(count, 'row')}, apart from its other values: read as missing",
            )

    def _lost(self, name: str) -> None:
        if self.kinds[name] in MEASURED:  # Their samples have gaps for the placeholders too.
            source, target = self.samples.source[name].gap_share, self.samples.target[name].gap_share
        else:
            source, target = (table[name].isna().mean() for table in self.tables.values())
        if target > LOST and source < 0.5:
            self._leave_out("lost", name, "has values in the source, but few target rows do")

    def _serial(self, name: str) -> None:
        source, target = self.samples.source[name], self.samples.target[name]
        if len(source) < MIN_ROWS or source.n_distinct < DISTINCT * len(source):
            return
        rising = np.mean(np.diff(source.rows[~np.isnan(source.rows)]) > 0)
        if max(rising, 1 - rising) < MONOTONE or not (self.kinds[name] == "date" or source.is_whole):
            return
        # A date means something in itself, so it is a mere time stamp only if the rows were written class by class.
        if not (_is_grouped(self.samples.y) or (self.kinds[name] != "date" and source.is_even)):
            return
        # A file may also be sorted by a measurement, which then goes with the other columns in both domains.
        if len(target) >= MIN_ROWS:
            correlations = Correlations(source, target, self.samples.others([name, *self.left_out]))
            if correlations.exist and correlations.kept > 0.5:
                return
        what = "a time stamp" if self.kinds[name] == "date" else "a serial number"
        self._leave_out("serial", name, f"follows the order of the source's rows, like {what}")

    def _units(self) -> None:
        for name, (factor, shift) in find_conversions(self.samples, self.left_out).items():
            self.repairs[name].factor, self.repairs[name].shift = factor, shift
            self._update_samples(name, Repair([], factor, shift))
            formula = f"{factor:.4g} × value" + (f" {'+' if shift > 0 else '−'} {abs(shift):.4g}" if shift else "")
            self._note("other_units", name, f"seems to be in other units in the target: converted there as {formula}")

    def _leaks(self) -> None:
        for name, leak in find_leaks(self.samples, self.left_out + self.clipped).items():
            gives = "tells one class from the rest in" if leak.is_of_one_class else "gives the label of"
            alone = f"alone {gives} {leak.accuracy:.0%} of the source's rows"
            fact = f"{alone}, but doesn't behave like the label in the target"
            if leak.is_shown and self._leave_out("leak", name, fact):
                continue
            if name not in self.kept:
                self._note("suspected_leak", name, f"{alone}: kept, but drop it unless it is known before the label is")

    def _overlap(self) -> None:
        beyond = {}
        for name, kind in self.samples.kinds.items():
            source, target = self.samples.source[name], self.samples.target[name]
            if name in self.left_out:
                continue
            # The sample may have missed a rare value.
            if source.n_distinct < 2 and self.tables["source"][name].nunique(dropna=False) < 2:
                self._leave_out("no_overlap", name, "has one value in the source, and others only in the target")
            elif kind == "category":
                if (unseen := np.mean(target.rows < 0)) > LOST:
                    self._leave_out(
                        "no_overlap", name, f"has values that the source lacks in {unseen:.0%} of the target"
                    )
            elif min(len(source), len(target)) >= MIN_ROWS:
                outside = target.share_outside(*source.bulk)
                limits = " to ".join(self._written(name, limit) for limit in source.bulk)
                fact = f"is beyond the source's usual range, {limits}, in {outside:.0%} of the target"
                if kind == "date" and outside > APART_DATES:
                    self._leave_out("no_overlap", name, fact)
                elif outside > APART:
                    beyond[name] = fact
        if 0 < len(beyond) <= MOST * (len(self.kinds) - len(self.left_out)):
            for name, twins in self.samples.twins(list(beyond), self._measured()).items():
                self._treat_apart(name, beyond[name], twins)

    def _treat_apart(self, name: str, fact: str, twins: set[str]) -> None:
        source, target = self.samples.source[name], self.samples.target[name]
        # Cutting a population in two gives two shapes, unless it is even. One shape in two places may be an offset.
        if source.n_distinct > outliers.MANY_VALUES and not source.is_even and have_one_shape(source, target):
            self._note("no_overlap", name, f"{fact}, with the same shape: kept, as the method may align it")
        elif twins:
            # A model may rely on the difference of the two, which holding one of them would falsify.
            self._leave_out("no_overlap", name, f"{fact}, and goes closely with {min(twins)!r}")
        elif name not in self.kept:
            self.repairs[name].low, self.repairs[name].high = source.bulk
            self.clipped.append(name)
            self._note("no_overlap", name, f"{fact}: held at its edge")

    def _wild_cells(self, name: str) -> None:
        repair = self.repairs.get(name)
        columns = {domain: as_numbers(table[name]) for domain, table in self.tables.items() if len(table)}
        if repair is not None:
            columns = {domain: repair.apply(values, domain) for domain, values in columns.items()}
        sampled = ColumnValues(np.concatenate([self.samples.source[name].present, self.samples.target[name].present]))
        low = np.fmin.reduce([np.fmin.reduce(values) for values in columns.values()])
        high = np.fmax.reduce([np.fmax.reduce(values) for values in columns.values()])
        if not len(sampled) or not outliers.may_have_wild_cells(sampled, low, high):
            return
        tame_low, tame_high = outliers.tame_range(np.concatenate(list(columns.values())))
        wild = [
            (domain, row)
            for domain, own in columns.items()
            for row in np.flatnonzero((own < tame_low) | (own > tame_high))
        ]
        if not wild:
            return
        if tame_low > low:
            self.repairs[name].low = tame_low
        if tame_high < high:
            self.repairs[name].high = tame_high
        domain, row = max(wild, key=lambda cell: abs(columns[cell[0]][cell[1]] - sampled.median))
        cell = f"{self._written(name, as_numbers(self.tables[domain][name])[row])} in {domain} row {row + 1:,}"
        more = f" and wild values in {counted(len(wild) - 1, 'row')} more" if len(wild) > 1 else ""
        limits = f"{self._written(name, tame_low)} to {self._written(name, tame_high)}"
        self._note("wild_cells", name, f"has {cell}{more}, where the rest go from {limits}: held at that edge")

    def _measured(self) -> list[str]:
        return [name for name in self.samples.measured if name not in self.left_out]

    def _update_samples(self, name: str, repair: Repair) -> None:
        for domain, columns in ("source", self.samples.source), ("target", self.samples.target):
            columns[name] = ColumnValues(repair.apply(columns[name].rows, domain))

    def _leave_out(self, kind: str, name: str, fact: str) -> bool:
        """Whether the column could be left out."""
        if name in self.kept or len(self.left_out) == len(self.kinds) - 1:
            return False
        self.left_out.append(name)
        self._note(kind, name, f"{fact}: left out")
        return True

    def _note(self, kind: str, name: str, predicate: str) -> None:
        self.findings.append((kind, name, f"{mention(name)} {predicate}."))

    def _written(self, name: str, value: float) -> str:
        return str(np.datetime64(int(np.floor(value)), "D")) if self.kinds[name] == "date" else f"{value:.10g}"


def mention(name: str) -> str:
    """A column at the start of a sentence. Those of a file without a header are named by position."""
    return f"Column {name}" if name.isdigit() else repr(name)


def _is_grouped(y: Array | None) -> bool:
    """The class changes from row to row far less often than it would by chance."""
    if y is None:
        return False
    shares = np.bincount(y) / len(y)
    return bool(np.mean(np.diff(y) != 0) < GROUPED * (1 - shares @ shares))
