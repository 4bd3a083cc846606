"""Images as rows of a table."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from daframe.arrays import Array
from daframe.encoders.descriptors import as_table
from daframe.errors import DaframeError

FILE = "file"


def describe_all(root: Path, files: Sequence[str]) -> tuple[pd.DataFrame, Array, list[str]]:
    """A table of each readable file's name and descriptors; which files those are; and a note naming the others."""
    table = as_table([str(root / file) for file in files])
    readable = table.notna().all(axis=1).to_numpy()
    broken = list(np.array(files)[~readable])
    named = ", ".join(broken[:20]) + (f" and {len(broken) - 20:,} more" if len(broken) > 20 else "")
    if not readable.any():
        raise DaframeError(f"No image of {root} can be read: {named}.")
    table.insert(0, FILE, np.array(files, dtype=object))
    notes = [f"These images of {root.name} are missing or damaged, and were left out: {named}."] if broken else []
    return table[readable].reset_index(drop=True), readable, notes
