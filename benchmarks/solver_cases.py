"""The programs of the solver benchmark."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import tasks
from scipy.optimize import linear_sum_assignment
from sklearn.metrics.pairwise import euclidean_distances

from daframe.registry import make

#: λ as a share of the least λ that gives α = 0 for centred labels.
STRENGTHS = {"weak": 0.001, "strong": 0.03}
REAL = ("reviews", "digits", "wine", "mushroom")
#: Normalised or not, the strength of λ, with pairs or not. In each half, any two factors meet in all four ways.
HALVES = (
    [(False, "weak", False), (False, "strong", True), (True, "weak", True), (True, "strong", False)],
    [(True, "weak", False), (True, "strong", True), (False, "weak", True), (False, "strong", False)],
)


class Case(NamedTuple):
    labels: dict[str, object]
    features: np.ndarray
    signs: np.ndarray
    lam: float


def synthetic(n: int, seed: int = 0) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Two overlapping classes in 50 dimensions, and a shifted target."""
    rng = np.random.default_rng(seed)
    y = rng.integers(2, size=(2, n))
    X = rng.normal(size=(2, n, 50)) + 0.3 * y[..., None]
    return X[0], y[0], X[1] + 0.2 * rng.normal(size=50)


def domains(data: str, n: int, seed: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    if data == "50-d":
        return synthetic(n, seed)
    if data == "moons":
        moons = make("dataset", {"name": "moons", "angle": 30, "n": n}).load(seed)
        return np.asarray(moons.X), moons.y, np.asarray(moons.X_target)
    tasks.MAX_ROWS = n
    task = next(task for task in tasks.tasks(seed, [data]) if len(task.y) == n)
    return task.X, task.y % 2, task.X_target


def case(data: str, n: int, normalised: bool, strength: str, pairs: bool, seed: int) -> Case:
    X, y, X_target = domains(data, n, seed)
    distances = euclidean_distances(np.vstack([X, X_target]), X, squared=True)
    features = np.exp(-distances / np.median(distances[:n]))
    if normalised:
        features = np.clip((features - features.mean(axis=0)) / features.std(axis=0, ddof=1), -1, 1)
    source, target = features[:n], features[n:]
    signs = np.where(y == y[0], 1.0, -1.0)
    lam = STRENGTHS[strength] * np.abs((signs - signs.mean()) @ source).max()
    if pairs:
        # Dividing a column by its penalty w_j / λ gives Problem 9, and leaves the matching out of the timings.
        ours, theirs = linear_sum_assignment(euclidean_distances(source[:100], target[:100], squared=True))
        gaps = np.abs(source[ours] - target[theirs]).sum(axis=0)
        source = source / (1 + gaps / gaps.mean())
    labels = {"data": data, "n = m": n, "K": "K_ST" if normalised else "K", "λ": strength, "pairs": "yes" * pairs}
    return Case(labels, source, signs, float(lam))


def cases(sizes: list[int], seed: int) -> Iterator[Case]:
    """For each size, four cases each of moons, 50-d and real data. The halves and the real tasks take turns."""
    for turn, n in enumerate(sizes, start=seed):
        for group, names in enumerate([["moons"] * 4, ["50-d"] * 4, np.roll(REAL, turn).tolist()]):
            for data, factors in zip(names, HALVES[(turn + group) % 2], strict=True):
                yield case(data, n, *factors, seed)
