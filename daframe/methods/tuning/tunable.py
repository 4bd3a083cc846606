"""What makes every method tunable: grids among its parameters, and a validator."""

import copy
import inspect
from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, clone

from daframe import registry
from daframe.arrays import Array
from daframe.errors import DaframeError
from daframe.methods.tuning.trials import Judges, Trial
from daframe.methods.tuning.variants import Expansion, Variant
from daframe.task import Task
from daframe.validators import SCORINGS, Reverse, SourceCV, Validator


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
        `_fit` searches grids of its own with the validator, and sets `validation_`.
    tunes_widths
        `_fit` chooses from a list of its similarity's widths, even without a validator.
    shared_settings
        These can't be grids, as all candidates share the prepared rows, the seed and what scores them.
    validation_ : list of dict
        If a validator was used, one record a candidate: its settings, its `score` and whether it was `selected`.
    """

    tunes_itself: ClassVar[bool] = False
    tunes_widths: ClassVar[bool] = False
    shared_settings: ClassVar[tuple[str, ...]] = (*registry.SUPPLIED, "encoder", "validator", "scoring")

    validator: Any = "auto"
    #: The parameters as they were given, where the attribute now holds a chosen value.
    _grids: Mapping[str, Any] = {}
    #: During the final fit, the `choice` of the best trial.
    _choice: Any = None

    def check_parts(self) -> None:
        """Raise DaframeError if the settings can't work together. Called before any work, for each candidate."""

    def check_candidates(self) -> None:
        for candidate in self.candidates():
            candidate.check_parts()

    def candidates(self) -> list[Self]:
        """The method with each combination of the values in the grids that it was given."""
        return [
            self._with(each.value) if each.value or self._grids else self for each in self._variants(self._expansion())
        ]

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return super().get_params(deep) | dict(self._grids)

    def set_params(self, **params: Any) -> Self:
        if "validator" in params:
            self.validator = params.pop("validator")
        return super().set_params(**params)

    def __setattr__(self, name: str, value: Any) -> None:
        if name in self._grids:  # A value that is set after a fit replaces the grid.
            self._grids = {key: grid for key, grid in self._grids.items() if key != name}
        super().__setattr__(name, value)

    def __sklearn_clone__(self) -> Self:
        cloned = super().__sklearn_clone__()
        if "validator" in vars(self):
            cloned.validator = clone(self.validator, safe=False)
        return cloned

    def _default_grids(self, task: Task) -> dict[str, Any]:
        """Values for parameters that the user left open, with each grid in them written as `{"grid": [...]}`."""
        return {}

    def _default_validator(self, task: Task) -> Validator:
        return SourceCV() if task.X_target is None else Reverse()

    def _tuning_sample(self, task: Task) -> tuple[Array, Task]:
        """The source rows that candidates are scored on, and the task of those rows."""
        return np.arange(len(task.y)), task

    def _own_trials(self, task: Task, sample: Task, judges: Judges) -> list[Trial] | None:
        """The trials of the method's own grids, if it has a quicker way to them than fitting each from the start."""
        return None

    def _given_validator(self) -> Validator | None:
        given = self.validator
        if given is None or given == "auto":
            return None
        parameter = inspect.signature(type(self)).parameters.get("validator")
        is_default = parameter is not None and isinstance(given, str) and given == parameter.default
        if is_default and given not in [plugin.name for plugin in registry.plugins("validator")]:
            return None  # A word that the method interprets itself.
        return registry.make("validator", given)

    def _validator_for(self, task: Task) -> Validator:
        return self._given_validator() or self._default_validator(task)

    def _judges(self, validators: Mapping[str, Validator], sample: Task) -> Judges:
        scoring = SCORINGS.get(str(getattr(self, "scoring", None)), SCORINGS["accuracy"])
        for validator in validators.values():
            if validator.needs_target:
                require_target(validator, sample)
        return {name: validator.judge(sample, scoring) for name, validator in validators.items()}

    def _expansion(self) -> Expansion:
        given = self._given_validator() is not None
        return Expansion(given, keeps_similarity_lists=self.tunes_itself or (self.tunes_widths and not given))

    def _variants(self, expansion: Expansion) -> list[Variant]:
        return expansion.of_settings(type(self), self.get_params(deep=False))

    def _shared_class_weight(self) -> Any:
        """None if it is a grid: each candidate then has its own."""
        class_weight = getattr(self, "class_weight", None)
        variants = self._expansion().of_settings(type(self), {"class_weight": class_weight})
        return None if variants[0].picked else class_weight

    def _with(self, values: Mapping[str, Any]) -> Self:
        """A copy with these settings. It shares the fitted preparation, and no setting that a fit might change."""
        settings = {
            name: value for name, value in self.get_params(deep=False).items() if name not in self.shared_settings
        }
        copied = copy.copy(self)
        for name, value in (settings | dict(values)).items():
            setattr(copied, name, clone(value, safe=False) if isinstance(value, BaseEstimator) else value)
        return copied

    def _choose(self, values: Mapping[str, Any]) -> None:
        grids = {name: getattr(self, name) for name in values}
        for name, value in values.items():
            setattr(self, name, value)
        if grids:
            self._grids = grids

    def _restore_grids(self) -> None:
        for name, grid in self._grids.items():
            setattr(self, name, grid)


def require_target(part: object, task: Task) -> None:
    if task.X_target is None:
        raise DaframeError(f"{registry.name_of(part)} needs unlabelled target rows: call fit(X, y, X_target=...).")
