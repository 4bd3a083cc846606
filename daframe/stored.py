"""The names under which a saved model holds daframe's own objects, so that their code can move."""

from collections.abc import Callable
from typing import TypeVar

Class = TypeVar("Class", bound=type)

CLASSES: dict[str, type] = {}


def stored(name: str) -> Callable[[Class], Class]:
    """Class decorator for a part of a model that is no plugin. The name and the attributes are the file's format."""

    def add(cls: Class) -> Class:
        CLASSES[name] = cls
        return cls

    return add
