"""Checks of the indices in a file, which compiled code would follow wherever they point."""

import numpy as np

from daframe.arrays import Array
from daframe.errors import DaframeError


def require(condition: object, fault: str) -> None:
    if not condition:
        raise DaframeError(f"it is damaged: {fault}.")


def within(indices: Array, count: int) -> bool:
    """Whether all are valid indices of `count` things."""
    return bool(np.all((indices >= 0) & (indices < count)))


def check_children(splits: Array, left: Array, right: Array) -> None:
    """Each node in the mask `splits` must lead to later nodes, so that every walk from the root ends at a leaf."""
    require(splits.ndim == 1 and len(splits), "a tree has no root")
    parents = np.flatnonzero(splits)
    for children in left[splits], right[splits]:
        require(np.all((parents < children) & (children < len(splits))), "a tree's branch leads outside it or back up")
