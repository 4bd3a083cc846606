"""What the preparation did to each column."""

from daframe.experiment.context import Run
from daframe.preparation import Preparation


def evaluate(run: Run) -> None:
    """Add the table `columns`: column, kind and treatment."""
    if isinstance(run.predictor.preprocessor, Preparation):
        run.result.tables["columns"] = run.predictor.preprocessor.treatments()
