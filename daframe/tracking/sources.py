"""The source files that a plugin's code consists of."""

import ast
import inspect
import sys
import sysconfig
from importlib import util
from pathlib import Path
from types import ModuleType

PACKAGE = Path(__file__).resolve().parents[1]


def source_files(module: ModuleType) -> set[Path]:
    """The module's file and package, and those of the user's own modules that they import, at any depth.

    Imports are read from the source, since `from settings import FACTOR` leaves no trace of `settings` in the module,
    and one inside a function may not have run yet.
    """
    package = getattr(sys.modules[module.__name__.partition(".")[0]], "__path__", [])
    files = {Path(str(module.__file__)), *_files_in(package)}
    waiting = set().union(*map(imported_names, files))
    # Modules that no import statement names, as when `import_module` fetched them.
    waiting |= {
        other.__name__.partition(".")[0] for other in map(inspect.getmodule, list(vars(module).values())) if other
    }
    seen: set[str] = set()
    while waiting:
        seen.add(name := waiting.pop())
        new = _own_files(name) - files
        files |= new
        waiting |= set().union(*map(imported_names, new)) - seen
    return files


def imported_names(file: Path) -> set[str]:
    """The top-level names of the file's absolute imports. A relative one stays inside a package that counts whole."""
    try:
        nodes = list(ast.walk(ast.parse(file.read_bytes())))
    except (SyntaxError, ValueError):  # A compiled module, or a file in a package that nothing imports.
        return set()
    names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    names += [node.module for node in nodes if isinstance(node, ast.ImportFrom) and node.module and not node.level]
    return {name.partition(".")[0] for name in names}


def _own_files(name: str) -> set[Path]:
    """The files of a top-level module or package, unless it is installed. Nothing is imported."""
    try:
        spec = util.find_spec(name)
    except ValueError:  # Such as `__main__`, which has no spec.
        return set()
    if spec is None:
        return set()
    if spec.submodule_search_locations is not None:
        return _files_in([folder for folder in spec.submodule_search_locations if not is_installed(Path(folder))])
    file = Path(spec.origin or "")
    return {file} if spec.has_location and file.is_file() and not is_installed(file) else set()


def _files_in(folders: list[str]) -> set[Path]:
    return {path for folder in folders for path in Path(folder).rglob("*.py") if path.is_file()}


def is_installed(path: Path) -> bool:
    if {"site-packages", "dist-packages"} & set(path.parts):
        return True
    return path.resolve().is_relative_to(PACKAGE) or path.is_relative_to(sysconfig.get_path("stdlib"))
