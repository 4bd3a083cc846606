"""The table of what each of format 1's classes has become. An object's parts are migrated before the object."""

from collections.abc import Callable
from typing import Any

from daframe.storage import names
from daframe.storage.objects import assemble

State = dict[str, Any]
Build = Callable[[State], Any]
Upgrade = Callable[[State], State]

#: By a class's old path: its name today, as `names.find` takes it.
RENAMED: dict[str, str] = {}
#: By a class's old path: what builds today's object in its place.
REPLACED: dict[str, Build] = {}
#: By today's class: what brings its old attributes up to date.
UPGRADES: dict[type, Upgrade] = {}


def renamed(package: str, classes: dict[str, str]) -> None:
    """Declare today's names of classes that still exist, by their old paths within `package`."""
    RENAMED.update({f"{package}.{path}": name for path, name in classes.items()})


def replaces(path: str) -> Callable[[Build], Build]:
    """Decorate a function from the attributes of the class at this old path to any object."""

    def add(build: Build) -> Build:
        REPLACED[path] = build
        return build

    return add


def upgrades(cls: type) -> Callable[[Upgrade], Upgrade]:
    """Decorate a function from old attributes to today's. It also serves subclasses, such as users' plugins."""

    def add(upgrade: Upgrade) -> Upgrade:
        UPGRADES[cls] = upgrade
        return upgrade

    return add


def upgraded(cls: type, state: State) -> State:
    """The attributes after the upgrades of the class and of its bases, the most derived first."""
    for base in cls.__mro__:
        if base in UPGRADES:
            state = UPGRADES[base](state)
    return state


def build(name: str, state: State) -> Any:
    """An object with these attributes, of a class that this layer may not import: `build("stored:predictor", ...)`."""
    return assemble(names.find(name), state)
