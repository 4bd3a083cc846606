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
    known: dict[str, Any] = (
        {"width": intake.width} if isinstance(intake, Width) else {"names": list(intake.kinds)} if intake else {}
    )
    spelling = {key: settings[key] for key in ("decimal", "date_format") if key in settings}
    options = (
        known | (getattr(intake, "reading", None) or {}) | {key: settings[key] for key in settings.keys() - spelling}
    )
    options["names"] = tuple(options.get("names", ()))
    content = read(path, Options(**options))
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
