"""A column of categories → codes for trees, and indicators of its common values for other learners."""

import numpy as np
import pandas as pd

from daframe.arrays import Array
from daframe.stored import stored

#: Stands for a missing category, which is one of its own. No key of a cell is empty.
ABSENT = ""
#: Among more values than this, one needs `MIN_ROWS` labelled rows for an indicator.
FEW_VALUES, MIN_ROWS = 30, 3


@stored("categories")
class Categories:
    """The values of the labelled rows. A value's code is its rank by frequency; the first `n_common` get indicators."""

    def __init__(self, column: pd.Series, max_indicators: int) -> None:
        codes, distinct = pd.factorize(column)
        values = np.array([ABSENT, *distinct], dtype=str)
        counts = np.bincount(codes + 1, minlength=len(values))
        order = np.lexsort((values, -counts))[: np.count_nonzero(counts)]
        self.values = values[order]
        n_common = len(order) if len(order) <= FEW_VALUES else int((counts >= MIN_ROWS).sum())
        self.n_common = min(n_common, max_indicators)

    def codes(self, column: pd.Series) -> Array:
        """Each cell's code, and −1 for a value that no labelled row has."""
        codes, distinct = pd.factorize(column)
        return pd.Index(self.values, dtype=object).get_indexer([*distinct, ABSENT])[codes]

    def describe(self) -> str:
        count = len(self.values)
        which = f"the {self.n_common} commonest of {count:,}" if self.n_common < count else str(count)
        missing = ", missing among them" if ABSENT in self.values else ""
        return f"one indicator for each of {which} values{missing}; one code a value for trees"
