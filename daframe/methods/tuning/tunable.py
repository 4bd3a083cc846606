"""What makes every method tunable: grids among its parameters, and a validator."""

from collections.abc import Mapping
from functools import cache
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, clone

from daframe import registry
from daframe.arrays import Array
from daframe.methods.tuning.trials import Judges, Trial
from daframe.task import Task
from daframe.validators import Reverse, SourceCV, Validator


class Tunable(BaseEstimator):
    """A list for a setting that takes one value is a grid, within which the validator chooses.

    A method's own code never sees a grid. After a fit the attribute holds the chosen value, while `get_params`, a clone
    and the next fit have the grid.

    Attributes
    ----------
    validator : str, mapping or Validator
        "auto" is "reverse" with `X_target`, "source_cv" without, and none if there is nothing to choose. `set_params`
        sets it also where the constructor doesn't take it.
    tunes_itself
        It has grids of its own, such as its similarity's widths, and a quicker search of them: `_tuning_trials`.
    tunes_widths
        `_fit` chooses from a list of its similarity's widths, even without a validator.
    shared_settings
        These can't be grids, as all candidates share the prepared rows, the seed and what scores them.
    validation_ : list of dict
        If a validator was used, one record a candidate: its settings, its `score` and whether it was `selected`.
    held_out_ : (rows, scores) or None
        If the validator held source rows out, their decision values under the selected candidate.
    tuning_notes_ : list of str
        If tuning gave warnings, their texts.
    """

    tunes_itself: ClassVar[bool] = False
    tunes_widths: ClassVar[bool] = False
    shared_settings: ClassVar[tuple[str, ...]] = (*registry.SUPPLIED, "encoder", "validator", "scoring")

    validator: Any = "auto"
    validation_: list[dict[str, Any]]
    held_out_: tuple[Array, Array] | None
    tuning_notes_: list[str]
    #: The parameters as they were given, where the attribute now holds a chosen value.
    _tuning_grids: Mapping[str, Any] = {}
    #: During the final fit, the `choice` of the best trial.
    _tuning_choice: Any = None

    def check_parts(self) -> None:
        """Raise DaframeError if the settings can't work together. Called before any work, for each candidate."""

    @classmethod
    @cache
    def _get_param_names(cls) -> list[str]:
        """scikit-learn reads the constructor's signature on every call, which takes as long as a small solve."""
        return super()._get_param_names()

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return super().get_params(deep) | dict(self._tuning_grids)

    def set_params(self, **params: Any) -> Self:
        if "validator" in params:
            self.validator = params.pop("validator")
        return super().set_params(**params)

    def __setattr__(self, name: str, value: Any) -> None:
        if name in self._tuning_grids:  # A value that is set after a fit replaces the grid.
            self._tuning_grids = {key: grid for key, grid in self._tuning_grids.items() if key != name}
        super().__setattr__(name, value)

    def __sklearn_clone__(self) -> Self:
        cloned = super().__sklearn_clone__()
        if "validator" in vars(self):
            cloned.validator = clone(self.validator, safe=False)
        return cloned

    def _tuning_defaults(self, task: Task) -> dict[str, Any]:
        """Values for parameters that the user left open, with each grid in them written as `{"grid": [...]}`."""
        return {}

    def _tuning_validator(self, task: Task) -> Validator:
        return SourceCV() if task.X_target is None else Reverse()

    def _tuning_sample(self, task: Task) -> tuple[Array, Task]:
        """The source rows that candidates are scored on, and the task of those rows."""
        return np.arange(len(task.y)), task

    def _tuning_trials(self, task: Task, sample: Task, judges: Judges) -> list[Trial] | None:
        """The trials of the method's own grids, if it has a quicker way to them than fitting each from the start."""
        return None
