"""What the evaluation steps share. They, and nothing before them, hold the target's labels."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from daframe.arrays import Array
from daframe.datasets import Domains
from daframe.diagnostics.decision import Decision, probability_columns
from daframe.experiment.positive import positive_index
from daframe.experiment.predictor import Predictor
from daframe.experiment.result import Result
from daframe.methods import Method
from daframe.methods.labels import encode_as
from daframe.task import Prepared, Task


@dataclass(frozen=True)
class Run:
    """A fitted experiment. Each step, `evaluate(run)`, reads it and adds to `result`.

    Attributes
    ----------
    loaded
        The raw rows, as the dataset gave them.
    data
        Those of them that could be used, which are the rows of `task` and `X_test`, in the same order.
    task
        The prepared rows, with the labelled target rows apart and without class weights.
    predictor
        The finished model.
    X_test
        The prepared held-out target rows, if any.
    predictions
        What the decision rule gives for each target row of `task`.
    assessed
        The model was fitted elsewhere, so no key of the config can change it.
    """

    config: dict[str, Any]
    loaded: Domains
    data: Domains
    task: Task
    predictor: Predictor
    X_test: Prepared | None
    predictions: pd.DataFrame
    result: Result
    assessed: bool = False

    @property
    def method(self) -> Method:
        """The fitted estimator. It takes raw rows, or prepared ones as `task.source` and `task.target`."""
        return self.predictor.method

    @property
    def decision(self) -> Decision:
        """The model's decision rule, which a run always gives it."""
        assert self.predictor.decision is not None
        return self.predictor.decision

    @cached_property
    def predicted(self) -> Array:
        """The class index predicted for each target row of `task`."""
        return encode_as(self.predictions["prediction"], self.task.classes)

    @cached_property
    def probabilities(self) -> Array:
        """Those of each target row of `task`, one column a class."""
        return self.probabilities_in(self.predictions)

    def probabilities_in(self, predictions: pd.DataFrame) -> Array:
        return predictions[probability_columns(self.task.classes)].to_numpy(float)

    @property
    def novel(self) -> Array:
        """Whether each target row of `task` is unlike every class of the source."""
        novelty = self.decision.novelty
        return np.zeros(len(self.predictions), bool) if novelty is None else novelty.of(self.task.target)

    @cached_property
    def positive(self) -> int | None:
        """The index of the positive class; None for more than two classes."""
        return positive_index(self.config, self.task.classes)

    @cached_property
    def y_target(self) -> Array | None:
        """The target's labels, encoded, or None if it has none."""
        return self.encode(self.data.y_target)

    def encode(self, labels: Any) -> Array | None:
        """Indices into `task.classes`: NO_LABEL for a missing label, and higher ones for classes the source lacks."""
        return None if labels is None or pd.isna(labels).all() else encode_as(labels, self.task.classes)
