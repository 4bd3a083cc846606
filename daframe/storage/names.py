"""How a file names a class or a function, and which names are trusted.

A name is `stored:NAME` for a class marked with `@stored`, `plugin:KIND=NAME` for a plugin, or `import:MODULE:NAME` for
other people's code.
"""

import inspect
import pkgutil
import sys
from collections.abc import Iterator
from importlib import import_module
from typing import Any

from sklearn import config_context

import daframe
from daframe import registry, stored
from daframe.errors import DaframeError
from daframe.storage import libraries

#: These are slow to import, and have no stored class that `daframe.methods` doesn't import.
NOT_SEARCHED = ("cli", "config", "datasets", "reporting", "solvers", "sweeps", "testing", "tracking")


class UntrustedError(DaframeError):
    """A class or a function that a model may not hold."""

    def __init__(self, path: str) -> None:
        super().__init__(
            f"it holds {path}, which daframe won't load. If a plugin made it, install the plugin (or run beside its "
            "plugins/ folder) and list other libraries' types in the plugin's `stored_types`."
        )


def name_of(thing: Any) -> str:
    """The name from which `find` gives this class or function back."""
    for name, cls in stored.CLASSES.items():
        if cls is thing:
            return f"stored:{name}"
    if isinstance(thing, type) and (plugin := _plugin_of(thing)):
        return f"plugin:{plugin.kind}={plugin.name}"
    module, name = libraries.public_module(thing), getattr(thing, "__name__", repr(thing))
    if imported(module, name) is not thing:
        raise UntrustedError(f"{module}.{name}")
    return f"import:{module}:{name}"


def find(name: str) -> Any:
    """The class or function of that name, if it is trusted."""
    match name.split(":", 1):
        case ["stored", stored_name]:
            return stored_class(stored_name)
        case ["plugin", plugin]:
            return registry.get(*plugin.split("=", 1)).cls
        case ["import", path]:
            return imported(*path.split(":"))
    raise UntrustedError(name)


def is_foreign(cls: type) -> bool:
    """Whether the class's code is a plugin's or a library's, which may have changed since a file was written."""
    return cls.__module__.partition(".")[0] not in ("daframe", *sys.stdlib_module_names)


def stored_class(name: str) -> type:
    """The class marked `@stored(name)`, wherever its code now is."""
    modules = _modules_of_models()
    while name not in stored.CLASSES:
        module = next(modules, None)
        if module is None:
            raise DaframeError(f"it holds a part called {name!r}, which needs a newer daframe.")
        import_module(module)
    return stored.CLASSES[name]


def imported(module: str, name: str) -> Any:
    """A class or function of a library or a plugin. No module is imported only because a file names it."""
    found = libraries.trusted(module, name)
    if found is not None:
        return found
    if f"{module}.{name}" in listed_types():
        # Importing SKADA, for one, changes scikit-learn's settings for the whole process.
        with config_context():
            return getattr(import_module(module), name)
    if module in {plugin.cls.__module__ for plugin in _plugins() if not plugin.built_in}:
        found = getattr(sys.modules[module], name, None)
        # A module also holds whatever it imports, such as Path.
        if inspect.isclass(found) and found.__module__ == module:
            return found
    raise UntrustedError(f"{module}.{name}")


def listed_types() -> set[str]:
    """The dotted paths that the installed plugins list in `stored_types`."""
    return {path for plugin in _plugins() for path in getattr(plugin.cls, "stored_types", ())}


def _plugins() -> list[registry.Plugin]:
    return [plugin for kind in registry.KINDS for plugin in registry.plugins(kind)]


def _plugin_of(cls: type) -> registry.Plugin | None:
    # A contract's package is imported with any class that derives from it, so the other kinds needn't be loaded.
    kinds = [kind for kind, package in registry.KINDS.items() if package in sys.modules]
    candidates = (
        plugin for kind in kinds if issubclass(cls, registry.contract(kind)) for plugin in registry.plugins(kind)
    )
    return next((plugin for plugin in candidates if plugin.cls is cls), None)


def _modules_of_models() -> Iterator[str]:
    for top in pkgutil.iter_modules(daframe.__path__):
        if top.name not in NOT_SEARCHED and not top.name.startswith("_"):
            package = f"daframe.{top.name}"
            yield package
            if top.ispkg:
                yield from (each.name for each in pkgutil.walk_packages(import_module(package).__path__, f"{package}."))
