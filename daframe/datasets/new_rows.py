"""A new file, read as a model's training files were."""

from copy import copy
from pathlib import Path
from typing import Any

import pandas as pd

from daframe.arrays import Rows
from daframe.datasets.images.tables import images_for
from daframe.datasets.readers import Options, local_path, read
from daframe.preparation import Columns, Preparation, Width, cells


def read_new_rows(path: str | Path, preprocessor: Any, settings: dict[str, Any]) -> tuple[Rows, list[str]]:
    """The rows for a model with this preprocessor, and notes on them. `settings` are keys of `dataset=files`."""
    intake = copy(preprocessor.intake_) if isinstance(preprocessor, Preparation) else None
    spelling = {key: value for key, value in settings.items() if key in ("decimal", "date_format")}
    content = read(path, _options(intake, {key: value for key, value in settings.items() if key not in spelling}))
    if isinstance(intake, Columns):
        if "decimal" in spelling:
            intake.decimal = cells.decimal_setting(spelling["decimal"])
        if "date_format" in spelling:
            intake.date_formats = dict.fromkeys(intake.kinds, spelling["date_format"])
        rows = images_for(intake.kinds, content.rows, local_path(path))
        return intake.transform(rows, content.name), content.notes
    rows = content.rows
    if isinstance(rows, pd.DataFrame):
        # A model of bare numbers knows no names, so every column is a feature.
        kinds = dict.fromkeys(rows.columns, "number")
        numbers = Columns(kinds, decimal=cells.decimal_setting(spelling.get("decimal")))
        rows = rows if intake is None and preprocessor is not None else numbers.transform(rows, content.name)
    if isinstance(intake, Width):
        rows = intake.transform(intake.from_indexed(rows, content.name) if content.indexed else rows, content.name)
    return rows, content.notes


def _options(intake: Columns | Width | None, given: dict[str, Any]) -> Options:
    """What the model knows of its columns, then how its training files were read, then what the user says now."""
    options: dict[str, Any] = {}
    if intake is not None:
        options = {"width": intake.width} if isinstance(intake, Width) else {"names": list(intake.kinds)}
        options |= intake.reading or {}
    options |= given
    options["names"] = tuple(options.get("names", ()))
    return Options(**options)
