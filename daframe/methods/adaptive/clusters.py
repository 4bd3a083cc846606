"""Whether the target's clusters are evidence for the classes that the refiners gave."""

from dataclasses import dataclass

import numpy as np

from daframe.arrays import Array, sample_indices
from daframe.refiners.propagation import random_walk
from daframe.samples.kernels import sphere

MAX_ROWS = 2000
NEIGHBOURS = 8


@dataclass(frozen=True)
class Clusters:
    """Label propagation always ends confident, so its confidence proves nothing. These three measures do.

    Attributes
    ----------
    overruled
        The share of the vote's classes that the refiners changed.
    mixed
        The share of a row's neighbours that end in another class. Where it is high, the classes form no clusters.
    independence
        How far the vote for a row differs from that for its neighbours, for each unit of the vote's doubt. Near 0 the
        neighbours only repeat the row, and a whole cluster is right or wrong together.
    """

    overruled: float
    mixed: float
    independence: float

    @classmethod
    def of(cls, rows: Array, voted: Array, final: Array, seed: int) -> "Clusters":
        """From the target's embedded rows, the vote's probabilities of them, and their classes after the refiners."""
        overruled = float(np.mean(voted.argmax(axis=1) != final))
        if len(rows) <= NEIGHBOURS:
            return cls(overruled, 1.0, 0.0)
        drawn = sample_indices(len(rows), MAX_ROWS, seed)
        walk, voted = random_walk(sphere(rows[drawn]), NEIGHBOURS), voted[drawn]
        classes = np.eye(voted.shape[1])[final[drawn]]
        alike = ((walk @ classes) * classes).sum(axis=1).mean()
        difference = np.abs(walk @ voted - voted).sum(axis=1).mean() / 2
        doubt = 1 - voted.max(axis=1).mean()
        return cls(overruled, float(1 - alike), float(difference / max(doubt, 1e-9)))
