"""What a model takes and gives, in the form of MLflow's MLmodel file."""

from typing import Any

import pandas as pd

from daframe.experiment.predictor import Predictor
from daframe.experiment.result import Result
from daframe.preparation import Columns, Width

#: A made-up cell for each kind of column. An example is shown to all who can see the model, so it holds no real row.
CELLS = {
    "number": 0.0,
    "date": "2000-01-31",
    "duration": "1:30:00",
    "category": "category",
    "text": "Some text.",
    "image": "path/to/image.png",
    "id": "1",
}
#: A matrix that is wider than this has no example.
MAX_EXAMPLE_WIDTH = 10_000
_TYPES = {"b": "boolean", "i": "long", "u": "long", "f": "double"}


def inputs(result: Result) -> list[dict[str, Any]]:
    """A table's columns, or a matrix's width. Nothing where only the model can check them.

    Columns have the type `any`, as the model reads each cell itself. Under another type, MLflow would refuse whole
    numbers for fractions, gaps among whole numbers and pandas' categories, and would read dates month first.
    """
    # The columns of a file without a header go by their places, and MLflow would drop any beyond a given number.
    if getattr(_intake(result.predictor), "layouts", None):
        return []
    if kinds := _kinds(result.predictor):
        columns = [{"type": "any", "name": name, "required": kind != "id"} for name, kind in kinds.items()]
        for column in columns:
            # MLflow would read the id 007 in a CSV request as 7.
            if column["name"] == result.predictor.id_column and _has_padded_ids(result):
                column["type"] = "string"
        return columns
    if width := _width(result.predictor):
        return [{"type": "tensor", "tensor-spec": {"dtype": "float64", "shape": [-1, width]}}]
    return []


def outputs(result: Result) -> list[dict[str, Any]]:
    """The columns that the model computes."""
    predictions = _predictions(result).loc[:, "prediction":].dropna().infer_objects()
    return [
        {"type": _TYPES.get(dtype.kind, "string"), "name": name, "required": True}
        for name, dtype in predictions.dtypes.items()
    ]


def example(predictor: Predictor) -> dict[str, Any] | list[Any] | None:
    """One made-up row: a table's `columns` and `data`, or a matrix."""
    if kinds := _kinds(predictor):
        return {"columns": list(kinds), "data": [[CELLS[kind] for kind in kinds.values()]]}
    width = _width(predictor)
    return [[0.0] * width] if 0 < width <= MAX_EXAMPLE_WIDTH else None


def _intake(predictor: Predictor) -> Columns | Width | None:
    return getattr(predictor.preprocessor, "intake_", None)


def _kinds(predictor: Predictor) -> dict[str, str]:
    intake = _intake(predictor)
    if isinstance(intake, Columns):
        return {name: intake.kinds[name] for name in intake.wanted}
    if predictor.preprocessor is not None:
        return {}
    kinds = {} if predictor.id_column is None else {predictor.id_column: "id"}
    names = getattr(predictor.method, "feature_names_in_", None)
    return {} if names is None else kinds | dict.fromkeys(map(str, names), "number")


def _width(predictor: Predictor) -> int:
    intake = _intake(predictor)
    if isinstance(intake, Width):
        return int(intake.width)
    return int(predictor.method.n_features_in_) if predictor.preprocessor is None else 0


def _predictions(result: Result) -> pd.DataFrame:
    assert result.predictions is not None
    return result.predictions


def _has_padded_ids(result: Result) -> bool:
    before = _predictions(result).loc[:, :"prediction"]
    return before.shape[1] > 1 and bool(before.iloc[:, -2].astype(str).str.fullmatch(r"0\d+").any())
