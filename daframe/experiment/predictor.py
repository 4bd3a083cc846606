"""The model as it is stored: raw rows in, predictions out."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from daframe.arrays import Matrix
from daframe.datasets.base import Rows
from daframe.methods import Method


@dataclass
class Predictor:
    """A fitted preparation and method. `decision` and `drift` are attached by the evaluation steps."""

    preprocessor: Any
    method: Method
    id_column: str | None = None
    decision: Any = None
    drift: Any = None

    def prepare(self, rows: Rows) -> Matrix:
        return rows if self.preprocessor is None else self.preprocessor.transform(rows)

    def predict(self, rows: Rows, prepared: Matrix | None = None) -> pd.DataFrame:
        """One row of output a row of input. `prepared` saves preparing the rows again."""
        X = self.prepare(rows) if prepared is None else prepared
        if self.decision is None:
            return pd.DataFrame({"prediction": self.method.predict(X)})
        return self.decision.apply(self.method, X)
