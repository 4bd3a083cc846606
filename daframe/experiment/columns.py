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
    n_unreadable = run.loaded.X_target.shape[0] - run.data.X_target.shape[0]
    if n_unreadable:
        rows = "1 target row" if n_unreadable == 1 else f"{n_unreadable:,} target rows"
        result.notes.append(f"{rows} could not be encoded: left without a prediction, and not scored.")
    n_unused = len(run.loaded.y) - len(run.data.y)
    if n_unused:
        rows = "1 source row" if n_unused == 1 else f"{n_unused:,} source rows"
        result.notes.append(f"{rows} could not be encoded or had no weight: left out of the fit.")
    if (encoder := run.config.get("encoder")) and not getattr(preparation, "encoders_", None):
        result.notes.append(f"encoder={encoder['name']} was not used: the model has no text or image column.")
