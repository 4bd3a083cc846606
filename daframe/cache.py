"""Where daframe keeps what it can fetch or compute again."""

import os
from pathlib import Path


def cache_folder() -> Path:
    """DAFRAME_CACHE, or the system's place for caches."""
    import pooch

    return Path(os.environ.get("DAFRAME_CACHE") or pooch.os_cache("daframe")).expanduser()
