"""Names → plugins, with lazy discovery of built-ins, entry points and the plugins/ folder."""

import inspect
import pkgutil
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property, partial
from importlib import import_module, metadata
from pathlib import Path
from typing import Any, TypeVar

from daframe import plugin_folder
from daframe.errors import DaframeError, unknown

#: Each kind's package. It exports the contract under the kind's name, capitalised.
KINDS = {
    "dataset": "daframe.datasets",
    "encoder": "daframe.encoders",
    "similarity": "daframe.similarities",
    "matcher": "daframe.matchers",
    "solver": "daframe.solvers",
    "validator": "daframe.validators",
    "divergence": "daframe.divergences",
    "method": "daframe.methods",
    "study": "daframe.reporting.studies",
    "learner": "daframe.learners",
    "aligner": "daframe.aligners",
    "quantifier": "daframe.quantifiers",
    "refiner": "daframe.refiners",
}
#: The kinds that are chosen at the top of a config. The others are named in a method's settings.
GROUPS = ("dataset", "similarity", "matcher", "solver", "validator", "divergence", "encoder", "method")
#: The groups whose part goes to the method, as its constructor's parameter of the same name.
METHOD_PARTS = ("similarity", "matcher", "solver", "validator")
#: What a plugin may ask the experiment for, by listing its constructor's parameter in the class attribute `receives`.
#: The first give away target labels, so a plugin that asks for one is an oracle.
ORACLE_INPUTS = ("y_target", "pairs")
DATASET_INPUTS = (*ORACLE_INPUTS, "marginals")
#: scikit-learn's conventional parameters, which an experiment fills in and which are therefore no keys of its config.
SUPPLIED = ("random_state", "n_jobs", "preprocessor")
ENTRY_POINT_GROUP = "daframe.plugins"

Class = TypeVar("Class", bound=type)


@dataclass(frozen=True)
class Plugin:
    """A class under a name. `presets` replace defaults of its constructor."""

    kind: str
    name: str
    cls: type
    presets: Mapping[str, Any]

    @cached_property
    def parameters(self) -> dict[str, Any]:
        """The constructor's parameters with their defaults; `inspect.Parameter.empty` marks a required one."""
        found = inspect.signature(self.cls).parameters.values()
        named = {p.name: p.default for p in found if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)}
        return named | dict(self.presets)

    @property
    def receives(self) -> tuple[str, ...]:
        """The parameters for which the class asks the experiment."""
        return tuple(getattr(self.cls, "receives", ()))

    @property
    def settings(self) -> list[str]:
        """The constructor's parameters that the experiment doesn't fill in."""
        filled = (*SUPPLIED, *(name for name in self.receives if name in DATASET_INPUTS))
        return [key for key in self.parameters if key not in filled]

    @property
    def keys(self) -> list[str]:
        """The settings that a config has below the plugin's kind. A method's parts are groups of their own."""
        parts = (*METHOD_PARTS, "encoder") if self.kind == "method" else ()
        return [key for key in self.settings if key not in parts]

    def takes(self, part: str) -> bool:
        """Whether a method can use a part of that kind. Every method takes a validator."""
        return part == "validator" or part in self.parameters

    @property
    def oracle(self) -> bool:
        return any(name in ORACLE_INPUTS for name in self.receives)

    @property
    def built_in(self) -> bool:
        return self.cls.__module__.startswith("daframe.")

    @property
    def origin(self) -> str:
        """ "built-in", or the file that defines the class."""
        module = self.cls.__module__
        return "built-in" if self.built_in else getattr(sys.modules.get(module), "__file__", None) or module

    def build(self, **settings: Any) -> Any:
        if strange := [key for key in settings if key not in self.parameters]:
            raise unknown(f"key of {self.kind}={self.name}:", strange[0], self.settings)
        for key, default in self.parameters.items():
            if default is inspect.Parameter.empty and key not in settings:
                raise DaframeError(f"{self.kind}={self.name} needs a value for {self.kind}.{key}.")
        return self.cls(**{**self.presets, **settings})


_plugins: dict[tuple[str, str], list[Plugin]] = {}
_loaded: set[str] = set()
_broken: dict[str, str] = {}


def register(kind: str, name: str, **presets: Any) -> Callable[[Class], Class]:
    """Make a class available as the plugin `kind=name`.

    Parameters
    ----------
    kind, name
        Such as `similarity` and `cauchy`. The class must derive from the kind's contract.
    **presets
        Replace defaults of the constructor, so that one class can serve under several names.

    Returns
    -------
    callable
        The class decorator.
    """
    if kind not in KINDS:
        raise unknown("plugin kind", kind, KINDS)

    def add(cls: Class) -> Class:
        # A notebook cell that runs again defines the same plugin anew, which is no clash.
        identity = cls.__module__, cls.__qualname__
        others = [p for p in _plugins.get((kind, name), []) if (p.cls.__module__, p.cls.__qualname__) != identity]
        _plugins[kind, name] = [*others, Plugin(kind, name, cls, presets)]
        return cls

    return add


def contract(kind: str) -> type:
    """The base class of a kind's plugins."""
    return getattr(import_module(KINDS[kind]), kind.capitalize())


def get(kind: str, name: str) -> Plugin:
    """The plugin of that name. Other people's code is loaded only when no built-in answers."""
    _load_built_ins(kind)
    if not _plugins.get((kind, name)):
        discover()
    found = _plugins.get((kind, name))
    if not found:
        error = unknown(kind, name, sorted({plugin.name for plugin in plugins(kind)}))
        raise DaframeError(
            " ".join([str(error), *(f"{where} failed to load: {why}." for where, why in _broken.items())])
        )
    if len(found) > 1:
        both = " and ".join(f"{plugin.cls.__qualname__} ({plugin.origin})" for plugin in found)
        raise DaframeError(f"Two plugins are named {kind}={name}: {both}. Rename one.")
    if not issubclass(found[0].cls, contract(kind)):
        raise DaframeError(f"{kind}={name} ({found[0].origin}) must derive from {KINDS[kind]}.{kind.capitalize()}.")
    return found[0]


def plugins(kind: str) -> list[Plugin]:
    """All plugins of a kind, by name. Two that share a name are both listed."""
    _load_built_ins(kind)
    discover()
    return [plugin for key in sorted(_plugins) if key[0] == kind for plugin in _plugins[key]]


def broken() -> dict[str, str]:
    """The files and entry points that failed to load, with their errors."""
    discover()
    return dict(_broken)


def make(kind: str, spec: Any) -> Any:
    """Build a part.

    Parameters
    ----------
    kind
        Such as `solver`.
    spec
        A plugin's name, a mapping of `name` and settings, or the part itself.

    Returns
    -------
    object
        An instance of the kind's contract.
    """
    if isinstance(spec, str):
        return get(kind, spec).build()
    if isinstance(spec, Mapping) and "name" in spec:
        return get(kind, spec["name"]).build(**{key: value for key, value in spec.items() if key != "name"})
    if not isinstance(spec, contract(kind)):
        raise DaframeError(f"{kind} must be a name or a {KINDS[kind]}.{kind.capitalize()}, not {spec!r}.")
    return spec


def name_of(part: object) -> str:
    """`kind=name` for a registered part, else its class name: for messages."""
    names = (f"{kind}={name}" for (kind, name), found in _plugins.items() if any(p.cls is type(part) for p in found))
    return next(names, type(part).__name__)


def discover() -> None:
    """Load the installed packages' entry points and the files in ./plugins, each once."""
    for entry in _entry_points():
        _load(f"{entry.value} (an entry point of {entry.dist.name if entry.dist else 'a package'})", entry.load)
    folder = Path("plugins").resolve()
    for path in sorted(folder.glob("*.py")):
        if str(path) not in _loaded and plugin_folder.is_plugin_file(path):
            _importer.serve(folder)
            _load(str(path), partial(plugin_folder.run_file, path))


@cache
def _entry_points() -> tuple[metadata.EntryPoint, ...]:
    return tuple(metadata.entry_points(group=ENTRY_POINT_GROUP))


@cache
def _load_built_ins(kind: str) -> None:
    if kind not in KINDS:
        raise unknown("plugin kind", kind, KINDS)
    for module in pkgutil.iter_modules(import_module(KINDS[kind]).__path__):
        import_module(f"{KINDS[kind]}.{module.name}")


def _load(where: str, load: Callable[[], object]) -> None:
    if where in _loaded:
        return
    _loaded.add(where)
    before = {id(plugin) for found in _plugins.values() for plugin in found}
    try:
        load()
    except (Exception, SystemExit) as error:
        _broken[where] = f"{type(error).__name__}: {error}"
        # The plugins of a sound file stay, also if the broken one was the first to import it.
        sound = _loaded - _broken.keys()
        for found in _plugins.values():
            found[:] = [plugin for plugin in found if plugin.built_in or id(plugin) in before or plugin.origin in sound]


def _import_file(path: Path) -> None:
    """Load a plugin file that another one imports."""
    _load(str(path), partial(plugin_folder.run_file, path))
    if str(path) in _broken:
        raise ImportError(f"{path.name} failed to load: {_broken[str(path)]}")


_importer = plugin_folder.FolderImporter(_import_file)
