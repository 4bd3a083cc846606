"""Hashes of settings, and the keys that they leave out."""

import hashlib
import json
from typing import Any

#: Keys that change where a result goes or how soon it comes, but not the result.
INCIDENTAL = ("name", "output_dir", "n_jobs", "rerun", "study")


def digest(value: Any) -> str:
    """32 characters, as MLflow's dataset digests have at most 36."""
    with_text_keys = json.loads(json.dumps(value, default=str))  # Keys of mixed types can't be sorted.
    return hashlib.sha256(json.dumps(with_text_keys, sort_keys=True).encode()).hexdigest()[:32]
