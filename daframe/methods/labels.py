"""Labels and weights as users give them, checked and encoded."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.validation import column_or_1d

from daframe.arrays import Array
from daframe.errors import DaframeError, unknown
from daframe.preparation import cells

MAX_CLASSES = 200
#: Shares that were rounded to whole percents needn't sum to exactly 1.
SHARE_TOLERANCE = 0.02


def encode(y: Any) -> tuple[Array, Array]:
    """The sorted classes, and each row's index among them."""
    y = y if isinstance(y, np.ndarray) and y.ndim == 1 else column_or_1d(y, warn=True)
    try:
        classes, encoded = np.unique(y, return_inverse=True)
    except TypeError:
        raise DaframeError("Unknown label type: the labels mix text, numbers or missing values.") from None
    numbers = np.array([label for label in classes.tolist() if isinstance(label, float)])
    if not np.isfinite(numbers).all():
        raise DaframeError("Input y contains NaN or infinity: leave out the rows that have no label.")
    if (numbers % 1).any() or len(classes) > MAX_CLASSES:
        raise DaframeError(
            f"Unknown label type: the label looks continuous ({len(classes):,} distinct values; fractions or more than "
            f"{MAX_CLASSES} values are not classes), and daframe does classification, not regression. Turn it into "
            "classes with dataset.threshold=VALUE or, in Python, y > VALUE."
        )
    return classes, encoded


def row_weights(sample_weight: Any, n_rows: int) -> Array:
    if sample_weight is None:
        return np.ones(n_rows)
    weights = np.asarray(sample_weight, dtype=float)
    weights = np.full(n_rows, weights) if weights.ndim == 0 else weights
    if weights.shape != (n_rows,):
        raise DaframeError(f"sample_weight has shape {weights.shape}, not ({n_rows},).")
    if not np.isfinite(weights).all() or (weights < 0).any():
        raise DaframeError("sample_weight must be finite and not negative.")
    if not weights.any():
        raise DaframeError("Sample weights must contain at least one non-zero number.")
    return weights


def class_weights(class_weight: Any, classes: Array, y: Array, weights: Array) -> Array:
    """The factor for each row that scikit-learn's `class_weight` stands for."""
    if isinstance(class_weight, str) and class_weight == "balanced":
        totals = np.bincount(y, weights)
        return weights.sum() / len(classes) / totals[y]
    return compute_class_weight(class_weight, classes=classes, y=classes[y])[y]


def read_shares(given: Any, classes: Array, key: str) -> Array:
    """Each class's share, from a list in the classes' order or a mapping, which may leave out one class.

    The result sums to 1, and may hold zeros. `key` names the setting in errors.
    """
    shares = read_by_class(given, classes, key)
    omitted = np.isnan(shares)
    if omitted.sum() == 1:
        shares[omitted] = max(0, 1 - np.nansum(shares))
    if not abs(shares.sum() - 1) <= SHARE_TOLERANCE:
        raise DaframeError(f"{key} must give the classes {classes.tolist()} shares that sum to 1, not {given!r}.")
    return shares / shares.sum()


def read_by_class(given: Any, classes: Array, key: str) -> Array:
    """One number a class, from a list in the classes' order or a mapping; NaN for a class that a mapping omits."""
    labels = classes.tolist()
    if isinstance(given, list | tuple | np.ndarray) and len(given) == len(labels):
        given = dict(zip(labels, given, strict=True))
    if not isinstance(given, Mapping):
        raise DaframeError(f"{key} must map classes to numbers, or list a number for each of {labels}; not {given!r}.")
    values = np.full(len(labels), np.nan)
    for name, value in given.items():
        if not isinstance(value, Real) or not 0 <= float(value) < np.inf:
            raise DaframeError(f"{key} must hold numbers of at least 0, not {value!r}.")
        values[_position(name, labels, key)] = value
    return values


def _position(name: Any, labels: list[Any], key: str) -> int:
    if name in labels:
        return labels.index(name)
    # A config's keys are text, whatever the labels are.
    spellings = [cells.key(label) for label in labels]
    if cells.key(name) not in spellings:
        raise unknown(f"class in {key}:", name, labels)
    return spellings.index(cells.key(name))
