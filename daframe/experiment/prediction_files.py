"""A model applied to a file, and the file that its predictions go to."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from daframe.datasets.new_rows import read_new_rows
from daframe.datasets.readers import Options, read
from daframe.datasets.writing import write_csv
from daframe.diagnostics.accuracy import AccuracyEstimate
from daframe.errors import DaframeError
from daframe.experiment.periods import PredictedRows
from daframe.experiment.predictor import Predictor
from daframe.preparation import Columns, cells

#: What follows the column `prediction` in a file of ours.
_OWN_COLUMN = re.compile(r"probability_.*|unsure|unadapted_prediction", re.DOTALL)
MAX_NAMED = 3


class PredictedFile(NamedTuple):
    """A file's rows with one row of predictions each, the estimate for them if the model gives one, and notes."""

    new: PredictedRows
    estimate: AccuracyEstimate | None
    notes: list[str]


def predict_file(predictor: Predictor, file: Path, settings: dict[str, Any]) -> PredictedFile:
    """`settings` are keys of `dataset=files`."""
    rows, notes = read_new_rows(file, predictor.preprocessor, settings)
    prepared = predictor.prepare(rows)
    new = PredictedRows(predictor.conform(rows), prepared, predictor.predict(rows, prepared))
    drift = [] if predictor.drift is None else predictor.drift.check(new.rows, new.prepared)
    estimate = predictor.estimate_on(new.predictions, drifted=bool(drift))
    return PredictedFile(new, estimate, notes + drift + _unpredicted(new.predictions))


def read_dates(predictor: Predictor, file: Path, settings: dict[str, Any], column: str) -> pd.Series:
    """A column of the file as dates. The model needn't know the column."""
    intake = getattr(predictor.preprocessor, "intake_", None)
    reading = (getattr(intake, "reading", None) or {}) | settings
    options = Options(**{key: reading[key] for key in ("header", "delimiter", "encoding", "sheet") if key in reading})
    content = read(file, replace(options, names=tuple(reading.get("names", ()))))
    if not isinstance(content.rows, pd.DataFrame):
        raise DaframeError(f"{content.name} is a matrix, which has no column of dates.")
    name = cells.locate(column, list(content.rows.columns), f"date column of {content.name}:")
    usual = settings.get("date_format") or (getattr(intake, "date_formats", None) or {}).get(name)
    reader = Columns(
        {name: "date"}, missing=getattr(intake, "missing", ()), date_formats={name: usual} if usual else None
    )
    return reader.typed(content.rows, content.name)[name]


def _unpredicted(predictions: pd.DataFrame) -> list[str]:
    """A note on the rows that have no prediction, which names the first by their ids or else their numbers."""
    missing = predictions["prediction"].isna().to_numpy().nonzero()[0]
    if not len(missing):
        return []
    has_ids = predictions.columns[0] != "prediction"
    names = [str(predictions.iat[row, 0]) if has_ids else f"row {row + 1}" for row in missing[:MAX_NAMED]]
    listed = ", ".join(names) + (", …" if len(missing) > MAX_NAMED else "")
    return [f"{len(missing):,} of {len(predictions):,} rows can't be read, and are kept without a prediction: {listed}"]


def write_predictions(predictions: pd.DataFrame, path: Path) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_csv(predictions, path)
    except OSError as error:
        raise DaframeError(f"{path} can't be written: {error.strerror or error}.") from error


def holds_only_predictions(path: Path) -> bool:
    """Whether the file is empty, or has the columns of a model's predictions and none that a user has added."""
    if not path.stat().st_size:
        return True
    try:
        columns = [name for name in pd.read_csv(path, nrows=0).columns if name != "file_row"]
    except Exception:  # pandas opens archives by their suffix, and each kind has errors of its own.
        return False
    if "prediction" not in columns[:2]:  # At most an id comes before it.
        return False
    following = columns[columns.index("prediction") + 1 :]
    return "unsure" in following and all(map(_OWN_COLUMN.fullmatch, following))
