"""What the evaluation steps share. They, and nothing before them, hold the target's labels."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from daframe.arrays import Array, Matrix
from daframe.datasets import Domains
from daframe.experiment.predictor import Predictor
from daframe.experiment.result import Result
from daframe.methods import Method
from daframe.task import Task

NO_LABEL = -1


@dataclass
class Run:
    """A fitted experiment. Each step, `evaluate(run)`, reads it and adds to `result`.

    Attributes
    ----------
    data
        The raw rows.
    task
        The prepared rows that the method saw.
    method
        The fitted estimator, which takes prepared rows.
    predictor
        The preparation, the method and the decision rule together, which takes raw rows.
    X_test
        The prepared held-out target rows, if any.
    predicted
        The class index predicted for each target row: what predictions.csv holds. Set by the first step.
    """

    config: dict[str, Any]
    data: Domains
    task: Task
    method: Method
    predictor: Predictor
    X_test: Matrix | None
    result: Result
    predicted: Array = field(init=False)

    @property
    def y_target(self) -> Array | None:
        """The target's labels, encoded, or None if it has none."""
        return self.encode(self.data.y_target)

    def encode(self, labels: Any) -> Array | None:
        """Indices into `task.classes`: NO_LABEL for a missing label, and higher ones for classes the source lacks."""
        if labels is None or pd.isna(labels).all():
            return None
        labels = pd.Series(np.asarray(labels, dtype=object))
        known = pd.Index(self.task.classes, dtype=object)
        return known.append(pd.Index(labels.dropna().unique(), dtype=object)).unique().get_indexer(labels)
