"""Labels and weights as users give them, checked and encoded."""

from typing import Any

import numpy as np
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.validation import column_or_1d

from daframe.arrays import Array
from daframe.errors import DaframeError

MAX_CLASSES = 200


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
