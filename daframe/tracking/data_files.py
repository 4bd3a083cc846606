"""The files that a run read, so that a later command can tell whether they have changed since."""

import hashlib
import os
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from daframe.datasets.readers import local_path
from daframe.experiment.flat import flatten
from daframe.tracking.digests import digest

#: The settings that may name a folder. Elsewhere, a text such as "." is no path.
_FOLDER_KEYS = ("source", "target", "test", "labelled")


def named_in(config: Mapping[str, Any]) -> Iterator[Path]:
    """The files and folders on this disk that the dataset's settings and `labels.file` name."""
    settings = {key: value for key, value in flatten(config.get("dataset") or {}) if key != "name"}
    settings["labels.file"] = (config.get("labels") or {}).get("file")
    for key, value in settings.items():
        for text in value if isinstance(value, list) else [value]:
            # Unlike Path's, this test answers for any text, however long.
            if isinstance(text, str) and text and os.path.exists(path := local_path(text)):  # noqa: PTH110, SIM102
                if path.is_file() or (key in _FOLDER_KEYS and path.is_dir()):
                    yield path


def describe(config: Mapping[str, Any], root: Path) -> dict[str, str]:
    """A hash of each, by its path from the output folder, which stays true when a project is moved or copied."""
    hashes = {os.path.relpath(path.parent.resolve() / path.name, root): content(path) for path in named_in(config)}
    return {path: found for path, found in hashes.items() if found}


def content(path: Path) -> str | None:
    """A hash of a file's bytes, or of the names and sizes of a folder's files. None if it can't be read."""
    try:
        if path.is_dir():
            files = (file for file in path.rglob("*") if file.is_file())
            return digest(sorted((file.relative_to(path).as_posix(), file.stat().st_size) for file in files))
        status = path.stat()
        return _file_hash(path.resolve(), status.st_size, status.st_ctime_ns) if path.is_file() else None
    except OSError:
        return None


@cache
def _file_hash(path: Path, size: int, changed_ns: int) -> str:
    """The jobs of a sweep share it, until the size or the time of the last change is another."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]
