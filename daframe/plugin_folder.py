"""Running the files of a plugins/ folder, and letting them import each other."""

import sys
from collections.abc import Callable, Sequence
from importlib import util
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType


def is_plugin_file(path: Path) -> bool:
    """The folder's name is common: files of other programs in it are not ours to run."""
    return path.is_file() and b"daframe" in path.read_bytes()


def module_name(path: Path) -> str:
    """The prefix keeps a plugin called `random` from taking the place of that module."""
    return f"daframe_plugin_{path.stem.replace('.', '_')}"


def run_file(path: Path) -> None:
    spec = util.spec_from_file_location(module_name(path), path)
    assert spec is not None and spec.loader is not None
    module = sys.modules[spec.name] = util.module_from_spec(spec)
    spec.loader.exec_module(module)


class FolderImporter(MetaPathFinder, Loader):
    """Finds the modules and packages of the folder by their plain names, after all installed ones.

    `load` runs a plugin file once. On `sys.path`, a plugin that another imports would run twice and clash with itself.
    """

    def __init__(self, load: Callable[[Path], None]) -> None:
        self.load = load
        self.folder = Path()

    def serve(self, folder: Path) -> None:
        self.folder = folder
        if self not in sys.meta_path:
            sys.meta_path.append(self)

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if path is not None:  # A module of a package, which that package's own path finds or lacks.
            return None
        file = self.folder / f"{name}.py"
        if is_plugin_file(file):
            return util.spec_from_file_location(name, file, loader=self)
        return PathFinder.find_spec(name, [str(self.folder)])

    def exec_module(self, module: ModuleType) -> None:
        file = Path(str(module.__file__))
        self.load(file)
        # The import statement gives whatever this entry holds afterwards.
        sys.modules[module.__name__] = sys.modules[module_name(file)]
