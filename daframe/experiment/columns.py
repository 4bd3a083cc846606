"""What the preparation and the method did about the data."""

import pandas as pd

from daframe.experiment.context import Run
from daframe.preparation import Preparation
from daframe.wording import counted


def evaluate(run: Run) -> None:
    """Add the tables `columns` (column, kind, treatment) and `handled` (kind, column, text)."""
    result, preparation = run.result, run.predictor.preprocessor
    if isinstance(preparation, Preparation):
        result.tables["columns"] = preparation.treatments()
    _explain_numbering(run)
    handled = [*getattr(preparation, "findings_", ()), *getattr(run.method, "findings_", ())]
    result.tables["handled"] = pd.DataFrame(handled, columns=["kind", "column", "text"])
    n_unreadable = run.loaded.X_target.shape[0] - run.data.X_target.shape[0]
    if n_unreadable:
        rows = counted(n_unreadable, "target row")
        result.notes.append(f"{rows} could not be encoded: left without a prediction, and not scored.")
    n_unused = len(run.loaded.y) - len(run.data.y)
    if n_unused:
        rows = counted(n_unused, "source row")
        result.notes.append(f"{rows} could not be encoded or had no weight: left out of the fit.")
    if (encoder := run.config.get("encoder")) and not getattr(preparation, "encoders_", None):
        result.notes.append(f"encoder={encoder['name']} was not used: the model has no text or image column.")


def _explain_numbering(run: Run) -> None:
    """Add the text `columns/positional` or `columns/matrix` if the columns have no names of their own."""
    rows = run.data.X
    if not isinstance(rows, pd.DataFrame):
        run.result.texts["columns/matrix"] = "The columns have no names: x1 is the first, x2 the second, and so on."
        return
    intake = getattr(run.predictor.preprocessor, "intake_", None)
    if getattr(intake, "layouts", None) or list(map(str, rows.columns)) == list(map(str, range(rows.shape[1]))):
        run.result.texts["columns/positional"] = (
            "The columns have no names, so they are numbered from 0, as the settings take them: 0 is the leftmost."
        )
