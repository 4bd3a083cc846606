"""Finding the dirty columns of the training tables, and what to do about each."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

import pandas as pd

from daframe.arrays import Array
from daframe.preparation.measurements import Repair

#: The kinds of finding after which the user has to look at the data before relying on the result.
SERIOUS = ("leak", "suspected_leak", "lost")
#: The share of target rows without a value above which a column is given up.
LOST = 0.8


@dataclass
class Inspection:
    findings: list[tuple[str, str, str]] = field(default_factory=list)
    repairs: dict[str, Repair] = field(default_factory=dict)
    left_out: list[str] = field(default_factory=list)


def inspect_columns(
    kinds: Mapping[str, str], source: pd.DataFrame, y: Array | None, target: pd.DataFrame, kept: Collection[str]
) -> Inspection:
    found = Inspection()
    source_gaps, target_gaps = source.iloc[:20000].isna().mean(), target.iloc[:20000].isna().mean()
    for name in kinds:
        if target_gaps[name] > LOST and source_gaps[name] < 0.5 and len(found.left_out) < len(kinds) - 1:
            found.left_out.append(name)
            found.findings.append(("lost", name, f"{name} was left out: the source has it, but few target rows do."))
    return found
