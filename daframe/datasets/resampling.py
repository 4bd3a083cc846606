"""What a seed draws from a fixed set of rows."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from daframe.arrays import Array
from daframe.datasets.base import Domains
from daframe.errors import DaframeError

#: The share of each domain that a benchmark's seeds draw, unless `dataset.resample` gives another.
USUAL_SHARE = 0.8
#: The metric under which a run records `Domains.overlap`.
OVERLAP = "data/overlap"


def sample_size(rows: int, share: float) -> int:
    """The rows that `dataset.resample=share` draws: two at least, where there are as many."""
    if not 0 < share <= 1:
        raise DaframeError(f"dataset.resample is a share of the rows, above 0 and at most 1, not {share}.")
    return min(rows, max(2, round(share * rows)))


def resampled(data: Domains, share: float, seed: int) -> Domains:
    """A random share of the source, the target and the test rows, in their order and without replacement.

    A row drawn twice, as in a bootstrap, would be on both sides of a method's own cross-validation.
    """
    streams = np.random.default_rng(seed).spawn(3)
    if data.file_rows is None:
        data = replace(data, file_rows=np.arange(data.X_target.shape[0]) + 1)
    parts = ("X", "y", "sources"), ("X_target", "y_target", "file_rows"), ("X_test", "y_test")
    drawn: dict[str, Any] = {}
    shares = []
    for names, rng in zip(parts, streams, strict=True):
        present = {name: values for name in names if (values := getattr(data, name)) is not None}
        if present:
            count = present[names[0]].shape[0]
            rows = np.sort(rng.permutation(count)[: sample_size(count, share)])
            drawn |= {name: take(values, rows) for name, values in present.items()}
            shares.append(len(rows) / count)
    note = f"This run uses a random {share:.0%} of each file's rows, as dataset.resample says, and predicts no others."
    return replace(data, **drawn, overlap=max(shares), notes=[*data.notes, note])


def take(values: Any, rows: Array) -> Any:
    return values.iloc[rows].reset_index(drop=True) if isinstance(values, pd.DataFrame) else values[rows]
