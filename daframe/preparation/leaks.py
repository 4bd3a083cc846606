"""Columns that give the label away in the source, and say nothing about it in the target."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from daframe.arrays import Array
from daframe.preparation.samples import MIN_ROWS, Others, Samples, standardised

#: The share of the label's variance that a column explains alone if it is worth a check, and if it all but decides.
STRONG, DECISIVE = 0.5, 0.9
#: More columns of such strength than this are redundant measurements, as of an array of sensors, unless they are
#: copies of the label or have one value in the target.
MAX_LEAKS = 3
MAX_BINS, ROWS_PER_BIN = 50, 10
#: How many of the other columns predict the label, and the ridge penalty that they get.
MAX_PREDICTORS, PENALTY = 30, 10.0
#: A leak keeps less than this share of its agreement with the other columns.
KEPT = 1 / 3
STANDARD_ERRORS = 3


class Rule:
    """The class that one column implies: the commonest in each of its values or ranges. Gaps are a value."""

    def __init__(self, samples: Samples, name: str, y: Array) -> None:
        source, target, is_category = samples.source[name], samples.target[name], samples.kinds[name] == "category"
        n_bins = min(MAX_BINS, len(y) // ROWS_PER_BIN)
        if is_category or source.n_distinct <= n_bins:
            edges = np.unique(source.present)[:-1]
        else:
            edges = np.unique(source.quantile(np.arange(1, n_bins) / n_bins))
        gap, n_classes = len(edges) + 1, y.max() + 1
        own, other = (np.where(np.isnan(v.rows), gap, np.searchsorted(edges, v.rows)) for v in (source, target))
        if is_category:
            other[target.rows < 0] = gap
        counts = np.bincount(own * n_classes + y, minlength=(gap + 1) * n_classes).reshape(-1, n_classes)
        shares, sizes = counts.sum(axis=0) / len(y), counts.sum(axis=1)
        # The chance that another row of a row's bin has its class; a row alone in its bin gets the base rate.
        agreement = np.where(sizes[own] > 1, (counts[own, y] - 1) / np.maximum(sizes[own] - 1, 1), shares[y]).mean()
        self.strength = float((agreement - shares @ shares) / (1 - shares @ shares))
        self.is_copy = self.strength >= DECISIVE and np.count_nonzero(sizes >= 0.01 * len(y)) <= n_classes
        self.is_no_measurement = self.is_copy or target.n_distinct <= 1
        # The same for each class against the rest. A rare one may share its few bins by chance.
        members = counts.sum(axis=0)
        found_again = (counts * (counts - 1) / np.maximum(sizes - 1, 1)[:, None]).sum(axis=0) / members
        strengths = np.where(members >= MIN_ROWS, (found_again - shares) / (1 - shares), 0)
        self.marked_class = int(strengths.argmax()) if strengths.max() >= DECISIVE else None
        implied = (counts + shares).argmax(axis=1)
        self.accuracy = float(np.mean(implied[own] == y))
        self.source, self.target = implied[own], implied[other]

    def main_class(self) -> int | None:
        """The target's commonest class by this column, if the share of the others has more than halved."""
        main = int(np.bincount(self.target, minlength=1).argmax())
        expected_others = len(self.target) * np.mean(self.source != main)
        has_grown = expected_others >= ROWS_PER_BIN and np.count_nonzero(self.target != main) < expected_others / 2
        return main if has_grown else None

    def is_unanimous(self) -> bool:
        """The column puts the whole target in one class."""
        return self.main_class() is not None and not np.ptp(self.target)

    def is_unfilled(self) -> bool:
        """It does so by having one value or none, as a field has that is filled in later."""
        return self.is_no_measurement and self.is_unanimous()


class Leak(NamedTuple):
    """Whether the target shows that the column leaks, and its accuracy alone, on all classes or on one."""

    is_shown: bool
    accuracy: float
    is_of_one_class: bool = False


def find_leaks(samples: Samples, excluded: Collection[str]) -> dict[str, Leak]:
    """The leaking columns.

    An honestly strong column agrees with what the weaker columns say about the label in both domains, and a leak only
    in the source. A copy of the label or an unfilled field that the target can't expose is still suspect.
    """
    if samples.y is None or len(samples.y) < 2 * MIN_ROWS:
        return {}
    y = np.unique(samples.y, return_inverse=True)[1]
    if not 0 < y.max() < len(y) / ROWS_PER_BIN:
        return {}
    rules = {name: Rule(samples, name, y) for name in samples.kinds if name not in excluded}
    leaks: dict[str, Leak] = {}
    for least, most in (DECISIVE, np.inf), (STRONG, DECISIVE):
        strong = {name: rule for name, rule in rules.items() if rule.strength >= least}
        suspects = {
            name: rule
            for name, rule in strong.items()
            if rule.strength < most and (len(strong) <= MAX_LEAKS or rule.is_no_measurement)
        }
        shown = _shown_to_leak(suspects, samples, {*excluded, *strong}, y)
        for name, rule in suspects.items():
            if name in shown or rule.is_copy or rule.is_unfilled():
                is_blatant = rule.strength >= DECISIVE and rule.is_unanimous()
                leaks[name] = Leak(name in shown or is_blatant, rule.accuracy)
    if y.max() > 1:
        rest = {name: rule for name, rule in rules.items() if name not in leaks}
        leaks |= _leaks_of_one_class(rest, samples, {*excluded, *leaks}, y)
    return leaks


def _leaks_of_one_class(rules: dict[str, Rule], samples: Samples, excluded: set[str], y: Array) -> dict[str, Leak]:
    """Among several classes, a field such as the date of a cancellation gives away just one, and so seems weak."""
    marked = {name: rule.marked_class for name, rule in rules.items() if rule.marked_class is not None}
    leaks = {}
    for label in sorted(set(marked.values())):
        is_member = (y == label).astype(int)
        own = {name: Rule(samples, name, is_member) for name in marked if marked[name] == label}
        suspects = {name: rule for name, rule in own.items() if rule.is_no_measurement}
        shown = _shown_to_leak(suspects, samples, {*excluded, *marked}, is_member)
        for name, rule in suspects.items():
            if name in shown or rule.is_unfilled():
                leaks[name] = Leak(name in shown, rule.accuracy, is_of_one_class=True)
    return leaks


def _shown_to_leak(suspects: dict[str, Rule], samples: Samples, excluded: set[str], y: Array) -> list[str]:
    """Those that stop agreeing with the columns that aren't excluded."""
    if not any(len(rule.target) >= MIN_ROWS for rule in suspects.values()):
        return []
    scores = _scores(samples.others(excluded), y)
    return [name for name, rule in suspects.items() if scores is not None and _stops_agreeing(rule, *scores)]


def _scores(others: Others, y: Array) -> tuple[Array, Array, Array] | None:
    """What the other columns say about each class: held out in the source, in the target, and how far that moved."""
    from sklearn.linear_model import Ridge

    if not others.moves.size:
        return None
    classes = np.eye(y.max() + 1)[y]
    source, target, moves = np.zeros(classes.shape), np.zeros((len(others.target), y.max() + 1)), np.zeros(y.max() + 1)
    in_first = np.random.default_rng(0).permutation(len(y)) % 2 == 0
    for half in in_first, ~in_first:
        relevance = np.abs(others.source[half].T @ standardised(classes[half])).max(axis=1)
        chosen = np.argsort(-relevance, kind="stable")[:MAX_PREDICTORS]
        weights = Ridge(PENALTY).fit(others.source[half][:, chosen], classes[half]).coef_.T
        source[~half] = others.source[~half][:, chosen] @ weights
        target += others.target[:, chosen] @ weights / 2
        moves += others.moves[chosen] @ weights / 2
    return standardised(source), standardised(target), moves / np.maximum(source.std(axis=0), 1e-12)


def _stops_agreeing(rule: Rule, source_scores: Array, target_scores: Array, moves: Array) -> bool:
    own, own_error = _separation(rule.source, source_scores)
    if own < STANDARD_ERRORS * own_error:
        return False
    if (main := rule.main_class()) is not None:
        # If that class really grew so much, the other columns have moved towards it.
        others_followed = moves[main] >= KEPT * source_scores[rule.source == main, main].mean()
        if rule.is_unanimous():
            return not others_followed
        # The few rows that a measurement then gives another class are mostly its mistakes, and agree with nothing.
        if others_followed and not rule.is_copy:
            return False
    other, other_error = _separation(rule.target, target_scores)
    return other < KEPT * own and own - other > STANDARD_ERRORS * np.hypot(own_error, other_error)


def _separation(implied: Array, scores: Array) -> tuple[float, float]:
    """By how much a class's standardised score is higher in the rows given that class, and its standard error.

    Unlike a correlation, it hardly changes with the classes' shares.
    """
    members = np.eye(scores.shape[1])[implied]
    members -= members.mean(axis=0)
    variance = float((members**2).sum())
    # The classes' terms are not independent: with two classes they are the same term twice.
    return (float((members * scores).sum() / variance), np.sqrt(2 / variance)) if variance else (0.0, np.inf)
