"""What differs between the domains, and the check for later files."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from daframe.arrays import Rows
from daframe.datasets import Domains
from daframe.diagnostics.columns import MIN_SHIFT, as_frames, compare_columns, histogram, kinds_of
from daframe.diagnostics.drift import Drift
from daframe.diagnostics.findings import Finding, column_findings
from daframe.diagnostics.support import EXPECTED_OUTSIDE, outside_support
from daframe.experiment import decisions, reliance
from daframe.experiment.context import Run
from daframe.methods import Method
from daframe.preparation import Preparation
from daframe.task import NO_LABEL, Task
from daframe.wording import named, quoted

MAX_RANKED = 40
MAX_PLOTTED = 6
#: A change in a class's share is beyond sampling noise past this many standard errors: about 99% confidence.
STANDARD_ERRORS = 2.5


def drift_reference(data: Domains, method: Method, task: Task) -> Drift:
    """What a saved model compares new rows with."""
    target = _typed(data.X_target, method)
    kinds = _kinds(target, method, data.id_column)
    if kinds is not None:
        # A column that the model leaves out, such as a time stamp, may drift as it likes.
        unwatched = getattr(method.preprocessor_, "left_out_", ())
        kinds = {name: kind for name, kind in kinds.items() if kind != "image" and name not in unwatched}
    return Drift.fit(target, task.X_target, kinds)


def evaluate(run: Run) -> None:
    """Log `shift/...`, and add the tables `shift`, `shift_histograms`, `reliance`, `class_balance` and `findings`."""
    compare(run, reliance.measure(run))


def compare(run: Run, relied_on: pd.Series | None, earlier: Sequence[Finding] = ()) -> None:
    """`evaluate`, given the model's reliance on each column, if it is known, and findings that go first."""
    ranking, findings = _columns(run)
    if relied_on is not None:
        reliance.add(run, relied_on, ranking)
    # The largest shifts come last: they are the least surprising.
    findings = sorted([*findings, *_class_balance(run), *_support(run)], key=lambda finding: finding.kind == "values")
    run.result.tables["findings"] = pd.DataFrame([*earlier, *findings], columns=Finding._fields)


def _typed(rows: Rows, method: Method) -> Rows:
    """A table's columns with the types that the model reads them as."""
    if isinstance(rows, pd.DataFrame) and isinstance(method.preprocessor_, Preparation):
        return method.preprocessor_.conform(rows)
    return rows


def _kinds(rows: Rows, method: Method, id_column: str | None) -> dict[Any, str] | None:
    """The kinds of the table's columns that the model asks for; None for a matrix."""
    if not isinstance(rows, pd.DataFrame):
        return None
    kinds = getattr(method.preprocessor_, "features", None) or kinds_of(rows)
    return {name: kind for name, kind in kinds.items() if name != id_column}


def _columns(run: Run) -> tuple[pd.DataFrame | None, list[Finding]]:
    """The columns that the model takes as they are, by their shift, and what stands out among them."""
    result, source, target = run.result, _typed(run.data.X, run.method), _typed(run.data.X_target, run.method)
    if (kinds := _kinds(source, run.method, run.data.id_column)) is None:
        width = source.shape[1]
        source, target = as_frames(source, target)
        kinds = kinds_of(source)
    else:
        # Free text and images have no distribution to rank or plot.
        kinds = {name: kind for name, kind in kinds.items() if kind not in ("text", "image")}
        width = len(kinds)
    if not kinds:
        return None, []
    ranking = compare_columns(source, target, kinds, width)
    left_out = ranking["column"].isin(getattr(run.predictor.preprocessor, "left_out_", []))
    result.tables["shift"] = ranking.assign(left_out=left_out & (not run.assessed)).head(MAX_RANKED)
    used_first = ranking["column"][left_out.sort_values(kind="stable").index]
    result.tables["shift_histograms"] = pd.concat(
        [
            histogram(source[name], target[name], kinds[name]).assign(column=str(name))
            for name in used_first.head(MAX_PLOTTED)
        ],
        ignore_index=True,
    )
    result.log("shift/columns", ranking["significant"].sum())
    result.texts["shift/columns"] = (
        f"How many of the {len(kinds):,} columns compared differ by more than sampling noise."
    )

    # What the preparation has dealt with is said once, in the table `handled`.
    handled = result.tables["handled"]
    converted = handled.loc[handled["kind"] == "other_units", "column"]
    settled = {*ranking["column"][left_out], *converted}
    open_kinds = {name: kind for name, kind in kinds.items() if name not in settled}
    blanked = set(handled.loc[handled["kind"].isin(["placeholder", "wild_cells"]), "column"])
    # Zeros are the normal state of a matrix of counts, and a sample of its rows would miscount them.
    clean = blanked if len(kinds) == width else set(kinds)
    ranking = ranking[~ranking["column"].isin(settled)]
    return ranking, column_findings(source, target, ranking, open_kinds, clean)


def _class_balance(run: Run) -> list[Finding]:
    result, task, n_classes = run.result, run.task, len(run.task.classes)
    source = np.bincount(task.y, minlength=n_classes) / len(task.y)
    predicted = np.bincount(run.predicted, minlength=n_classes) / len(run.predicted)
    target, basis = decisions.given_shares(run.config, task), "as given"
    if target is None:
        target, basis = result.tables["class_shares"]["target_estimate"].to_numpy(float), "estimated"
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
    noise = STANDARD_ERRORS * np.sqrt(source * (1 - source) * (1 / len(task.y) + 1 / len(run.predicted)))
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
    outside = outside_support(task.X, task.X_target, task.seed)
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
