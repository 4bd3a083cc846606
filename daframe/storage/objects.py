"""An object ↔ its parts, which are again values that can be stored."""

import inspect
from collections import defaultdict
from contextlib import suppress
from enum import Enum
from functools import cache
from typing import Any

from sklearn.base import BaseEstimator

from daframe.storage import scikit_learn
from daframe.storage.checks import require


def take_apart(thing: Any) -> dict[str, Any]:
    """The arguments of `assemble`, but for the class."""
    cls = type(thing)
    if isinstance(thing, Enum):
        return {"arguments": (thing.value,)}
    if isinstance(thing, tuple) and hasattr(thing, "_fields"):
        return {"arguments": tuple(thing)}
    if isinstance(thing, dict):
        arguments = (thing.default_factory,) if isinstance(thing, defaultdict) else ()
        return {"arguments": arguments, "entries": dict(thing)}
    if isinstance(thing, list | set | frozenset | tuple):
        return {"arguments": (list(thing),)}
    constructor, arguments, *rest = thing.__reduce_ex__(2)
    if constructor is cls:
        return {"arguments": arguments, "state": rest[0] if rest else None}
    if scikit_learn.is_compiled_loss(cls):
        return {"arguments": ()}
    state = thing.__getstate__()
    return {"state": scikit_learn.portable_state(cls, state) if isinstance(state, dict) else state}


def assemble(
    cls: type, state: Any = None, arguments: tuple[Any, ...] | None = None, entries: dict[Any, Any] | None = None
) -> Any:
    """An object of a trusted class with this state. Its constructor runs only if there are `arguments`."""
    require(isinstance(cls, type), "an object's class is a function")
    thing: Any = cls.__new__(cls) if arguments is None else cls(*arguments)  # type: ignore[call-overload]
    for key, value in (entries or {}).items():
        thing[key] = value
    if isinstance(state, dict) and issubclass(cls, BaseEstimator):
        # A parameter that came after the file was written has its default.
        state = scikit_learn.current_state(cls, _defaults(cls) | state, _defaults(cls))
    if isinstance(state, dict) and cls.__module__.startswith("sklearn."):
        require(not any(callable(getattr(cls, key, None)) for key in state), "an estimator's method is replaced")
    if state is not None:
        _set_state(thing, state)
    scikit_learn.complete(thing)
    return thing


def _set_state(thing: Any, state: Any) -> None:
    if hasattr(thing, "__setstate__"):
        thing.__setstate__(state)
        return
    attributes, slots = state if isinstance(state, tuple) else (state, {})
    if attributes:
        vars(thing).update(attributes)
    for name, value in slots.items():
        object.__setattr__(thing, name, value)


@cache
def _defaults(cls: type) -> dict[str, Any]:
    # A class that writes its own state decides itself what that holds.
    if cls.__setstate__ is BaseEstimator.__setstate__:  # type: ignore[attr-defined]
        with suppress(ValueError):
            parameters = inspect.signature(cls).parameters.values()
            return {p.name: p.default for p in parameters if p.default is not p.empty and not hasattr(cls, p.name)}
    return {}
