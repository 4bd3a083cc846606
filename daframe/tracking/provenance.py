"""What made a result: the code, the libraries and the commit."""

import hashlib
import platform
import shutil
import subprocess
import sys
import uuid
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from daframe import registry
from daframe.encoders import outside_influences
from daframe.tracking import libraries
from daframe.tracking.digests import INCIDENTAL, digest
from daframe.tracking.sources import PACKAGE, imported_names, source_files

LIBRARIES = ("daframe", "numpy", "scipy", "scikit-learn", "pandas", "highspy", "cvxpy", "numba", "lightgbm", "mlflow")
#: The packages that no number depends on.
_PRESENTATION = ("cli", "config", "reporting", "sweeps", "testing", "tracking")


def config_digest(config: Mapping[str, Any]) -> str:
    return digest({key: value for key, value in config.items() if key not in INCIDENTAL})


def data_digest(config: Mapping[str, Any], digests: Mapping[str, str] | None) -> str:
    """Of the domains' digests and of the file of labels, which an audit reads apart from them."""
    labels = Path((config.get("labels") or {}).get("file") or "").expanduser()
    return digest([digests, _file_digests({labels}) if labels.is_file() else None])


def code_digest(config: Mapping[str, Any]) -> str:
    """Of daframe's source, the libraries' versions, and the source of other people's plugins that the config names."""
    plugins = [_plugin_digest(plugin.cls) for plugin in foreign_plugins(config)]
    versions = _versions() | part_libraries(config)
    return digest([own_source_digest(), versions, plugins, outside_influences(config.get("encoder"))])


def part_libraries(config: Mapping[str, Any]) -> dict[str, str]:
    """The versions of the libraries that the plugins are or import, and of those that a part's settings name.

    `method=skada` names one, and so does `method.classifier=xgboost.XGBClassifier`.
    """
    parts = [config.get(kind) for kind in registry.GROUPS if kind != "dataset"]
    modules = {text.partition(".")[0] for text in _texts(parts)}
    for plugin in foreign_plugins(config):
        modules |= {plugin.cls.__module__.partition(".")[0], *_plugin_imports(plugin.cls)}
    return libraries.versions_of(modules)


def plugin_files(config: Mapping[str, Any]) -> dict[Path, bytes]:
    """The source of other people's plugins that the config names, as this process first read it."""
    return {path: text for plugin in foreign_plugins(config) for path, text in _plugin_source(plugin.cls).items()}


def plugin_versions(config: Mapping[str, Any]) -> dict[str, str]:
    """For each part that names other people's plugins, `their names@a digest of their source`."""
    named = {kind: foreign_plugins({kind: config.get(kind)}) for kind in registry.GROUPS if kind != "dataset"}
    return {
        kind: f"{' '.join(p.name for p in plugins)}@{digest([_plugin_digest(p.cls) for p in plugins])[:8]}"
        for kind, plugins in named.items()
        if plugins
    }


def foreign_plugins(config: Mapping[str, Any]) -> list[registry.Plugin]:
    """Any text in a part's settings may name a plugin, as `similarity.base` does."""
    names = set(_texts([config.get(kind) for kind in registry.GROUPS]))
    kinds = (kind for kind in registry.KINDS if kind != "study")  # A study changes no result.
    return [p for kind in kinds for p in registry.plugins(kind) if not p.built_in and p.name in names]


def tags() -> dict[str, str]:
    """The versions, and the commit of the working directory if it is in a git repository."""
    found = {f"version.{name}": version for name, version in _versions().items()}
    if commit := _git("rev-parse", "HEAD"):
        found["mlflow.source.git.commit"] = commit
        found["daframe.git.dirty"] = str(bool(_git("status", "--porcelain", "--untracked-files=no"))).lower()
    return found


def _git(*arguments: str) -> str:
    if not shutil.which("git"):
        return ""
    done = subprocess.run(["git", "--no-optional-locks", *arguments], capture_output=True, text=True, errors="replace")
    return "" if done.returncode else done.stdout.strip()


def _versions() -> dict[str, str]:
    main = {name: version for name, version in libraries.installed().items() if name in LIBRARIES}
    return {"python": platform.python_version()} | main


# Cached, like the imports themselves: a file that is edited later is not the code that this process runs.
@cache
def own_source_digest() -> str:
    files = (path for path in PACKAGE.rglob("*.py") if path.relative_to(PACKAGE).parts[0] not in _PRESENTATION)
    return digest(_file_digests(set(files)))


@cache
def _plugin_source(cls: type) -> dict[Path, bytes]:
    module = sys.modules.get(cls.__module__)
    if module is None or not getattr(module, "__file__", None):
        return {}
    return {path: path.read_bytes() for path in source_files(module)}


@cache
def _plugin_imports(cls: type) -> set[str]:
    return set().union(*map(imported_names, _plugin_source(cls)))


@cache
def _plugin_digest(cls: type) -> str:
    if not (source := _plugin_source(cls)):
        return uuid.uuid4().hex  # A class from a notebook has no source to compare, so it matches only itself.
    return digest(sorted(hashlib.sha256(content).hexdigest() for content in source.values()))


def _file_digests(files: set[Path]) -> list[str]:
    return sorted(hashlib.sha256(path.read_bytes()).hexdigest() for path in files)


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping | list):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _texts(item)
