"""A method's validator, and its candidates. These are functions, so that no plugin's own name can hide one."""

import copy
import inspect
from collections.abc import Mapping
from typing import Any, TypeVar

from sklearn.base import BaseEstimator, clone

from daframe import registry
from daframe.errors import DaframeError
from daframe.methods.tuning.trials import Judges
from daframe.methods.tuning.tunable import Tunable
from daframe.methods.tuning.variants import Expansion, Variant
from daframe.task import Task
from daframe.validators import SCORINGS, Validator

AnyMethod = TypeVar("AnyMethod", bound=Tunable)


def given_validator(method: Tunable) -> Validator | None:
    """The one that the user or the constructor's default names."""
    given = method.validator
    if given is None or given == "auto":
        return None
    parameter = inspect.signature(type(method)).parameters.get("validator")
    is_default = parameter is not None and isinstance(given, str) and given == parameter.default
    if is_default and given not in [plugin.name for plugin in registry.plugins("validator")]:
        return None  # A word that the method interprets itself.
    return registry.make("validator", given)


def validator_for(method: Tunable, task: Task) -> Validator:
    return given_validator(method) or method._tuning_validator(task)


def judges_of(method: Tunable, validators: Mapping[str, Validator], sample: Task) -> Judges:
    scoring = SCORINGS.get(str(getattr(method, "scoring", None)), SCORINGS["accuracy"])
    for validator in validators.values():
        if validator.needs_target:
            require_target(validator, sample)
    return {name: validator.judge(sample, scoring) for name, validator in validators.items()}


def require_target(part: object, task: Task) -> None:
    if task.X_target is None:
        raise DaframeError(f"{registry.name_of(part)} needs unlabelled target rows: call fit(X, y, X_target=...).")


def expansion_for(method: Tunable) -> Expansion:
    given = given_validator(method) is not None
    return Expansion(given, keeps_similarity_lists=method.tunes_itself or (method.tunes_widths and not given))


def variants_of(method: Tunable, expansion: Expansion) -> list[Variant]:
    return expansion.of_settings(type(method), method.get_params(deep=False))


def candidates_of(method: AnyMethod) -> list[AnyMethod]:
    """The method with each combination of the values in the grids that it was given."""
    variants = variants_of(method, expansion_for(method))
    return [with_settings(method, each.value) if each.value else method for each in variants]


def check_candidates(method: Tunable) -> None:
    for candidate in candidates_of(method):
        candidate.check_parts()


def shared_class_weight(method: Tunable) -> Any:
    """None if it is a grid: each candidate then has its own."""
    class_weight = getattr(method, "class_weight", None)
    variants = Expansion(False, False).of_settings(type(method), {"class_weight": class_weight})
    return None if variants[0].picked else class_weight


def with_settings(method: AnyMethod, values: Mapping[str, Any]) -> AnyMethod:
    """A copy with these settings. It shares the fitted preparation, and no estimator that a fit might change."""
    copied = copy.copy(method)
    for name, value in (method.get_params(deep=False) | dict(values)).items():
        if name not in method.shared_settings:
            setattr(copied, name, clone(value) if isinstance(value, BaseEstimator) else value)
    return copied


def choose(method: Tunable, values: Mapping[str, Any]) -> None:
    """Put these values in place of their grids, until `restore_grids`."""
    grids = {name: getattr(method, name) for name in values}
    for name, value in values.items():
        setattr(method, name, value)
    if grids:
        method._tuning_grids = grids


def restore_grids(method: Tunable) -> None:
    for name, grid in method._tuning_grids.items():
        setattr(method, name, grid)
