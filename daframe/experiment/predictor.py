"""The model as it is stored: raw rows in, predictions out."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from daframe.arrays import Matrix, Rows
from daframe.errors import DaframeError
from daframe.methods import Method
from daframe.preparation import Preparation, Width, cells
from daframe.stored import stored


@stored("predictor")
@dataclass
class Predictor:
    """A fitted preparation and method. `decision` and `drift` are attached by the evaluation steps."""

    preprocessor: Any
    method: Method
    id_column: str | None = None
    decision: Any = None
    drift: Any = None

    def conform(self, rows: Rows) -> Rows:
        """Raw rows with the columns and types of the training rows."""
        if isinstance(self.preprocessor, Preparation):
            return self.preprocessor.conform(rows)
        fitted = vars(self.method)
        if self.preprocessor is None and "n_features_in_" in fitted and "feature_names_in_" not in fitted:
            return Width(self.method.n_features_in_, sparse.issparse(rows)).transform(rows)
        return rows

    def prepare(self, rows: Rows) -> Matrix:
        """Raw rows as the method takes them."""
        return self.conform(rows) if self.preprocessor is None else self.preprocessor.transform(rows)

    def predict(self, rows: Rows, prepared: Matrix | None = None) -> pd.DataFrame:
        """One row of output a row of input, led by its id if it has one. `prepared` saves preparing the rows again."""
        if not np.shape(rows)[0]:
            raise DaframeError("There are no rows to predict.")
        X = self.prepare(rows) if prepared is None else prepared
        if self.decision is None:
            predictions = pd.DataFrame({"prediction": self.method.predict(X)})
        else:
            predictions = self.decision.apply(self.method, X)
        if self.id_column is not None and isinstance(rows, pd.DataFrame):
            own = cells.match(self.id_column, rows.columns)
            if cells.position(self.id_column) is not None:  # Without a header, its place depends on the file's width.
                rows, own = self.conform(rows), self.id_column
            if own in rows.columns:
                name = "id" if self.id_column in predictions else self.id_column
                predictions.insert(0, name, rows[own].to_numpy())
        return predictions
