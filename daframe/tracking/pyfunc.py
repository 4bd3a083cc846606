"""The stored model as `mlflow.pyfunc.load_model` sees it. Stored models name this module: it must stay here."""

from pathlib import Path
from typing import Any

import pandas as pd
from mlflow.exceptions import MlflowException
from mlflow.protos.databricks_pb2 import BAD_REQUEST

from daframe.errors import DaframeError
from daframe.experiment.model_file import load_model
from daframe.experiment.predictor import Predictor


class BadRows(MlflowException, DaframeError):
    """A server passes on the message of MLflow's own errors only."""


class _Loaded:
    def __init__(self, predictor: Predictor) -> None:
        self.predictor = predictor

    def get_raw_model(self) -> Predictor:
        return self.predictor

    def predict(self, model_input: Any, params: dict[str, Any] | None = None) -> Any:
        try:
            table = self.predictor.predict(_as_sent(model_input))
        except DaframeError as error:
            raise BadRows(str(error), BAD_REQUEST) from error
        # A server would write the empty cells of an unreadable row as NaN, which is no JSON.
        gaps = table.isna()
        return table.astype(dict.fromkeys(table.columns[gaps.any()], object)).mask(gaps, None)


def _as_sent(rows: Any) -> Any:
    """MLflow makes one row of lists out of columns that are all lists of text."""
    if isinstance(rows, pd.DataFrame) and len(rows) == 1 and any(isinstance(cell, list) for cell in rows.iloc[0]):
        return rows.iloc[0].to_dict()
    return rows


def _load_pyfunc(path: str) -> _Loaded:
    return _Loaded(load_model(Path(path)))
