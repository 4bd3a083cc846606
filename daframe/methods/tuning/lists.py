"""Whether a list that was given for a setting is its value, or a grid of values."""

import inspect
from collections.abc import Iterable, Mapping, Sequence
from enum import Enum, auto
from numbers import Number
from types import UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

import numpy as np
from sklearn.utils._param_validation import validate_parameter_constraints


class Takes(Enum):
    """What a setting's declaration says that it takes."""

    ONE_VALUE = auto()
    #: A list whose items are no lists, so that a list of lists is a grid.
    FLAT_LIST = auto()
    ANY_LIST = auto()
    UNDECLARED = auto()


def is_list(value: Any) -> bool:
    return isinstance(value, list | tuple | range) or (isinstance(value, np.ndarray) and value.ndim > 0)


def marked_grid(value: Any) -> list[Any] | None:
    """The values of `{grid: [a, b]}`, which is a grid for any setting."""
    if isinstance(value, Mapping) and set(value) == {"grid"} and is_list(value["grid"]):
        return list(value["grid"])
    return None


def declared(cls: type, name: str, value: Any) -> Takes:
    """What the constructor's parameter takes, by its annotation, scikit-learn's constraints on it, or its default."""
    parameter = inspect.signature(cls).parameters.get(name)
    default: Any = None if parameter is None else parameter.default
    constraints = getattr(cls, "_parameter_constraints", {}).get(name)
    if isinstance(constraints, list) and not _satisfies(constraints, value):
        return Takes.ONE_VALUE
    annotated = annotation(cls, name)
    options = alternatives(annotated)
    if is_list(default):
        return Takes.FLAT_LIST if len(default) and not any(map(is_list, default)) else Takes.ANY_LIST
    if lists := [option for option in options if _is_list_type(option)]:
        items = [item for option in lists for item in get_args(option) or [Any] if item is not ...]
        return Takes.FLAT_LIST if all(item in (bool, int, float, str) for item in items) else Takes.ANY_LIST
    if isinstance(constraints, list):
        # Such as naive Bayes' alpha: one number, or one for each column.
        either = all(_satisfies(constraints, item) and not is_list(item) for item in value)
        return Takes.UNDECLARED if either else Takes.ANY_LIST
    if annotated is None:
        return Takes.ONE_VALUE if isinstance(default, Number) else Takes.UNDECLARED
    return Takes.UNDECLARED if Any in options or object in options else Takes.ONE_VALUE


def alternatives(annotated: Any) -> tuple[Any, ...]:
    """The members of a union, or else the one type."""
    return get_args(annotated) if get_origin(annotated) in (Union, UnionType) else (annotated,)


def annotation(cls: type, name: str) -> Any:
    """That of the constructor's parameter, or None."""
    try:
        return get_type_hints(inspect.unwrap(cls.__init__)).get(name)  # type: ignore[misc]
    except NameError:  # Names that are imported for the type checker only.
        return None


def _is_list_type(option: Any) -> bool:
    origin = get_origin(option) or option
    if not isinstance(origin, type) or issubclass(origin, str | bytes | Mapping):
        return False
    return issubclass(origin, Iterable | Sequence)


def _satisfies(constraints: list[Any], value: Any) -> bool:
    try:
        validate_parameter_constraints({"value": constraints}, {"value": value}, "")
    except ValueError:
        return False
    return True
