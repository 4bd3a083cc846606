"""The positive class: the one whose precision, recall and F1 are given, and which a threshold is for."""

from collections.abc import Mapping
from typing import Any

from daframe.arrays import Array
from daframe.errors import DaframeError
from daframe.methods.labels import class_index


def positive_index(config: Mapping[str, Any], classes: Array) -> int | None:
    """The index of `decision.positive`, or else of the second of two classes. More classes have none."""
    name = (config.get("decision") or {}).get("positive")
    if name is None:
        return 1 if len(classes) == 2 else None
    if len(classes) != 2:
        raise DaframeError(
            f"decision.positive is for two classes, not {len(classes)}: each class's scores are in the report."
        )
    return class_index(name, classes, "decision.positive")
