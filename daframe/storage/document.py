"""A value ↔ a JSON document and a list of arrays.

Text, whole and finite numbers, booleans, None and lists stand for themselves. Anything else is one of

    {"array": INDEX}                     an array of the list
    {"object": INDEX}                    an entry of the document's `objects`: a class's name and the object's parts
    {"name": NAME}                       a class or a function
    {"dict": {KEY: VALUE}}               a dict whose keys are text
    {"type": TAG, "fields": {...}}       one of `values.TYPES`

An array or an object that is held twice is stored once.
"""

import inspect
import math
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from daframe.arrays import Array
from daframe.errors import DaframeError
from daframe.storage import names, objects
from daframe.storage.values import TYPES


class DocumentEncoder:
    """Collects the `objects` and `arrays` of the values that it encodes. It refuses what `DocumentDecoder` would."""

    def __init__(self) -> None:
        self.objects: list[dict[str, Any]] = []
        self.arrays: list[Array] = []
        self._name_of: Callable[[Any], str] = cache(names.name_of)
        # By id. The value is kept too, so that no later one can get its id.
        self._done: dict[int, tuple[Any, dict[str, int]]] = {}
        self._unfinished: set[int] = set()

    def encode(self, value: Any) -> Any:
        if value is None or type(value) in (bool, int, str) or (type(value) is float and math.isfinite(value)):
            return value
        if id(value) in self._done:
            return self._done[id(value)][1]
        if id(value) in self._unfinished:
            raise DaframeError(f"it holds a {type(value).__name__} that refers to itself.")
        self._unfinished.add(id(value))
        node = self._compound(value)
        self._unfinished.remove(id(value))
        return node

    def _compound(self, value: Any) -> Any:
        if type(value) is list:
            return [self.encode(item) for item in value]
        if type(value) is dict and all(type(key) is str for key in value):
            return {"dict": self._each(value)}
        if type(value) in (np.ndarray, np.memmap) and not value.dtype.hasobject:
            self.arrays.append(value)
            return self._remember(value, {"array": len(self.arrays) - 1})
        for tag, kind in TYPES.items():
            if kind.matches(value):
                return {"type": tag, "fields": self._each(kind.fields(value))}
        if isinstance(value, type | np.ufunc) or inspect.isroutine(value):
            return {"name": self._name_of(value)}
        record = {"class": self._name_of(type(value)), "parts": self._each(objects.take_apart(value))}
        self.objects.append(record)
        return self._remember(value, {"object": len(self.objects) - 1})

    def _each(self, fields: dict[str, Any]) -> dict[str, Any]:
        return {key: self.encode(value) for key, value in fields.items()}

    def _remember(self, value: Any, node: dict[str, int]) -> dict[str, int]:
        self._done[id(value)] = value, node
        return node


def objects_in(value: Any) -> list[Any]:
    """The objects and arrays that a value holds, at any depth."""
    encoder = DocumentEncoder()
    encoder.encode(value)
    return [part for part, _ in encoder._done.values()]


class DocumentDecoder:
    """Builds values from what a `DocumentEncoder` collected. `read_array` gives the array of an index."""

    def __init__(self, records: list[dict[str, Any]], read_array: Callable[[int], Array]) -> None:
        self._records = records
        self._find = cache(names.find)
        self._array = cache(read_array)
        self._objects: dict[int, Any] = {}

    def decode(self, node: Any) -> Any:
        match node:
            case list():
                return [self.decode(item) for item in node]
            case {"array": index}:
                return self._array(index)
            case {"object": index}:
                return self._object(index)
            case {"name": name}:
                return self._find(name)
            case {"dict": entries}:
                return self._each(entries)
            case {"type": tag, "fields": fields}:
                return TYPES[tag].build(**self._each(fields))
            case dict():
                raise DaframeError(f"it is damaged: a value has the unknown keys {sorted(node)}.")
        return node

    def _each(self, fields: dict[str, Any]) -> dict[str, Any]:
        return {key: self.decode(node) for key, node in fields.items()}

    def _object(self, index: int) -> Any:
        if index not in self._objects:
            record = self._records[index]
            # The class comes first: its module imports those of its parts.
            cls = self._find(record["class"])
            self._objects[index] = objects.assemble(cls, **self._each(record["parts"]))
        return self._objects[index]
