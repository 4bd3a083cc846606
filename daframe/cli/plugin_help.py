"""What a plugin's docstrings say of it and of its settings."""

import inspect
import json
import re

from daframe.registry import Plugin

_PARAMETERS = re.compile(r"^Parameters\n-+\n(.*?)(?=^\w[\w ]*\n-+$|\Z)", re.MULTILINE | re.DOTALL)


def heading(plugin: Plugin) -> str:
    return f"{plugin.name} ({plugin.origin}{', oracle' if plugin.oracle else ''})"


def docstring(cls: type) -> str:
    """The class's own, as that of a base class would describe something else."""
    return inspect.cleandoc(cls.__doc__ or "")


def defaults(plugin: Plugin) -> list[str]:
    """Each setting as `KEY=DEFAULT`, with ??? for one that must be given."""

    def shown(default: object) -> str:
        if default is inspect.Parameter.empty:
            return "???"
        return default if isinstance(default, str) else json.dumps(default, separators=(",", ":"), default=repr)

    return [f"{key}={shown(plugin.parameters[key])}" for key in plugin.settings]


def explanation(plugin: Plugin) -> str:
    """The whole docstring, what base classes say of the settings that it leaves to them, and the defaults."""
    blocks = [f"{plugin.kind}={heading(plugin)}", docstring(plugin.cls)]
    if inherited := _inherited_entries(plugin):
        blocks.append(_section("Inherited parameters", inherited))
    if plugin.settings:
        blocks.append(_section("Defaults", defaults(plugin)))
    return "\n\n".join(filter(None, blocks))


def _inherited_entries(plugin: Plugin) -> list[str]:
    unexplained, found = set(plugin.settings), []
    for cls in plugin.cls.__mro__:
        for entry in _parameter_entries(cls):
            names = set(re.findall(r"\w+", entry.splitlines()[0].partition(":")[0]))
            if names & unexplained and cls is not plugin.cls:
                found.append(entry)
            unexplained -= names
    return found


def _parameter_entries(cls: type) -> list[str]:
    """Those of a numpydoc section: each is a line of names, and the indented lines below it."""
    section = _PARAMETERS.search(docstring(cls))
    return re.findall(r"^\S.*(?:\n+ .*)*", section[1], re.MULTILINE) if section else []


def _section(title: str, lines: list[str]) -> str:
    return "\n".join([title, "-" * len(title), *lines])
