"""Two moons, and the same two rotated."""

import numpy as np

from daframe.arrays import Array
from daframe.datasets.base import Dataset, Domains
from daframe.errors import DaframeError
from daframe.registry import register

CENTRE = np.array([0.5, 0.25])


def rotate(X: Array, angle: float) -> Array:
    """Anticlockwise about the moons' centre, in degrees."""
    cos, sin = np.cos(np.radians(angle)), np.sin(np.radians(angle))
    return (X - CENTRE) @ np.array([[cos, sin], [-sin, cos]]) + CENTRE


def arcs(t: Array, y: Array) -> Array:
    """The noiseless point at the angle t, from 0 to π, along the moon of class y."""
    upper = np.column_stack([np.cos(t), np.sin(t)])
    return np.where(y[:, None] == 1, 2 * CENTRE - upper, upper)


@register("dataset", "moons")
class Moons(Dataset):
    """Two intertwined moons; the target is rotated anticlockwise (Section 6.1 of Morvant et al.).

    Parameters
    ----------
    angle
        The rotation in degrees.
    n, n_test
        The rows of each domain, and of the held-out target sample.
    noise
        The deviation of the Gaussian noise around the arcs.
    """

    def __init__(self, angle: float = 30.0, n: int = 300, n_test: int = 1500, noise: float = 0.05) -> None:
        self.angle = angle
        self.n = n
        self.n_test = n_test
        self.noise = noise

    def load(self, seed: int) -> Domains:
        if self.n < 2 or self.n_test < 2 or self.noise <= 0:
            raise DaframeError("dataset.n and dataset.n_test must be at least 2, and dataset.noise positive.")
        streams = np.random.default_rng(seed).spawn(3)
        (X, y), (X_target, y_target), (X_test, y_test) = map(self._draw, (self.n, self.n, self.n_test), streams)
        return Domains(
            X,
            y,
            rotate(X_target, self.angle),
            y_target,
            rotate(X_test, self.angle),
            y_test,
            pairs=(X, rotate(X, self.angle)),
        )

    def _draw(self, n: int, rng: np.random.Generator) -> tuple[Array, Array]:
        # scikit-learn's moons have this shape but evenly spaced points, so its samples are not independent.
        y = rng.permutation(np.arange(n) % 2)
        return arcs(rng.uniform(0, np.pi, n), y) + rng.normal(0, self.noise, (n, 2)), y
