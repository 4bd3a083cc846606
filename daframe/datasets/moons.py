"""Two moons, and the same two rotated."""

from dataclasses import dataclass

import numpy as np

from daframe.arrays import Array
from daframe.datasets.base import Dataset, Domains
from daframe.datasets.rotated import rotated_domains
from daframe.registry import register
from daframe.settings import require_number
from daframe.theory.densities import Densities, Rotated

CENTRE = (0.5, 0.25)
#: As in `Densities`. This density is slow to evaluate, so its grid is coarser than the default.
REACH, RESOLUTION = 2.1, 3
#: The integrand along an arc is cut off at e^−CUTOFF of its peak, which leaves a range that a few nodes resolve.
CUTOFF = 16.0
NODES, NODE_WEIGHTS = np.polynomial.legendre.leggauss(12)


def arcs(t: Array, y: Array) -> Array:
    """The noiseless point at the angle t, from 0 to π, along the moon of class y."""
    upper = np.column_stack([np.cos(t), np.sin(t)])
    return np.where(y[:, None] == 1, 2 * np.array(CENTRE) - upper, upper)


@dataclass(frozen=True)
class MoonDensity:
    """log p(x, y) of the source."""

    noise: float

    def __call__(self, X: Array) -> Array:
        return np.column_stack([self._upper(X), self._upper(2 * np.array(CENTRE) - X)])

    def _upper(self, X: Array) -> Array:
        """The noise's density, averaged along the arc: in polar coordinates, an integral of exp(κ cos Δ)."""
        radius = np.hypot(*X.T)
        kappa = np.maximum(radius / self.noise**2, 1e-12)
        # By symmetry, the point lies on the right. Its angle Δ to the arc then covers two ranges within [0, π].
        angle = np.arctan2(X[:, 1], np.abs(X[:, 0]))
        first = _log_integral(kappa, np.maximum(-angle, 0), np.minimum(np.pi - angle, np.pi))
        second = _log_integral(kappa, np.where(angle > 0, 0, np.pi + angle), np.where(angle > 0, angle, np.pi))
        return np.logaddexp(first, second) - (radius**2 + 1) / (2 * self.noise**2) - 2 * np.log(2 * np.pi * self.noise)


def _log_integral(kappa: Array, start: Array, stop: Array) -> Array:
    """log ∫ exp(κ cos Δ) dΔ over a range within [0, π], where the integrand falls."""
    top = np.cos(start)
    half = np.maximum(np.minimum(stop, np.arccos(np.maximum(top - CUTOFF / kappa, -1))) - start, 1e-300) / 2
    values = np.exp(kappa[:, None] * (np.cos(start[:, None] + half[:, None] * (NODES + 1)) - top[:, None]))
    return kappa * top + np.log(half * (values @ NODE_WEIGHTS))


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
        require_number("dataset.noise", self.noise)
        density = MoonDensity(self.noise)
        rotated = Rotated(density, self.angle, CENTRE)
        densities = Densities(density, rotated, self.noise, REACH, RESOLUTION, refinement=1)
        return rotated_domains(self._draw, self.n, self.n_test, densities, seed)

    def _draw(self, n: int, rng: np.random.Generator) -> tuple[Array, Array]:
        # scikit-learn's moons have this shape but evenly spaced points, so its samples are not independent.
        y = rng.permutation(np.arange(n) % 2)
        return arcs(rng.uniform(0, np.pi, n), y) + rng.normal(0, self.noise, (n, 2)), y
