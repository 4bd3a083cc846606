"""Two Gaussian clusters, and the same two rotated."""

from dataclasses import dataclass

import numpy as np

from daframe.arrays import Array
from daframe.datasets.base import Dataset, Domains
from daframe.datasets.rotated import rotated_domains
from daframe.registry import register
from daframe.settings import require_number
from daframe.theory.densities import Densities, Rotated


@dataclass(frozen=True)
class ClusterDensity:
    """log p(x, y) of the source: class y is centred on (y, y)."""

    sigma: float

    def __call__(self, X: Array) -> Array:
        squares = np.column_stack([(X[:, 0] - y) ** 2 + (X[:, 1] - y) ** 2 for y in (-1, 1)])
        return -squares / (2 * self.sigma**2) - np.log(4 * np.pi * self.sigma**2)


@register("dataset", "gaussians")
class Gaussians(Dataset):
    """Classes ±1 around ±(1, 1); the target is rotated anticlockwise (Figure 1 of Dhouib and Redko).

    Parameters
    ----------
    angle
        The rotation in degrees.
    sigma
        The deviation of each cluster along each axis.
    n, n_test
        The rows of each domain, and of the held-out target sample.
    """

    def __init__(self, angle: float = 30.0, sigma: float = 0.5, n: int = 500, n_test: int = 1500) -> None:
        self.angle = angle
        self.sigma = sigma
        self.n = n
        self.n_test = n_test

    def load(self, seed: int) -> Domains:
        require_number("dataset.sigma", self.sigma)
        density = ClusterDensity(self.sigma)
        densities = Densities(density, Rotated(density, self.angle), self.sigma, reach=np.sqrt(2))
        return rotated_domains(self._draw, self.n, self.n_test, densities, seed)

    def _draw(self, n: int, rng: np.random.Generator) -> tuple[Array, Array]:
        y = rng.permutation(np.resize([-1, 1], n))
        return y[:, None] + rng.normal(0, self.sigma, (n, 2)), y
