"""What differs between the domains, and the check for later files."""

from typing import Any

import numpy as np
import pandas as pd

from daframe.arrays import Array
from daframe.diagnostics.balance import measured_shares
from daframe.diagnostics.columns import MIN_SHIFT, as_frames, compare_columns, histogram, kinds_of
from daframe.diagnostics.drift import Drift
from daframe.diagnostics.findings import Finding, column_findings, named, quoted
from daframe.diagnostics.support import EXPECTED_OUTSIDE, outside_support
from daframe.experiment import decisions
from daframe.experiment.context import NO_LABEL, Run

MAX_RANKED = 40
MAX_PLOTTED = 6
UNMEASURED = ("empty_source", "empty_target", "missing", "placeholder")


def evaluate(run: Run) -> None:
    """Log `shift/...`, add the tables `shift`, `shift_histograms`, `class_balance` and `findings`, and set `drift`."""
    run.predictor.drift = Drift.fit(run.data.X_target, run.task.X_target, _kinds(run, text=True))
    findings = _columns(run)
    # The largest shifts come last: they are the least surprising.
    findings = sorted(
        [*findings, *_class_balance(run, findings), *_support(run)], key=lambda finding: finding.kind == "values"
    )
    run.result.tables["findings"] = pd.DataFrame(findings, columns=Finding._fields)


def _kinds(run: Run, text: bool = False) -> dict[Any, str] | None:
    """The table's columns that the model uses. Free text has no distribution to rank or plot."""
    if not isinstance(run.data.X_target, pd.DataFrame):
        return None
    kinds = getattr(run.predictor.preprocessor, "features", None) or kinds_of(run.data.X_target)
    return {name: kind for name, kind in kinds.items() if (text or kind != "text") and name != run.data.id_column}


def _columns(run: Run) -> list[Finding]:
    result, source, target, kinds = run.result, run.data.X, run.data.X_target, _kinds(run)
    width = source.shape[1] if kinds is None else len(kinds)
    if kinds is None:
        source, target = as_frames(source, target)
        kinds = kinds_of(source)
    if not kinds:
        return []
    ranking = compare_columns(source, target, kinds, width)
    result.tables["shift"] = ranking.head(MAX_RANKED)
    result.tables["shift_histograms"] = pd.concat(
        [
            histogram(source[name], target[name], kinds[name]).assign(column=str(name))
            for name in ranking["column"].head(MAX_PLOTTED)
        ],
        ignore_index=True,
    )
    result.log("shift/columns", ranking["significant"].sum())
    result.texts["shift/columns"] = (
        f"How many of the {len(kinds):,} columns compared differ by more than sampling noise."
    )
    findings = column_findings(source, target, ranking, kinds)
    # Zeros are the normal state of a matrix of counts, and a sample of its rows would miscount them.
    return [finding for finding in findings if finding.kind != "placeholder" or len(kinds) == width]


def _target_shares(run: Run, findings: list[Finding]) -> tuple[Array, str]:
    """The target's class shares, and where they come from."""
    result, data, n_source = run.result, run.data, len(run.data.y)
    if (given := decisions.read(run.config, run.task.classes)[0]) is not None:
        return given, "as given"
    y, flawed = run.task.y[:n_source], any(kind in UNMEASURED and share >= MIN_SHIFT for kind, share, _ in findings)
    if flawed and isinstance(data.X, pd.DataFrame) and len(np.unique(y)) == len(run.task.classes):
        shares = measured_shares(data.X, y, data.X_target, _kinds(run))
        if shares is not None:
            # The method's own estimate saw the filled gaps and the placeholders as values.
            result.tables["class_shares"]["target_estimate"] = shares
            result.log("accuracy/constant_estimate", shares.max())
    return result.tables["class_shares"]["target_estimate"].to_numpy(float), "estimated"


def _class_balance(run: Run, findings: list[Finding]) -> list[Finding]:
    result, task, n_classes = run.result, run.task, len(run.task.classes)
    source = np.bincount(task.y[: len(run.data.y)], minlength=n_classes) / len(run.data.y)
    predicted = np.bincount(run.predicted, minlength=n_classes) / len(run.predicted)
    target, basis = _target_shares(run, findings)
    names = [str(name) for name in task.classes]
    table: dict[str, Any] = {"class": names, "source": source, "target": target, "predicted": predicted}
    if (labels := run.y_target) is not None:
        # Only to be shown: no finding, and so no verdict, depends on these.
        measured = np.bincount(labels[labels != NO_LABEL], minlength=n_classes)
        table["measured"] = measured[:n_classes] / measured.sum()
        result.log("accuracy/constant", table["measured"].max())
    result.tables["class_balance"], result.texts["class_balance"] = pd.DataFrame(table), basis
    change = target - source
    result.log("shift/class_balance", np.abs(change).sum() / 2)
    result.texts["shift/class_balance"] = "The share of rows that must change class for the balance to be the same."
    noise = 2.5 * np.sqrt(source * (1 - source) * (1 / len(run.data.y) + 1 / len(run.predicted)))
    moved = np.abs(change) >= np.maximum(MIN_SHIFT, noise)
    # With two classes, one going up says it all.
    shown = [k for k in np.argsort(-np.abs(change), kind="stable") if moved[k] and (n_classes > 2 or change[k] > 0)]
    if not shown:
        return []
    parts = [
        f"class {quoted(names[k])} is {source[k]:.0%} of the source and {target[k]:.0%} of the target" for k in shown
    ]
    kind = "estimated_balance" if basis == "estimated" else "given_balance"
    return [Finding(kind, np.abs(change).max(), f"The class balance has changed ({basis}): {named(parts)}.")]


def _support(run: Run) -> list[Finding]:
    task = run.task
    outside = outside_support(task.X[: len(run.data.y)], task.X_target, task.seed)
    run.result.log("shift/outside_support", outside)
    run.result.texts["shift/outside_support"] = (
        f"The share of target rows that are unlike any source row; about {EXPECTED_OUTSIDE:.0%} if nothing shifted."
    )
    if not outside >= EXPECTED_OUTSIDE + max(MIN_SHIFT, 1 / np.sqrt(min(len(task.y), len(run.predicted)))):
        return []
    text = (
        f"{outside:.0%} of the target's rows are outside the source's support, unlike any row there "
        f"({EXPECTED_OUTSIDE:.0%} is normal)."
    )
    return [Finding("support", outside, text)]
