"""Domain adaptation with good similarity functions."""

from importlib import import_module
from typing import Any

# Resolved on first use, so that `daframe --help` doesn't wait for scikit-learn.
_EXPORTS = {
    "AdaptiveClassifier": "daframe.methods.adaptive",
    "Chi2BoundClassifier": "daframe.methods.bounds",
    "DaframeError": "daframe.errors",
    "GoodnessClassifier": "daframe.methods.bounds",
    "L1BoundClassifier": "daframe.methods.bounds",
    "SimilarityClassifier": "daframe.methods.similarity_classifier",
    "Whole": "daframe.methods.routing",
    "assess": "daframe.assessment",
    "register": "daframe.registry",
    "run": "daframe.sweeps.api",
    "sweep": "daframe.sweeps.api",
}
__all__ = list(_EXPORTS)


def __getattr__(name: str) -> Any:
    if name not in _EXPORTS:
        raise AttributeError(f"module 'daframe' has no attribute {name!r}")
    return getattr(import_module(_EXPORTS[name]), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_EXPORTS})
