"""What differs between two tables, in sentences."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from daframe.arrays import sample_rows
from daframe.diagnostics.columns import MAX_ROWS, kinds_of, numbers_of, show
from daframe.wording import MAX_NAMED, column_name, counted, named, quoted

#: Numbers that people write for "not measured".
SENTINELS = (0, -1, *(sign * (10**digits - 1) for sign in (1, -1) for digits in range(1, 8)), -200, -32768, 65535)
#: A single placeholder lies this many spreads from the other values. From this many rows, one spread is enough.
FAR, RECURRING = 3, 3
ALMOST_EMPTY = 0.8
MIN_DISTINCT = 10


class Finding(NamedTuple):
    """`share` is the part of the affected domain's rows that the finding concerns."""

    kind: str
    share: float
    text: str


def placeholders(source: pd.Series, target: pd.Series) -> list[tuple[float, int, int]]:
    """Find values that seem to stand for "not measured".

    Such a value is one of `SENTINELS`, is the least or greatest of a column of measurements, and lies apart from the
    others. A zero that the other values run down to, as in a count or an amount, is not one.

    Parameters
    ----------
    source, target
        One column of numbers in each domain.

    Returns
    -------
    list of (float, int, int)
        Each value, with its count in the source and in the target.
    """
    parts = [numbers_of(source), numbers_of(target)]
    pooled = np.concatenate(parts)
    if not pooled.size:
        return []
    found = []
    for value in sorted({pooled.min(), pooled.max()}.intersection(SENTINELS)):
        rest = pooled[pooled != value]
        sample = sample_rows(rest, MAX_ROWS, 0)
        if len(distinct := np.unique(sample)) < MIN_DISTINCT:
            continue
        count, distance = len(pooled) - len(rest), np.abs(rest - value).min()
        # Where most values are equal the quartiles are too, and a few steps between the distinct ones stand in.
        spread = max(np.ptp(np.quantile(sample, [0.25, 0.75])), 4 * np.median(np.diff(distinct)))
        only_negative = value < 0 <= rest.min()
        if distance > FAR * spread or (count >= RECURRING and (distance > spread or only_negative)):
            found.append((float(value), int(np.sum(parts[0] == value)), int(np.sum(parts[1] == value))))
    return found


def column_findings(
    source: pd.DataFrame,
    target: pd.DataFrame,
    ranking: pd.DataFrame,
    kinds: Mapping[Any, str] | None = None,
    clean: Collection[Any] = (),
) -> list[Finding]:
    """Find empty columns, changes in missingness, placeholders, unseen categories and the most shifted columns.

    Parameters
    ----------
    source, target, kinds
        As for `compare_columns`.
    ranking
        What that gave for them.
    clean
        Columns that are known to have no placeholders.

    Returns
    -------
    list of Finding
        Each has a `kind`, the `share` of rows that it concerns, and a sentence as `text`.
    """
    kinds = kinds_of(source) if kinds is None else kinds
    suspects = [
        _placeholder_finding(name, *found, len(source), len(target))
        for name in kinds
        if kinds[name] == "number" and name not in clean
        for found in placeholders(source[name], target[name])
    ]
    unseen = [_unseen_finding(name, source[name], target[name]) for name in kinds if kinds[name] == "category"]
    findings = [*_missing_findings(ranking), *_largest(suspects), *_largest(filter(None, unseen))]
    moved = ranking[ranking["values_changed"].astype(bool)].sort_values("values_shift", ascending=False, kind="stable")
    if len(moved):
        parts = [_movement(row, kinds[row["column"]]) for row in moved.to_dict("records")]
        findings.append(Finding("values", moved["values_shift"].max(), f"The values shifted in {named(parts)}."))
    return findings


def _movement(row: Mapping[str, Any], kind: str) -> str:
    if row["source"] == row["target"]:
        return column_name(row["column"])
    typical = "mostly" if kind == "category" else "median"
    return f"{column_name(row['column'])} ({typical} {row['source']} → {row['target']})"


def _largest(findings: Iterable[Finding]) -> list[Finding]:
    ranked = sorted(findings, key=lambda finding: -finding.share)
    if len(ranked) > MAX_NAMED:
        kind, share, _ = ranked[MAX_NAMED - 1]
        what = "suspected placeholders" if kind == "placeholder" else "columns with unseen categories"
        ranked[MAX_NAMED - 1 :] = [Finding(kind, share, f"There are {len(ranked) - MAX_NAMED + 1:,} more {what}.")]
    return ranked


def _missing_findings(ranking: pd.DataFrame) -> list[Finding]:
    changed, findings = ranking[ranking["missing_changed"].astype(bool)], []
    for domain, other in (("target", "source"), ("source", "target")):
        own = changed[f"missing_{domain}"]
        empty = changed[(own >= ALMOST_EMPTY) & (own > changed[f"missing_{other}"])]
        changed = changed.drop(empty.index)
        if len(empty):
            shares = empty[f"missing_{domain}"]
            parts = [
                f"{column_name(name)} ({share:.0%} missing)"
                for name, share in zip(empty["column"], shares, strict=True)
            ]
            subject = "1 column is" if len(empty) == 1 else f"{len(empty):,} columns are"
            state = "empty" if shares.min() == 1 else "almost empty"
            text = f"{subject} {state} in the {domain} but not in the {other}: {named(parts)}."
            findings.append(Finding(f"empty_{domain}", shares.max(), text))
    if len(changed):
        rows = changed[["column", "missing_source", "missing_target"]].itertuples(index=False)
        parts = [f"{column_name(name)} ({before:.0%} → {after:.0%})" for name, before, after in rows]
        share = (changed["missing_target"] - changed["missing_source"]).abs().max()
        findings.append(Finding("missing", share, f"The share of missing values changed in {named(parts)}."))
    return findings


def _placeholder_finding(name: Any, value: float, in_source: int, in_target: int, n: int, m: int) -> Finding:
    counts = [counted(count, noun) for noun, count in (("target row", in_target), ("source row", in_source)) if count]
    text = (
        f"{column_name(name, first=True)} is exactly {show(value)} in {named(counts)}, far from its other "
        "values: probably a placeholder for missing, but used as a number."
    )
    return Finding("placeholder", max(in_source / n, in_target / m), text)


def _unseen_finding(name: Any, source: pd.Series, target: pd.Series) -> Finding | None:
    counts = target.value_counts()
    counts = counts[(counts > 0) & ~counts.index.isin(source.dropna().unique())]
    if not len(counts):
        return None
    text = (
        f"{column_name(name, first=True)} has categories that the source never had, in {counts.sum():,} of "
        f"{len(target):,} target rows: {named(map(quoted, counts.index))}."
    )
    return Finding("unseen", counts.sum() / len(target), text)
