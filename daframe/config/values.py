"""A setting's value, checked against the annotation of the parameter that takes it."""

import math
from collections.abc import Mapping, Sequence
from pathlib import PurePath
from types import NoneType
from typing import Any, Literal, get_args, get_origin

import numpy as np

from daframe.errors import DaframeError
from daframe.methods.tuning.lists import alternatives, annotation, marked_grid
from daframe.registry import Plugin

_WORDS = {bool: "true or false", int: "a whole number", float: "a number", str: "text", NoneType: "null"}


def plain(value: Any) -> Any:
    """A default as YAML and JSON can hold it. Raises TypeError for any other object."""
    if isinstance(value, np.generic | np.ndarray):
        return plain(value.tolist())
    if isinstance(value, PurePath):
        return str(value)
    if type(value) in _WORDS:
        return value
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, Mapping):
        return {plain(key): plain(item) for key, item in value.items()}
    raise TypeError(type(value))


def annotation_of(plugin: Plugin, name: str) -> Any:
    return annotation(plugin.cls, name) or like(plugin.parameters[name])


def like(default: Any) -> Any:
    """The type to expect where there is only a default. Text and None say little about what else is allowed."""
    if isinstance(default, bool):
        return bool
    if isinstance(default, int | float):
        return (int | float if isinstance(default, int) else float) | None
    return Any


def convert(key: str, value: Any, expected: Any, text: str | None = None) -> Any:
    """The value as the expected type. `text` is how it was written, which is what a parameter for text gets."""
    options = alternatives(expected)
    if isinstance(value, float) and math.isnan(value) and str not in options:
        raise DaframeError(f"{key} must not be nan.")
    if any(_fits(value, option) for option in options):
        return value
    number = type(value) in (int, float)
    if number and float in options:
        return float(value)
    if number and int in options and float(value).is_integer():
        return int(value)
    if (number or isinstance(value, bool)) and str in options:
        return text or str(value)
    for option in options:
        if isinstance(value, list) and _is_list(option):
            return [convert(f"Each item of {key}", item, _item_type(option)) for item in value]
    raise DaframeError(f"{key} must be {' or '.join(dict.fromkeys(map(_words, options)))}, not {value!r}.")


def convert_grid(key: str, value: Any, expected: Any, text: str | None = None) -> Any:
    """`convert`, which also takes a grid of such values: a list, or `{grid: [...]}`."""
    if (marked := marked_grid(value)) is not None:
        return {"grid": [convert(f"Each value in the grid of {key}", item, expected) for item in marked]}
    try:
        return convert(key, value, expected, text)
    except DaframeError:
        is_flat = isinstance(value, list) and not any(isinstance(item, list) for item in value)
        if not isinstance(value, list) or (is_flat and any(map(_is_list, alternatives(expected)))):
            raise
    return [convert(f"Each value in the grid of {key}", item, expected) for item in value]


def _fits(value: Any, option: Any) -> bool:
    origin = get_origin(option) or option
    if origin is Literal:
        return value in get_args(option)
    if origin in _WORDS:
        return type(value) is origin
    if origin in (dict, Mapping):
        return isinstance(value, dict)
    if isinstance(origin, type) and issubclass(origin, PurePath):
        return isinstance(value, str)
    return not _is_list(option)  # Of other types, the plugin is the judge.


def _is_list(option: Any) -> bool:
    return (get_origin(option) or option) in (list, tuple, Sequence)


def _item_type(option: Any) -> Any:
    items = [item for item in get_args(option) if item is not ...]
    return items[0] if len(items) == 1 else Any


def _words(option: Any) -> str:
    if get_origin(option) is Literal:
        return " or ".join(map(repr, get_args(option)))
    if _is_list(option):
        return "a list such as [a,b]"
    return _WORDS.get(option, "a mapping such as {a:1}" if _fits({}, option) else "a path")
