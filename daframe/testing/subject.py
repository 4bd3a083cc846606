"""The plugin under test, and the small task that it is tried on."""

import inspect
from typing import Any

import numpy as np

from daframe import registry
from daframe.arrays import Array
from daframe.datasets import Domains
from daframe.task import Task


class ContractError(AssertionError):
    """A plugin breaks its kind's contract."""


def require(holds: object, rule: str) -> None:
    if not holds:
        raise ContractError(rule)


def close(first: Any, second: Any) -> bool:
    return np.shape(first) == np.shape(second) and np.allclose(first, second, rtol=1e-6, atol=1e-6)


def blobs(n_classes: int = 2) -> Domains:
    """Classes that are easy to tell apart, with values that aren't negative, and a target that is shifted a little."""
    rng = np.random.default_rng(0)

    def draw(n: int) -> tuple[Array, Array]:
        y = np.arange(n) % n_classes
        return np.abs(0.2 + np.eye(4)[y] + rng.normal(0, 0.1, (n, 4))), y

    (X, y), (X_target, y_target) = draw(72), draw(54)
    return Domains(X, y, X_target + 0.05, y_target, pairs=(X, X + 0.05))


def task_of(data: Domains) -> Task:
    return Task(data.X, data.y, np.ones(len(data.y)), np.unique(data.y), data.X_target)


class Subject:
    """A registered plugin with the settings to try it with.

    Parameters
    ----------
    kind, name
        As it was registered.
    **settings
        For its constructor.
    """

    def __init__(self, kind: str, name: str, /, **settings: Any) -> None:
        self.plugin = registry.get(kind, name)
        self.settings = settings

    def build(self, data: Domains | None = None) -> Any:
        """Build the plugin, with what an experiment would supply.

        Parameters
        ----------
        data
            That experiment's; by default the checks' own small domains.

        Returns
        -------
        object
            A new instance.
        """
        data = data or blobs()
        offered = {"y_target": data.y_target, "pairs": data.pairs}
        supplied: dict[str, Any] = {key: value for key, value in offered.items() if key in self.plugin.receives}
        if "random_state" in self.plugin.parameters:
            supplied["random_state"] = 0
        return self.plugin.build(**supplied | self.settings)


def constructor_only_stores(subject: Subject) -> None:
    """The constructor stores each parameter, unchanged, under its own name."""
    plugin = subject.plugin
    require("name" not in plugin.parameters, "No parameter may be called `name`: that key holds the plugin's name.")
    for name in plugin.receives:
        offered = (*registry.DATASET_INPUTS, "class_shares")
        require(name in offered, f"`receives` must be a tuple of names among {offered}, but it holds {name!r}.")
        require(name in plugin.parameters, f"`receives` lists `{name}`, which is no parameter of the constructor.")
    kinds = [parameter.kind for parameter in inspect.signature(plugin.cls).parameters.values()]
    require(inspect.Parameter.VAR_POSITIONAL not in kinds, "The constructor must name its parameters, without *args.")
    marks = {key: object() for key in plugin.parameters}
    try:
        built = plugin.cls(**marks)
    except Exception as error:
        raise ContractError(f"The constructor must only store its parameters, but it raised {error!r}.") from error
    for key, mark in marks.items():
        require(getattr(built, key, None) is mark, f"The constructor must store `{key}` unchanged as `self.{key}`.")
