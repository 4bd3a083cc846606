"""A column of texts or images → an encoder's output, at a scale that suits the table's other columns."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.preprocessing import StandardScaler

from daframe.arrays import Array, Matrix, sample_indices
from daframe.encoders import choose
from daframe.stored import stored

#: How many cells are encoded to estimate the scale.
SAMPLE_CELLS = 256
#: A text or an image varies as much as this many standardised numbers, so that a few of those don't drown it.
TOTAL_VARIANCE = 30
#: Sparse features spread their variance over far more directions, most of which say nothing.
SPARSE_VARIANCE = 150


@stored("encoded_column")
class EncodedColumn:
    """Fits the encoder that `spec` chooses. If `rescale`, one factor scales its output, which is centred if dense."""

    def __init__(self, values: pd.Series, kind: str, spec: Any, rescale: bool) -> None:
        self.encoder = choose(spec, kind).fit(values.tolist(), kind)
        # Sorted, so that the sample doesn't depend on the order of the rows.
        distinct = sorted(values.dropna().unique())
        block = self.encoder.transform([distinct[index] for index in sample_indices(len(distinct), SAMPLE_CELLS, 0)])
        self.width: int = block.shape[1]
        self.mean: Array | None = None
        self.factor = 1.0
        if not sparse.issparse(block):
            block = block[~np.isnan(block).any(axis=1)]
        if rescale and block.shape[0]:
            moments = StandardScaler(with_mean=False).fit(block)
            self.mean = None if sparse.issparse(block) else moments.mean_
            wanted = SPARSE_VARIANCE if sparse.issparse(block) else TOTAL_VARIANCE
            self.factor = float(np.sqrt(wanted / (moments.var_.sum() or wanted)))

    def transform(self, values: pd.Series) -> tuple[Matrix, Array]:
        """The finite block, and a mask of the rows that the encoder could not read, which are all zero."""
        block = self.encoder.transform(values.tolist()).astype(np.float64)
        if sparse.issparse(block):
            return sparse.csr_matrix(block * self.factor), np.zeros(len(values), dtype=bool)
        if self.mean is not None:
            block -= self.mean
        block *= self.factor
        failed = np.isnan(block).any(axis=1)
        block[failed] = 0
        return block, failed

    def describe(self) -> str:
        return str(self.encoder.describe())
