"""What a fitted preparation does to each column, in words."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from daframe.preparation.columns import FEATURE_KINDS
from daframe.preparation.table import TableEncoding
from daframe.preparation.width import Width

Treatment = tuple[str, str, str]

_LEFT_OUT = {
    "id": "left out: it names the rows",
    "constant": "left out: it has one value",
    "empty": "left out: the source has no values",
    "marker": "left out: it has one value in the source and another in the target",
    "dropped": "left out by dataset.drop",
}


def of_table(
    kinds: Mapping[str, str], encoding: TableEncoding, findings: Sequence[tuple[str, str, str]], gaps: Mapping[str, int]
) -> list[Treatment]:
    rows = []
    for name, kind in kinds.items():
        done = [sentence.removesuffix(".") for _, column, sentence in findings if column == name]
        if name in encoding.kinds:
            done += encoding.describe(name, gaps.get(name, 0))
        rows.append((name, kind, _joined(done) if kind in FEATURE_KINDS else _LEFT_OUT[kind]))
    return rows


def of_steps(intake: Any, steps: Mapping[str, Any]) -> list[Treatment]:
    """For the steps `encode` (tables only), `scale` and, optionally, `project`."""
    scaler = steps["scale"]
    after = [steps["project"].describe()] if "project" in steps else []
    if isinstance(intake, Width):
        return [
            (f"all {intake.width:,} columns", "number", _joined([scaler.describe_gaps(), scaler.describe(), *after]))
        ]
    encoder, rows = steps["encode"], []
    measured = {name: index for index, name in enumerate(encoder.measured_)}
    for name, kind in intake.kinds.items():
        if kind not in FEATURE_KINDS:
            done = [_LEFT_OUT[kind]]
        elif name not in encoder.kinds:
            done = ["left out: the source has it, but few target rows do"]
        elif name in measured:
            done = [encoder.describe(name), scaler.describe_gaps(measured[name]), scaler.describe(), *after]
        else:
            done = [encoder.describe(name), scaler.describe(measured=False), *after]
        rows.append((name, kind, _joined(done)))
    return rows


def _joined(steps: Iterable[str]) -> str:
    return "; ".join(filter(None, steps))
