"""Neighbouring target rows persuade each other, as far as neighbours share a class on the source."""

import numpy as np
from scipy import sparse
from scipy.special import logit, softmax

from daframe.arrays import Array, Matrix
from daframe.transfer.sample import Sample
from daframe.transfer.shares import pull

NEIGHBOURS = 8
#: Fewer rows than this have no neighbourhoods to speak of.
MIN_ROWS = 5 * NEIGHBOURS
ROUNDS = 8
#: Neighbours count only where the coupling is above the first value. Beyond the second they count no more, as the
#: target's clusters may be less clean than the source's.
WEAK, STRONG = 1.0, 3.0
PERSUASION = 80.0
#: How firmly the class shares are held while neighbours persuade each other.
FIRMNESS = 0.55


def random_walk(rows: Array) -> Matrix:
    """Transition probabilities on the symmetric nearest-neighbour graph of rows of length 1."""
    rows, n, k = rows.astype(np.float32), len(rows), min(NEIGHBOURS, len(rows) - 1)
    distances = -(rows @ rows.T)
    np.fill_diagonal(distances, np.inf)
    # In many dimensions a few central rows are near to all others. Local scaling takes that advantage from them.
    distances -= np.partition(distances, k - 1, axis=1)[:, :k].mean(axis=1) / 2
    nearest = np.argpartition(distances, k - 1, axis=1)[:, :k]
    edges = sparse.csr_matrix((np.ones(n * k), nearest.ravel(), np.arange(n + 1) * k), (n, n))
    edges = edges + edges.T
    return sparse.diags(1 / np.ravel(edges.sum(axis=1))) @ edges


def coupling(source: Sample, rows: Array) -> float:
    """The log odds that neighbours share a class, over those of any two rows: a Potts model's coupling."""
    alike = source.mean(((random_walk(rows) @ source.indicators) * source.indicators).sum(axis=1))
    edges = NEIGHBOURS * len(rows)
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


def propagate(
    probabilities: Array, rows: Array, strength: float, shares: Array, firmness: float, known: Array
) -> Array | None:
    """Mean-field rounds that combine each row's probabilities with its surroundings'. None where they wouldn't help.

    The coupling `strength` sets how far a row listens. How much it listens also grows with the doubt in the
    probabilities, so that a confident classifier isn't overruled by clusters. The last rows have the classes `known`.
    """
    strength = min(strength, STRONG)
    gain = PERSUASION * (strength - WEAK) * (1 - probabilities.max(axis=1).mean()) ** 2
    if gain <= 0 or len(rows) < MIN_ROWS:
        return None
    walk, prior, beliefs = random_walk(rows), np.log(probabilities + 1e-3), probabilities.copy()
    for _ in range(ROUNDS):
        beliefs[len(rows) - len(known) :] = np.eye(len(shares))[known]
        heard = diffuse(walk, beliefs, np.exp(-strength))
        # Less the mean, or a well-connected graph would hand every row to the commonest class.
        beliefs = pull(softmax(prior + gain * (heard - heard.mean(axis=0)), axis=1), shares, firmness)
    return beliefs
