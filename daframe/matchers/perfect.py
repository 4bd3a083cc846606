"""The oracle's pairs."""

import numpy as np

from daframe.arrays import Array, Matrix, sample_indices
from daframe.errors import DaframeError
from daframe.matchers.base import Matcher, Pairs, ToSimilarities
from daframe.registry import register
from daframe.settings import require_count


@register("matcher", "perfect")
class Perfect(Matcher):
    """An oracle: source rows with their own images in the target, which the dataset supplies.

    Parameters
    ----------
    pairs
        The source rows and their images.
    size, draws
        How many pairs a draw has at most, and how many draws the validator chooses among.
    """

    receives = ("pairs",)

    def __init__(self, pairs: tuple[Array, Array] | None = None, size: int = 50, draws: int = 3) -> None:
        self.pairs = pairs
        self.size = size
        self.draws = draws

    def __call__(self, X: Matrix, X_target: Matrix, project: ToSimilarities, rng: np.random.Generator) -> Pairs:
        if self.pairs is None:
            raise DaframeError("The perfect matcher needs the true pairs: Perfect(pairs=(rows, images)).")
        require_count("matcher.size", self.size)
        rows = sample_indices(len(self.pairs[0]), self.size, rng)
        return Pairs(self.pairs[0][rows], self.pairs[1][rows])
