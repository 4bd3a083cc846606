"""The two ends of selection: none at all, and by the target's own labels."""

from typing import Any

import numpy as np

from daframe.arrays import sample_indices
from daframe.errors import DaframeError
from daframe.registry import register
from daframe.task import Task, decide, oracle_indices
from daframe.validators.base import Judge, Validator
from daframe.validators.scoring import Scoring


@register("validator", "none")
class NoValidation(Validator):
    """No tuning: the first value of each setting is used."""

    needs_target = False

    def judge(self, task: Task, scoring: Scoring) -> Judge:
        return lambda candidate: 0.0


@register("validator", "oracle")
class Oracle(Validator):
    """An oracle: the score on the target's true labels, which shows what perfect selection would reach.

    Parameters
    ----------
    y_target
        One label for each row of `X_target`.
    """

    receives = ("y_target",)

    def __init__(self, y_target: Any = None) -> None:
        self.y_target = y_target

    def judge(self, task: Task, scoring: Scoring) -> Judge:
        if self.y_target is None or task.X_target is None or len(self.y_target) < task.X_target.shape[0]:
            raise DaframeError("The oracle validator needs y_target, with one label for each row of X_target.")
        y = oracle_indices(self.y_target, task)
        # A large target is tuned on the rows that sample_indices gives for the task's seed.
        y = y[sample_indices(len(y), task.X_target.shape[0], task.seed)]
        rows = np.flatnonzero(y >= 0)
        if not rows.size:
            raise DaframeError("The oracle validator needs target labels, and no target row has a class of the source.")
        return lambda candidate: scoring(
            y[rows], decide(candidate.fit()[0].target[rows]), np.ones(len(rows)), len(task.classes)
        )
