"""Label propagation on the target's nearest-neighbour graph."""

import numpy as np
from scipy import sparse
from scipy.special import logit, softmax

from daframe.arrays import Array, Matrix, chunks, distinct_rows, smallest
from daframe.probabilities import fit_class_weights, reweigh
from daframe.refiners.base import Refiner, TargetSample
from daframe.registry import register
from daframe.samples import LabelledRows
from daframe.samples.kernels import sphere
from daframe.settings import check_counts, check_positive

ROWS_FOR_COUPLING = 1000
#: A graph needs this many rows for each neighbour of a row, or it has no neighbourhoods to speak of.
ROWS_PER_NEIGHBOUR = 5
KNOWN_SHARES_STRENGTH = 0.9
#: Bounds the log odds that a row's own probabilities can hold against its neighbours.
LEAST_PROBABILITY = 1e-3


@register("refiner", "propagation")
class Propagation(Refiner):
    """Mean-field inference in a Potts model: neighbouring target rows tend to share a class, as far as the source's do.

    Parameters
    ----------
    neighbours, rounds
        Of the graph, and of the mean-field iteration.
    weak, strong
        Neighbours count only where the source's coupling is above `weak`. Beyond `strong` they count no more, as the
        target's clusters may be less clean than the source's.
    gain
        The weight of a row's surroundings against its own probabilities, per unit of coupling and of squared doubt.
    share_strength
        How firmly the estimated class shares are held meanwhile, from 0 to 1.
    """

    def __init__(
        self,
        neighbours: int = 8,
        rounds: int = 8,
        weak: float = 1.25,
        strong: float = 3.0,
        gain: float = 100.0,
        share_strength: float = 0.5,
    ) -> None:
        self.neighbours = neighbours
        self.rounds = rounds
        self.weak = weak
        self.strong = strong
        self.gain = gain
        self.share_strength = share_strength

    def check(self) -> None:
        check_counts(self, "neighbours", "rounds")
        check_positive(self, "weak", "strong", "gain", "share_strength", zero=True)

    def fit(self, target: TargetSample) -> bool:
        if not target.shifted or len(target.X) < ROWS_PER_NEIGHBOUR * self.neighbours:
            return False
        source = target.source.at_most(ROWS_FOR_COUPLING, target.seed)
        strength = min(coupling(source, self.neighbours), self.strong)
        # A confident classifier isn't overruled by clusters.
        doubt = 1 - target.probabilities.max(axis=1).mean()
        gain = self.gain * (strength - self.weak) * doubt**2
        if gain <= 0:
            return False

        rows, beliefs = sphere(target.X), target.probabilities.copy()
        walk, own = random_walk(rows, self.neighbours), np.log(target.probabilities + LEAST_PROBABILITY)
        share_strength = KNOWN_SHARES_STRENGTH if target.shares_known else self.share_strength
        for _ in range(self.rounds):
            beliefs[target.labelled] = np.eye(len(target.shares))[target.y_labelled]
            surroundings = diffuse(walk, beliefs, stop=np.exp(-strength))
            # Less the mean, or a well-connected graph would hand every row to the commonest class.
            field = gain * (surroundings - surroundings.mean(axis=0))
            beliefs = softmax(own + field, axis=1)
            class_weights = fit_class_weights(beliefs, target.shares, share_strength)
            beliefs = reweigh(beliefs, class_weights)
        distinct = distinct_rows(rows)[0]
        self.rows_, self.field_ = rows[distinct], field[distinct] + np.log(class_weights)
        return True

    def refine(self, probabilities: Array, X: Array) -> Array:
        field = np.empty_like(probabilities)
        for rows in chunks(len(X), len(self.rows_)):
            field[rows] = self._interpolated(sphere(X[rows]))
        return softmax(np.log(probabilities + LEAST_PROBABILITY) + field, axis=1)

    def _interpolated(self, rows: Array) -> Array:
        """The field of the nearest sampled rows. Their weights fall to 0 at the farthest, so no tie matters."""
        distances, k = 1 - rows @ self.rows_.T, min(self.neighbours, len(self.rows_))
        nearest = smallest(distances, k)
        distances = np.take_along_axis(distances, nearest, axis=1)
        weights = (distances.max(axis=1, keepdims=True) - distances + 1e-9) ** 2
        return np.einsum("ij,ijk->ik", weights / weights.sum(axis=1, keepdims=True), self.field_[nearest])


def random_walk(rows: Array, neighbours: int) -> Matrix:
    """Transition probabilities on the symmetric nearest-neighbour graph of rows of length 1."""
    rows, n, k = rows.astype(np.float32), len(rows), min(neighbours, len(rows) - 1)
    distances = -rows @ rows.T
    np.fill_diagonal(distances, np.inf)
    # In many dimensions a few central rows are near to all others. Local scaling takes that advantage from them.
    distances -= np.take_along_axis(distances, smallest(distances, k), axis=1).mean(axis=1) / 2
    nearest = smallest(distances, k)
    edges = sparse.csr_matrix((np.ones(n * k), nearest.ravel(), np.arange(n + 1) * k), (n, n))
    edges = edges + edges.T
    return sparse.diags(1 / np.ravel(edges.sum(axis=1))) @ edges


def coupling(source: LabelledRows, neighbours: int) -> float:
    """The log odds that neighbours share a class, over those of any two rows: a Potts model's coupling."""
    walk = random_walk(sphere(source.X), neighbours)
    alike = source.mean(((walk @ source.indicators) * source.indicators).sum(axis=1))
    edges = neighbours * len(source.y)
    return max(0.0, float(logit((alike * edges + 0.5) / (edges + 1)) - logit(source.shares @ source.shares)))


def diffuse(walk: Matrix, values: Array, stop: float) -> Array:
    """The mean of the values where a random walk ends, if it stops at each step with this probability.

    The linear system is solved by the heavy-ball iteration, in steps that grow as the root of the walk's length.
    """
    momentum = 2 / (1 + np.sqrt(1 - (1 - stop) ** 2))
    current = previous = values
    for _ in range(int(3 / np.sqrt(stop)) + 1):
        step = stop * values + (1 - stop) * (walk @ current) - previous
        current, previous = previous + momentum * step, current
    return current
