"""A lattice in the plane, kept only where some integrand matters.

The χ² integrand T²/S peaks far from both domains, so the lattice is found by splitting cells. Pruning them is sound:
for any density p blurred by Gaussian noise σ, z = √(−2 log(2πσ² p)) changes by at most 1 over a distance σ.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

import numpy as np

from daframe.arrays import Array

LogDensity = Callable[[Array], Array]

#: An integrand is negligible below e^−DEPTH of its scale.
DEPTH = 20.0
MAX_CELLS = 400_000


@dataclass(frozen=True)
class Quadrature:
    """The centres of square cells, with the logarithm of each cell's mass: one column a label.

    Attributes
    ----------
    floor
        The logarithm of the χ² integrand below which cells were left out, in units of 1/(2πσ²).
    """

    points: Array
    step: float
    source: Array
    target: Array
    floor: float

    def mean(self, values: Array, log_masses: Array, largest: float) -> tuple[float, float]:
        """The mean of values between 0 and `largest`, and an allowance for its error.

        The allowance is the furthest that a lattice of twice the step strays, plus the most that the mass outside the
        grid can add.
        """
        masses = np.exp(log_masses)
        parts = (masses * values).sum(axis=1)
        # Every second cell along both axes makes a coarser lattice, and there are four of those.
        is_odd = np.floor(self.points / self.step).astype(int) % 2
        coarse = 4 * np.bincount(is_odd[:, 0] + 2 * is_odd[:, 1], parts, minlength=4)
        outside = max(1 - masses.sum(), np.exp(-DEPTH))
        return float(parts.sum()), float(np.abs(coarse - parts.sum()).max() + outside * largest)

    def refined(self, source: LogDensity, target: LogDensity, factor: int) -> "Quadrature":
        """The cells that hold the target's mass, each cut into factor × factor."""
        if factor == 1:
            return self
        step = self.step / factor
        points = _split(self.points[self.target.max(axis=1) > self.target.max() - DEPTH], step, factor)
        return Quadrature(points, step, source(points) + 2 * np.log(step), target(points) + 2 * np.log(step), np.inf)


def cover(
    source: LogDensity, target: LogDensity, noise: float, reach: float, resolution: float, depth: float
) -> Quadrature | None:
    """The cells that hold either domain's mass, or where a χ² integrand is within e^−depth of its peak.

    None if that takes more than MAX_CELLS.
    """
    # Beyond 6 reaches, a point is less than √2 times as far from the source as from the target, and T²/S decays.
    levels = int(np.ceil(np.log2(2 * (6 * reach / noise + 20) * resolution)))
    points, height = np.zeros((1, 2)), -np.log(2 * np.pi * noise**2)
    for level in reversed(range(levels)):
        if 4 * len(points) > MAX_CELLS or levels > 30:
            return None
        step = noise / resolution * 2**level
        points = _split(points, step, 2)
        logs = source(points), target(points)
        z_source, z_target = (
            np.sqrt(2 * np.maximum(height - np.column_stack([log, np.logaddexp(*log.T)]), 0)) for log in logs
        )
        # The joint integrand has one peak for both labels, and the marginal one its own.
        peaks = (z_source**2 / 2 - z_target**2).max(axis=0)
        floors = np.maximum(np.array([peaks[:2].max(), peaks[:2].max(), peaks[2]]) - depth, -DEPTH)
        radius = step / noise / np.sqrt(2)
        highest = (z_source + radius) ** 2 / 2 - np.maximum(z_target - radius, 0) ** 2
        has_mass = np.minimum(z_source[:, 2], z_target[:, 2]) - radius < np.sqrt(2 * DEPTH)
        keep = has_mass | (highest > floors).any(axis=1)
        points = points[keep]
    return Quadrature(points, step, logs[0][keep] + 2 * np.log(step), logs[1][keep] + 2 * np.log(step), floors[0])


def _split(points: Array, step: float, factor: int) -> Array:
    offsets = step * np.array(list(product(np.arange(factor) - (factor - 1) / 2, repeat=2)))
    return (points[:, None] + offsets).reshape(-1, 2)
