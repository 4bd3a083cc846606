"""Where the benchmarks' files are: in the folder that DAFRAME_DATA names, or downloaded once into the cache."""

import os
from pathlib import Path

from daframe.cache import cache_folder
from daframe.errors import DaframeError

REGISTRY = Path(__file__).with_name("downloads.txt")


def fetch(name: str, checksum: str | None = None, address: str | None = None) -> Path:
    """A file of the registry, or another one with its SHA-256 and address.

    DAFRAME_DATA_URL names a mirror that is laid out like DAFRAME_DATA.
    """
    if folder := os.environ.get("DAFRAME_DATA"):
        path = Path(folder).expanduser() / name
        if not path.is_file():
            raise DaframeError(f"{path} does not exist. Put it there, or unset DAFRAME_DATA to have it downloaded.")
        return path
    import pooch

    store = pooch.create(cache_folder() / "data", base_url="")
    if checksum:
        store.registry[name], store.urls[name] = checksum, address
    else:
        store.load_registry(REGISTRY)
    if mirror := os.environ.get("DAFRAME_DATA_URL"):
        store.urls[name] = f"{mirror.rstrip('/')}/{name}"
    try:
        return Path(store.fetch(name))
    except (OSError, ValueError) as error:
        raise DaframeError(
            f"{name} could not be downloaded from {store.get_url(name)}: {error} Put a copy under the folder that "
            "DAFRAME_DATA names."
        ) from error
