"""The config's `labels` section: the rows to label, and the labels that come back, for fitting or for an audit."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from daframe.arrays import Array
from daframe.datasets import Domains
from daframe.datasets.readers import Options, read
from daframe.diagnostics.labelling import audit, audit_order, rows_to_fit
from daframe.errors import DaframeError, require_known, unknown
from daframe.experiment.context import Run
from daframe.methods.inputs import stack_raw, take_rows
from daframe.methods.labels import encode_as
from daframe.preparation import cells

USES = ("audit", "fit")
COUNT = 30
MAX_COUNT = 5000
#: The label for a row whose class the source doesn't have.
OTHER = "other"


def apply(config: dict[str, Any], data: Domains) -> Domains:
    """Hand the rows labelled for fitting to the method, and take them out of scoring."""
    given = _given(config, data)
    _audit_sample(given, data.X_target.shape[0])  # Refuses a bad sample before the fit.
    fit = given[given["use"] == "fit"]
    usable = fit[fit["known"]]
    if len(fit) and data.y_target is not None:
        scored = np.array(data.y_target, dtype=object)
        scored[fit.index] = None
        data = replace(data, y_target=scored)
    if not len(usable):
        return data
    return replace(
        data,
        X_labelled=stack_raw([data.X_labelled, take_rows(data.X_target, usable.index.to_numpy())]),
        y_labelled=np.array(_earlier_labels(data) + usable["label"].tolist()),
        notes=[*data.notes, f"{len(usable):,} target rows were labelled for fitting; they are not scored or audited."],
    )


def evaluate(run: Run) -> None:
    """Log the audit, if there are labels for one, and add the table `to_label`."""
    given = _given(run.config, run.loaded)
    sample = _audit_sample(given, run.loaded.X_target.shape[0])
    if len(sample):
        _log_audit(run, given[given["use"] == "audit"], len(sample))
    count, use = _settings(run.config)
    if count:
        _list_rows(run, given, count, use or "audit", sample)


def _settings(config: Mapping[str, Any]) -> tuple[int, str | None]:
    settings = config.get("labels") or {}
    count, use = settings.get("count", COUNT), settings.get("use")
    if not isinstance(count, int) or not 0 <= count <= MAX_COUNT:
        raise DaframeError(f"labels.count must be a whole number from 0 to {MAX_COUNT:,}, not {count!r}.")
    if use not in (None, *USES):
        raise unknown("value of labels.use:", use, USES)
    return count, use


def _ids(data: Domains) -> Array | None:
    return data.X_target[data.id_column].to_numpy() if data.id_column in getattr(data.X_target, "columns", ()) else None


def _given(config: Mapping[str, Any], data: Domains) -> pd.DataFrame:
    """The labelled rows of labels.file, by their index in the target: `use`, `label` and whether it is `known`."""
    _, use = _settings(config)
    path = (config.get("labels") or {}).get("file")
    if path is None:
        return pd.DataFrame({"use": [], "label": [], "known": np.zeros(0, bool)}, index=np.zeros(0, int))
    content = read(path, Options(names=("row", "label"), header=True))
    found = cells.match_all(("row", "id", "use", "label"), getattr(content.rows, "columns", ()))
    if not {"row", "label"} <= set(found):
        raise DaframeError(
            f"labels.file needs the columns row and label, as in to_label.csv; {content.name} lacks one."
        )
    table = pd.DataFrame({name: cells.map_distinct(content.rows[own], _key) for name, own in found.items()})
    table = table[table["label"].notna()]
    if not len(table):
        raise DaframeError(f"The label column of {content.name} is empty. Fill it in, or unset labels.file.")
    table.index = _positions(table, data, content.name)
    table["use"] = use or (table["use"].fillna("audit").map(cells.fold) if "use" in table else "audit")
    require_known(f"use in {content.name}:", table["use"], USES)

    classes = {_key(name): name for name in [*pd.unique(np.asarray(data.y)).tolist(), *_earlier_labels(data)]}
    names = cells.match_all(table["label"], classes)
    for label in table["label"]:
        if label not in names and cells.fold(label) != OTHER:
            error = unknown(f"class in {content.name}:", label, classes)
            raise DaframeError(
                f"{error} Give the classes as predictions.csv has them, after any threshold or mapping, and write "
                f"{OTHER!r} only for a class that the source doesn't have."
            )
    labels = pd.Series([classes.get(names.get(label), OTHER) for label in table["label"]], table.index, dtype=object)
    return table.assign(label=labels, known=table["label"].isin(list(names)))[["use", "label", "known"]]


def _earlier_labels(data: Domains) -> list[Any]:
    """Those of the labelled target rows that the dataset itself has."""
    return [] if data.y_labelled is None else np.asarray(data.y_labelled).tolist()


def _key(cell: Any) -> str | None:
    """A cell's one spelling, without the apostrophe that keeps a spreadsheet from running it."""
    return cells.key(cells.text(cell).removeprefix("'")) or None


def _positions(table: pd.DataFrame, data: Domains, name: str) -> pd.Index:
    n_rows = data.X_target.shape[0]
    for row in table["row"]:
        if not 1 <= (cells.position(row) or 0) <= n_rows:
            raise DaframeError(f"{name} has the row {row!r}, but the target's rows are numbered from 1 to {n_rows:,}.")
    positions = pd.Index(table["row"].astype(int) - 1, name=None)
    if positions.has_duplicates:
        twice = positions[positions.duplicated()][0] + 1
        raise DaframeError(f"{name} labels row {twice} twice. A row is used once, for fitting or for the audit.")
    if (ids := _ids(data)) is not None and "id" in table:
        for position, written in zip(positions, table["id"], strict=True):
            if pd.notna(written) and written != _key(ids[position]):
                raise DaframeError(
                    f"{name} says that row {position + 1} is {written!r}, but in the target it is {ids[position]!r}. "
                    "The target must keep the rows and order that it had when the list was made."
                )
    return positions


def _audit_queue(given: pd.DataFrame, n_rows: int) -> Array:
    order = audit_order(n_rows)
    return order[~np.isin(order, given.index[given["use"] == "fit"])]


def _audit_sample(given: pd.DataFrame, n_rows: int) -> Array:
    """The start of the random order, up to the last row that has an audit label."""
    queue = _audit_queue(given, n_rows)
    labelled = np.flatnonzero(np.isin(queue, given.index[given["use"] == "audit"]))
    sample = queue[: labelled.max(initial=-1) + 1]
    if len(sample) > 2 * len(labelled):
        raise DaframeError(
            "An audit is only valid on a random sample, and the rows in labels.file are not the ones listed for it. "
            "Label the audit rows of to_label.csv from the top, or set labels.use=fit to fit on these."
        )
    return sample


def _log_audit(run: Run, given: pd.DataFrame, sample_size: int) -> None:
    labels = np.asarray(run.encode(given["label"].to_numpy()))
    assert run.result.predictions is not None
    # A row without a prediction counts as wrong: the audit is of the whole file.
    predicted = encode_as(run.result.predictions["prediction"].iloc[given.index], run.task.classes)
    right, skipped = int(np.sum(labels == predicted)), sample_size - len(given)
    for suffix, value in zip(("", "_low", "_high"), audit(right, len(given) - right, skipped), strict=True):
        run.result.log(f"accuracy/audit{suffix}", value)
    run.result.log("accuracy/constant_audit", np.bincount(labels)[: len(run.task.classes)].max() / len(labels))
    text = (
        f"Of {len(given):,} target rows drawn at random and labelled for the audit, {right:,} were predicted correctly."
    )
    if skipped:
        text += f" The interval allows for either outcome on the {skipped:,} that were left blank."
    run.result.texts["accuracy/audit"] = text


def _list_rows(run: Run, given: pd.DataFrame, count: int, use: str, sample: Array) -> None:
    """The labels so far, then the next rows: one file can go back and forth."""
    n_rows = run.loaded.X_target.shape[0]
    blank = sample[~np.isin(sample, given.index)]
    if use == "audit":
        rows = _audit_queue(given, n_rows)[len(sample) :][:count]
        purpose = "They are drawn at random, so their labels give the accuracy with an exact interval."
    else:
        assert run.task.X_target is not None
        readable = np.arange(n_rows) if run.task.target_rows is None else run.task.target_rows
        free = np.flatnonzero(~np.isin(readable, [*given.index, *blank]))
        confidence = run.probabilities.max(axis=1)
        rows = readable[free[rows_to_fit(run.task.X_target[free], confidence[free], count, run.task.seed)]]
        purpose = "Each stands for many doubtful rows, so their labels should improve the model most."
    positions = np.concatenate([given.index, blank, rows]).astype(int)
    table = pd.DataFrame({"row": positions + 1})
    if run.loaded.file_rows is not None:
        table["file_row"] = run.loaded.file_rows[positions]
    if (ids := _ids(run.loaded)) is not None:
        table["id"] = ids[positions]
    table["use"] = [*given["use"], *["audit"] * len(blank), *[use] * len(rows)]
    table["label"] = [*map(str, given["label"]), *[""] * (len(blank) + len(rows))]
    run.result.tables["to_label"] = table
    run.result.texts["to_label"] = (
        f"The run's to_label.csv lists {len(rows):,} target rows to label, numbered from 1 in the target's order. "
        f"{purpose} Fill in its label column from the top, and run the same command with labels.file set to it."
    )
