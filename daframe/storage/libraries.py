"""The classes and functions of Python and of daframe's libraries that a model may hold.

None of them reads a file, starts a program or evaluates text when it is built.
"""

import sys
from importlib import import_module
from typing import Any

import numpy as np

from daframe.storage import scikit_learn

TRUSTED = {
    "builtins": (
        "bool",
        "complex",
        "dict",
        "float",
        "frozenset",
        "int",
        "list",
        "range",
        "set",
        "slice",
        "str",
        "tuple",
    ),
    "collections": ("Counter", "OrderedDict", "defaultdict"),
    "datetime": ("date", "datetime", "time", "timedelta", "timezone"),
    "decimal": ("Decimal",),
    "lightgbm": ("LGBMClassifier", "LGBMRegressor"),
    "numpy": ("asarray", "max", "mean", "median", "min"),
}
#: Where elementwise functions such as `log1p` and `expit` are, which don't all know their module.
MODULES_OF_UFUNCS = ("numpy", "scipy.special")


def public_module(thing: Any) -> str:
    """The module to import a class or function from. A library's private modules are renamed more often."""
    name, own = getattr(thing, "__name__", ""), scikit_learn.module_of(thing)
    if isinstance(thing, np.ufunc):
        candidates = list(MODULES_OF_UFUNCS)
    elif own.startswith("sklearn."):
        candidates = [".".join(own.split(".")[:2])]
    else:
        candidates = ["lightgbm"] if own.startswith("lightgbm.") else []
    return next((module for module in candidates if getattr(sys.modules.get(module), name, None) is thing), own)


def trusted(module: str, name: str) -> Any:
    """The class or function, or None if it isn't one of those that any model may hold."""
    if name in TRUSTED.get(module, ()):
        return getattr(import_module(module), name)
    if module in MODULES_OF_UFUNCS:
        found = getattr(import_module(module), name, None)
        is_scalar_type = isinstance(found, type) and issubclass(found, np.generic)
        return found if isinstance(found, np.ufunc) or is_scalar_type else None
    return scikit_learn.trusted(module, name)
