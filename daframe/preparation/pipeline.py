"""The whole preparation."""

from typing import Any

import pandas as pd
from sklearn.pipeline import Pipeline

from daframe.arrays import Rows
from daframe.preparation.columns import FEATURE_KINDS, Columns
from daframe.stored import stored

_LEFT_OUT = {
    "id": "left out: it names the rows",
    "constant": "left out: it has one value",
    "empty": "left out: the source has no values",
    "marker": "left out: it has one value in the source and another in the target",
    "dropped": "left out by dataset.drop",
}


@stored("preparation")
class Preparation(Pipeline):
    """A pipeline whose first step, `Columns` or `Width`, makes raw rows look like those it was fitted on."""

    @property
    def intake(self) -> Any:
        return self.steps[0][1]

    @property
    def features(self) -> dict[str, str]:
        """The kind of each table column that the model asks for: number, category, text or date. Empty for matrices."""
        kinds = self.intake.kinds if isinstance(self.intake, Columns) else {}
        return {name: kind for name, kind in kinds.items() if kind in FEATURE_KINDS}

    def conform(self, rows: Rows) -> Rows:
        """Raw rows with the names, order and types of the training rows."""
        return self.intake.transform(rows)

    def treatments(self) -> pd.DataFrame:
        """What the fitted pipeline does to each column, or to all columns of a matrix."""
        scaler = self.named_steps["scale"]
        after = [self.named_steps["project"].describe()] if "project" in self.named_steps else []
        if not isinstance(self.intake, Columns):
            done = [scaler.describe_gaps(), scaler.describe(), *after]
            rows = [(f"all {self.intake.width:,} columns", "number", "; ".join(filter(None, done)))]
        else:
            encoder, rows = self.named_steps["encode"], []
            measured = {name: index for index, name in enumerate(encoder.measured_)}
            for name, kind in self.intake.kinds.items():
                if kind not in FEATURE_KINDS:
                    done = [_LEFT_OUT[kind]]
                elif name not in encoder.kinds:
                    done = ["left out: the source has it, but few target rows do"]
                elif name in measured:
                    done = [encoder.describe(name), scaler.describe_gaps(measured[name]), scaler.describe(), *after]
                else:
                    done = [encoder.describe(name), scaler.describe(measured=False), *after]
                rows.append((name, kind, "; ".join(filter(None, done))))
        return pd.DataFrame(rows, columns=["column", "kind", "treatment"])

    # Only the steps are stored, so that a saved model doesn't depend on what else a scikit-learn release keeps here.
    def __getstate__(self) -> dict[str, Any]:
        return {"steps": self.steps}

    def __setstate__(self, state: dict[str, Any]) -> None:
        Pipeline.__init__(self, state["steps"])
