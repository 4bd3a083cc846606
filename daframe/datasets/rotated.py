"""Samples of a distribution in the plane, and of the same one rotated."""

from collections.abc import Callable

import numpy as np

from daframe.arrays import Array
from daframe.datasets.base import Domains
from daframe.errors import DaframeError
from daframe.settings import require_count
from daframe.theory.densities import Densities, Rotated, rotate

#: From a number of rows and a generator to those rows of the source, and their labels.
Draw = Callable[[int, np.random.Generator], tuple[Array, Array]]


def rotated_domains(draw: Draw, n: int, n_test: int, densities: Densities, seed: int) -> Domains:
    """Fresh rows of each domain. The target's density is a `Rotated` one, whose turn its rows get."""
    turn = densities.target
    assert isinstance(turn, Rotated)
    require_count("dataset.n", n, least=2)
    require_count("dataset.n_test", n_test, least=2)
    if not np.isfinite(turn.angle):
        raise DaframeError(f"dataset.angle must be finite, not {turn.angle}.")
    streams = np.random.default_rng(seed).spawn(3)
    (X, y), (X_target, y_target), (X_test, y_test) = map(draw, (n, n, n_test), streams)
    X_target, X_test, images = (rotate(rows, turn.angle, turn.centre) for rows in (X_target, X_test, X))
    return Domains(X, y, X_target, y_target, X_test, y_test, pairs=(X, images), densities=densities, overlap=0.0)
