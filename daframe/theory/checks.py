"""The ranges that the definitions allow."""

import numpy as np
from numpy.typing import ArrayLike

from daframe.arrays import Array
from daframe.errors import DaframeError


def require_positive(limit: float = np.inf, **values: float) -> None:
    for name, value in values.items():
        if not 0 < value <= limit:
            most = f" and at most {limit:g}" if limit < np.inf else ""
            raise DaframeError(f"{name} must be positive{most}, not {value!r}.")


def as_distribution(masses: ArrayLike) -> Array:
    """Masses scaled to a sum of 1."""
    masses = np.asarray(masses, dtype=float)
    if not (np.all(masses >= 0) and 0 < masses.sum() < np.inf):
        raise DaframeError("The masses of a distribution must be finite, not negative and not all zero.")
    return masses / masses.sum()
