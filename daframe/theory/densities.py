"""Domains whose densities are known, so that divergences and losses are integrals."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from daframe.arrays import Array
from daframe.errors import DaframeError
from daframe.theory.bounds import Bound, lemma1_chi2, lemma1_l1
from daframe.theory.good import hinge
from daframe.theory.grid import DEPTH, LogDensity, Quadrature, cover
from daframe.theory.shift import Shift, shift_from_ratio


def rotate(X: Array, angle: float, centre: tuple[float, float] = (0.0, 0.0)) -> Array:
    """Anticlockwise, in degrees."""
    cos, sin = np.cos(np.radians(angle)), np.sin(np.radians(angle))
    return (X - centre) @ np.array([[cos, sin], [-sin, cos]]) + centre


@dataclass(frozen=True)
class Rotated:
    """A turned density.

    Attributes
    ----------
    density
        A function from points (n, 2) to log p(x, y).
    angle, centre
        Of the turn, which is anticlockwise and in degrees.
    """

    density: LogDensity
    angle: float
    centre: tuple[float, float] = (0.0, 0.0)

    def __call__(self, X: Array) -> Array:
        """Evaluate the turned density.

        Parameters
        ----------
        X : array of shape (n, 2)

        Returns
        -------
        array of shape (n, 2)
            log p(x, y), one column a label.
        """
        # Without a turn the points stay exactly where they are, so the divergences are exactly 0.
        return self.density(rotate(X, -self.angle, self.centre) if self.angle % 360 else X)


@dataclass(frozen=True)
class Integrals:
    """A classifier's true mean hinge losses, the divergences restricted to where it has a loss, and Lemma 1."""

    source_loss: float
    target_loss: float
    restricted: Shift
    l1: Bound
    chi2: Bound


@dataclass(frozen=True)
class Densities:
    """Two classes in the plane, in two domains. Each class is any shape blurred by the same Gaussian noise.

    Attributes
    ----------
    source, target
        Hashable functions from points (n, 2) to log p(x, y), with one column for y = −1 and one for y = +1.
    noise
        The deviation of the noise along each axis.
    reach
        The shapes lie within this distance of the origin.
    resolution
        The cells of the grid to one deviation.
    refinement
        How many times finer the grid is for d₁₊, whose integrand has a kink.
    """

    source: LogDensity
    target: LogDensity
    noise: float
    reach: float
    resolution: float = 8
    refinement: int = 5

    def shifts(self) -> tuple[Shift, Shift]:
        """The divergences without the indicator.

        Returns
        -------
        joint, marginal : Shift
            Between the distributions of (x, y), and between those of x.
        """
        return _shifts(self)

    def marginals(self) -> dict[str, float] | None:
        """All that a method may know of the densities.

        Returns
        -------
        dict or None
            The fields of the marginal `Shift`; None where the noise is too fine to integrate.
        """
        try:
            return self.shifts()[1]._asdict()
        except DaframeError:
            return None

    def integrate(self, decide: Callable[[Array], Array], largest: float) -> Integrals:
        """Lemma 1 for a classifier.

        The lemma holds exactly for the distributions on the grid. The bounds add an allowance for how far the grid's
        mean losses may lie from the true ones.

        Parameters
        ----------
        decide
            From points to g(x)/γ.
        largest
            A proven limit on |g(x)/γ| over the whole plane, such as 1/γ.

        Returns
        -------
        Integrals
            The mean losses in both domains, the restricted divergences, and both bounds.
        """
        depth = 1.5 * DEPTH
        while True:
            grid = _grid(self, depth)
            losses = hinge(np.outer(decide(grid.points), [-1, 1]))
            restricted = shift_from_ratio(grid.target - grid.source, losses > 0, grid.target)
            # The indicator may blank out the peak of the χ² integrand, and its slopes must then be on the grid.
            if grid.floor <= max(restricted.log_chi2, 0) - DEPTH:
                break
            depth *= 4
        # Both labels occur everywhere, so both domains have the same worst margin.
        worst = 1 + largest
        (source, source_error), (target, error) = (
            grid.mean(losses, side, worst) for side in (grid.source, grid.target)
        )
        l1, chi2 = (
            lemma(source + source_error, restricted, worst).plus("integration", error, "The grid resolves the loss.")
            for lemma in (lemma1_l1, lemma1_chi2)
        )
        return Integrals(source, target, restricted, l1, chi2)


_cover = lru_cache(maxsize=24)(cover)


def _grid(densities: Densities, depth: float) -> Quadrature:
    grid = _cover(densities.source, densities.target, densities.noise, densities.reach, densities.resolution, depth)
    if grid is None:
        raise DaframeError(f"Noise of {densities.noise:g} is too fine to integrate: see the estimate.")
    return grid


@lru_cache(maxsize=256)
def _shifts(densities: Densities) -> tuple[Shift, Shift]:
    grid = _grid(densities, 1.5 * DEPTH)
    fine = grid.refined(densities.source, densities.target, densities.refinement)
    joint, marginal = (
        Shift(for_l1.l1, for_chi2.log_chi2) for for_l1, for_chi2 in zip(_both(fine), _both(grid), strict=True)
    )
    return joint, marginal


def _both(grid: Quadrature) -> list[Shift]:
    sides = (grid.source, grid.target), (np.logaddexp(*grid.source.T), np.logaddexp(*grid.target.T))
    return [shift_from_ratio(target - source, None, target) for source, target in sides]
