"""Labels and weights as users give them, checked and encoded."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype
from sklearn.utils.validation import column_or_1d

from daframe.arrays import Array
from daframe.errors import DaframeError, unknown
from daframe.preparation import cells
from daframe.preparation.spellings import label_spellings, respell
from daframe.task import class_indices

MAX_CLASSES = 200
#: Shares that were rounded to whole percents needn't sum to exactly 1.
SHARE_TOLERANCE = 0.02


def as_labels(y: Any) -> Array:
    """One label a row. Numbers or truth values held as objects get their own type, as scikit-learn needs."""
    y = y if isinstance(y, np.ndarray) and y.ndim == 1 else column_or_1d(y, warn=True)
    if y.dtype == object and infer_dtype(y, skipna=False) in ("integer", "floating", "mixed-integer-float", "boolean"):
        return np.array(y.tolist())
    return y


def encode(y: Any, y_labelled: Any = None) -> tuple[Array, Array]:
    """The sorted classes, and each row's index among them: first those of `y`, then those of `y_labelled`.

    Text labels that differ only by letter case, stray spaces or Unicode form are one class, as they are in files.
    """
    y = as_labels(y)
    if infer_dtype(y, skipna=False) == "string":
        y = _replaced(y, label_spellings(y))
    if y_labelled is not None:
        further = _respelled(as_labels(y_labelled), pd.unique(y))
        y = as_labels(pd.concat([pd.Series(y), pd.Series(further)]).to_numpy())
    try:
        classes, encoded = np.unique(y, return_inverse=True)
    except TypeError:
        raise DaframeError("Unknown label type: the labels mix text, numbers or missing values.") from None
    _check_classes(classes)
    return classes, encoded


def _check_classes(classes: Array) -> None:
    numbers = np.array([label for label in classes.tolist() if isinstance(label, float)])
    if not np.isfinite(numbers).all():
        raise DaframeError("Input y contains NaN or infinity: leave out the rows that have no label.")
    too_many = len(classes) > MAX_CLASSES
    if (numbers % 1).any() or (too_many and classes.dtype.kind in "iuf"):
        raise DaframeError(
            f"Unknown label type: the label looks continuous ({len(classes):,} distinct values; fractions or more than "
            f"{MAX_CLASSES} numbers are not classes), and daframe does classification, not regression. Turn it into "
            "classes with dataset.threshold=VALUE or, in Python, y > VALUE."
        )
    if too_many:
        raise DaframeError(
            f"The label has {len(classes):,} classes, and daframe takes at most {MAX_CLASSES}. Check that it is the "
            "right column, or merge or leave out the rare classes."
        )


def encode_as(labels: Any, classes: Array) -> Array:
    """`class_indices` of further labels, which may spell the classes otherwise."""
    return class_indices(_respelled(np.asarray(labels, dtype=object).ravel(), classes), classes)


def _respelled(labels: Array, classes: Array) -> Array:
    names = [name for name in classes.tolist() if isinstance(name, str)]
    spellings = {label: respell(label, names) for label in pd.unique(labels) if isinstance(label, str)}
    return _replaced(labels, spellings)


def _replaced(labels: Array, spellings: Mapping[str, str]) -> Array:
    if all(old == new for old, new in spellings.items()):
        return labels
    return np.array([spellings.get(label, label) for label in labels.tolist()], dtype=labels.dtype.kind)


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


def class_weights(class_weight: Any, classes: Array, totals: Array) -> Array:
    """The factor for each class that scikit-learn's `class_weight` stands for. `totals` are the classes' weights."""
    if isinstance(class_weight, str):
        if class_weight != "balanced":
            raise DaframeError(f'class_weight must map classes to numbers, or be "balanced"; not {class_weight!r}.')
        present = totals > 0
        return np.divide(totals.sum() / present.sum(), totals, out=np.zeros(len(totals)), where=present)
    labels = classes.tolist()
    if isinstance(class_weight, Mapping) and all(label in class_weight for label in labels):
        # Any other key is then no slip, but a class that this fold of the data lacks.
        class_weight = {label: class_weight[label] for label in labels}
    return np.nan_to_num(read_by_class(class_weight, classes, "class_weight"), nan=1.0)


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
        values[class_index(name, classes, key)] = value
    return values


def class_index(name: Any, classes: Array, key: str) -> int:
    """The index of the class that a setting names. `key` names the setting in errors."""
    labels = classes.tolist()
    if name in labels:
        return labels.index(name)
    # A config's keys are text, whatever the labels are.
    spellings = [cells.key(label) for label in labels]
    if cells.key(name) not in spellings:
        raise unknown(f"class in {key}:", name, labels)
    return spellings.index(cells.key(name))
