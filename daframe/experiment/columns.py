"""What the preparation and the method did about the data."""

import pandas as pd

from daframe.experiment.context import Run
from daframe.preparation import Preparation


def evaluate(run: Run) -> None:
    """Add the tables `columns` (column, kind, treatment) and `handled` (kind, column, text)."""
    result, preparation = run.result, run.predictor.preprocessor
    if isinstance(preparation, Preparation):
        result.tables["columns"] = preparation.treatments()
    handled = [*getattr(preparation, "findings_", ()), *getattr(run.method, "findings_", ())]
    result.tables["handled"] = pd.DataFrame(handled, columns=["kind", "column", "text"])
    if (encoder := run.config.get("encoder")) and not getattr(preparation, "encoders_", None):
        result.notes.append(f"encoder={encoder['name']} was not used: the model has no text or image column.")
