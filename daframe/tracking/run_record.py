"""What `daframe rerun` needs beside a run's config: where it ran, with which libraries, and its plugins' source."""

import json
import os
import platform
from collections.abc import Mapping
from pathlib import Path, PurePosixPath
from typing import Any

from daframe.errors import DaframeError
from daframe.files import replacing, write_text
from daframe.tracking import libraries, provenance
from daframe.tracking.sources import is_installed

RECORD = "provenance.json"
#: The folder of the copies. They are only ever read as text.
SOURCE = "source"


def write(config: Mapping[str, Any], folder: Path, root: Path) -> dict[str, str]:
    """Write the record of a run that has done its work, and return the tags for its parts' own libraries."""
    sources = plugin_sources(config)
    for name, content in sources.items():
        (folder / SOURCE / name).parent.mkdir(parents=True, exist_ok=True)
        with replacing(folder / SOURCE / name) as draft:
            draft.write_bytes(content)
    of_parts = provenance.part_libraries(config)
    record = {
        "working_folder": str(Path.cwd()),
        # This one stays true when a project is moved or copied.
        "working_folder_from_outputs": os.path.relpath(Path.cwd(), root),
        "daframe_source": provenance.own_source_digest(),
        "versions": {"python": platform.python_version()} | libraries.imported() | of_parts,
    }
    write_text(folder / RECORD, json.dumps(record, indent=1))
    return {f"version.{name}": version for name, version in of_parts.items()}


def read(folder: Path) -> dict[str, Any]:
    """Empty for a run that was stored before there were records."""
    if not (folder / RECORD).exists():
        return {}
    try:
        return json.loads((folder / RECORD).read_text(encoding="utf-8"))
    except ValueError as error:
        raise DaframeError(f"{folder / RECORD} is damaged: {error}.") from error


def recorded_sources(folder: Path) -> dict[str, bytes]:
    files = sorted((folder / SOURCE).rglob("*.py"))
    return {path.relative_to(folder / SOURCE).as_posix(): path.read_bytes() for path in files}


def plugin_sources(config: Mapping[str, Any]) -> dict[str, bytes]:
    """The files of the config's plugins and of the user's modules that they import. Installed ones have a version."""
    files = provenance.plugin_files(config)
    return {_name(path): content for path, content in files.items() if path.suffix == ".py" and not is_installed(path)}


def _name(path: Path) -> str:
    """Its place in the working folder or, for a file elsewhere, its whole path below `elsewhere`."""
    path = Path(os.path.normpath(path.absolute()))
    # The folder of plugins may be a link, which the registry follows.
    for folder, name in (Path("plugins").resolve(), "plugins"), (Path.cwd(), ""):
        if path.is_relative_to(folder):
            return str(PurePosixPath(name, *path.relative_to(folder).parts))
    return str(PurePosixPath("elsewhere", *path.parts[1:]))
