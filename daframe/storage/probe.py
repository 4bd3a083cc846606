"""A file holds no code, so an edited plugin or a changed library shows only in what the model computes."""

import warnings
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse

from daframe.arrays import Array, Matrix
from daframe.core.landmarks import is_precomputed
from daframe.methods import Method, SimilarityMethod
from daframe.stored import stored

ROWS = 10
#: Made-up rows with more columns than this are sparse, with about this many values each.
VALUES_IN_A_ROW = 200


@stored("probe")
@dataclass(frozen=True)
class Probe:
    """A few prepared rows, and a method's decision values for them when it was saved."""

    rows: Matrix
    scores: Array

    @classmethod
    def of(cls, method: Method) -> Self | None:
        """None for a method that doesn't take such rows, or whose answers are random."""
        rows = _landmarks(method)
        if rows is None:
            rows = _made_up_rows(getattr(method, "n_prepared_features_", 1))
        scores = _scores(method, rows)
        if scores is None:
            return None
        probe = cls(rows, scores)
        return probe if probe.repeats(method) else None

    @classmethod
    def on_landmarks(cls, method: Method, scores: list[Any]) -> Self | None:
        """Format 1's probe, which only similarity methods had."""
        rows = _landmarks(method)
        return cls(rows, np.array(scores)) if scores and rows is not None else None

    def repeats(self, method: Method) -> bool:
        scores = _scores(method, self.rows)
        if scores is None or scores.shape != self.scores.shape:
            return False
        return np.allclose(scores, self.scores, rtol=1e-4, atol=1e-6, equal_nan=True)


def _landmarks(method: Method) -> Matrix | None:
    """Made-up rows may be so far from every landmark that any similarity gives 0."""
    if not isinstance(method, SimilarityMethod):
        return None
    space = method.model_.space
    if not space.landmarks.shape[0] or any(map(is_precomputed, space.similarities)):
        return None
    return space.landmarks[:ROWS]


def _made_up_rows(width: int) -> Matrix:
    rng = np.random.default_rng(0)
    if width <= VALUES_IN_A_ROW:
        return rng.random((ROWS, width))
    places = np.repeat(np.arange(ROWS), VALUES_IN_A_ROW), rng.integers(width, size=ROWS * VALUES_IN_A_ROW)
    return sparse.csr_matrix((rng.random(ROWS * VALUES_IN_A_ROW), places), shape=(ROWS, width))


def _scores(method: Method, rows: Matrix) -> Array | None:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            return np.asarray(method._decide(rows), dtype=np.float64)
        except Exception:  # A plugin's code may raise anything.
            return None
