"""The versions of installed libraries, by the names of their modules.

`importlib.metadata.packages_distributions` answers this too, but takes ten times as long, and every run asks it.
"""

import re
import sys
from collections.abc import Iterable
from functools import cache
from pathlib import Path


def versions_of(modules: Iterable[str]) -> dict[str, str]:
    """The version of each distribution that has one of these top-level modules."""
    wanted = set(modules) - sys.stdlib_module_names
    return {name: version for name, (version, own) in sorted(_distributions().items()) if own & wanted}


def imported() -> dict[str, str]:
    """The version of each library that this process has imported so far."""
    return versions_of(name for name in list(sys.modules) if "." not in name)


def installed() -> dict[str, str]:
    return {name: version for name, (version, _) in _distributions().items()}


# Cached, like the imports themselves: a library that is upgraded later is not the one that this process runs.
@cache
def _distributions() -> dict[str, tuple[str, set[str]]]:
    """The version and the top-level modules of each. Of two with one name, the first on the path is imported."""
    found: dict[str, tuple[str, set[str]]] = {}
    for folder in (path for entry in sys.path for path in Path(entry).glob("*-*.*-info")):
        # Installers name these folders NAME-VERSION.dist-info, or NAME-VERSION-pyX.Y.egg-info.
        name, version, *_ = folder.stem.split("-")
        found.setdefault(re.sub(r"[_.]+", "-", name).lower(), (version, _modules(folder) or {name}))
    return found


def _modules(folder: Path) -> set[str]:
    """From the shorter of the two lists that an installer may leave."""
    if (listed := folder / "top_level.txt").is_file():
        return set(listed.read_text(encoding="utf-8").split())
    if (files := folder / "RECORD").is_file():
        return set(re.findall(r"\n(\w+)[/.]", "\n" + files.read_text(encoding="utf-8")))
    return set()
