"""A sample of each domain, and how far apart they are."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import chdtri, expit

from daframe.arrays import Array, sample_rows, squared_distances
from daframe.samples.kernels import Nystroem, sphere
from daframe.samples.labelled import LabelledRows

ROWS_TO_COMPARE = 500
NEIGHBOURS = 4
#: Halfway from overlapping to apart: this separation, in one column, and this much more remoteness than 1.
SEPARATED, REMOTE = 2.6, 0.5
#: The slopes of the logistic curves that lead from one to the other, over the logarithm of each distance.
STEEPNESS = np.array([8, 4])
TEST_CENTRES = 200
TEST_LEVEL = 0.01


@dataclass(frozen=True)
class DomainPair:
    """Rows of both domains, in the same dense coordinates.

    Attributes
    ----------
    source, target
        The labelled source rows, and the unlabelled target rows.
    seed
        The source of all randomness.
    projected
        The columns are principal components, and none is a measurement of its own.
    """

    source: LabelledRows
    target: Array
    seed: int = 0
    projected: bool = False

    @property
    def noise(self) -> float:
        """The variance that sampling alone gives to the difference of the domains' means, in a column of variance 1."""
        return 1 / self.source.size + 1 / len(self.target)

    @cached_property
    def source_mean(self) -> Array:
        return self.source.mean(self.source.X)

    @cached_property
    def covariances(self) -> tuple[Array, Array]:
        """The source's and the target's."""
        source = np.cov(self.source.X.T, aweights=self.source.counts, ddof=0)
        return np.atleast_2d(source), np.atleast_2d(np.cov(self.target.T, ddof=0))

    @cached_property
    def separation(self) -> float:
        """The Mahalanobis distance between the domains' means, less what sampling alone gives."""
        pooled = np.mean(self.covariances, axis=0)
        unit = np.sqrt(np.diag(pooled)) + 1e-9
        moved = (self.target.mean(axis=0) - self.source_mean) / unit
        squared = moved @ np.linalg.solve(pooled / unit / unit[:, None] + 0.01 * np.eye(len(unit)), moved)
        return float(np.sqrt(max(0, squared - len(unit) * self.noise)))

    @cached_property
    def remoteness(self) -> float:
        """How many times further a target row is from its nearest source rows than a source row is from its own."""
        source, target = (sample_rows(X, ROWS_TO_COMPARE, self.seed) for X in (self.source.X, self.target))
        k = min(NEIGHBOURS, len(source) - 1)
        across = np.sort(squared_distances(target, source), axis=1)[:, :k]
        within = np.sort(squared_distances(source, source), axis=1)[:, 1 : k + 1]
        # Rows that take few values have copies for neighbours, whose distance is no unit.
        floor = 0.05 * np.sqrt(np.trace(self.covariances[0])) + 1e-12
        return float(np.sqrt(across).mean() / max(np.sqrt(within).mean(), floor))

    @cached_property
    def apartness(self) -> float:
        """From 0, where the target lies among the source's rows, to 1, where it lies elsewhere.

        It takes both distances. A new value in one column separates the means of domains that are otherwise alike, and
        rows can be remote from a source that merely lacks their combination of values.
        """
        # The more columns there are, the more of them can tell the domains apart without bearing on the class.
        separation = self.separation / self.target.shape[1] ** (1 / 6)
        distances = np.maximum([separation / SEPARATED, (self.remoteness - 1) / REMOTE], 1e-6)
        return float(np.prod(expit(STEEPNESS * np.log(distances))))

    def discrepancy(self, shares: Array) -> tuple[float, bool]:
        """Test whether the domains differ by more than their class shares.

        Parameters
        ----------
        shares
            The class shares to give the source.

        Returns
        -------
        distance : float
            The squared maximum mean discrepancy that is left.
        significant : bool
            Its law under no shift is taken as a scaled χ² (Satterthwaite).
        """
        features, target_mean = self._kernel_features
        weights = self.source.with_shares(shares).counts / self.source.size
        mean = weights @ features
        rooted = (features - mean) * np.sqrt(weights)[:, None]
        covariance = rooted.T @ rooted
        total, distance = np.trace(covariance) + 1e-12, float(np.sum((target_mean - mean) ** 2))
        freedom = total**2 / (np.sum(covariance**2) + 1e-24)
        expected = total * (np.sum(weights**2 / self.source.counts) + 1 / len(self.target))
        return distance, bool(distance > expected * chdtri(freedom, TEST_LEVEL) / freedom)

    @cached_property
    def _kernel_features(self) -> tuple[Array, Array]:
        """Of each source row, and their mean over the target."""
        source, target = sphere(self.source.X), sphere(self.target)
        features = Nystroem(sample_rows(np.concatenate([source, target]), TEST_CENTRES, self.seed), gamma=1.0)
        return features(source), features(target).mean(axis=0)
