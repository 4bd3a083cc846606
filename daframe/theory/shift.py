"""The one-sided divergences d₁₊ and d_χ²₊ of Dhouib and Redko."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import logsumexp

from daframe.arrays import Array
from daframe.theory.checks import as_distribution


class Shift(NamedTuple):
    """The one-sided divergences of the target from the source.

    Attributes
    ----------
    l1
        d₁₊ = E_T (1 − dS/dT)₊.
    log_chi2
        The logarithm of d_χ²₊ = E_S (dT/dS − 1)₊², which itself can overflow.
    """

    l1: float
    log_chi2: float

    @property
    def chi2(self) -> float:
        return exp(self.log_chi2)


def exp(value: float) -> float:
    """Infinite where it overflows."""
    with np.errstate(over="ignore"):
        return float(np.exp(value))


def shift_from_ratio(log_ratio: Array, active: Array | None = None, log_masses: Array | None = None) -> Shift:
    """Both divergences, as expectations under the target.

    Parameters
    ----------
    log_ratio
        log dT/dS at points of the target.
    active
        The indicator [y g(x) < γ] at those points, for the restricted divergences d₁₊,γ and d_χ²₊,γ.
    log_masses
        The points' probabilities under the target. By default they are a sample of it.

    Returns
    -------
    Shift
    """
    if log_masses is None:
        log_masses = np.full(log_ratio.shape, -np.log(log_ratio.size))
    counted = log_ratio > 0
    if active is not None:
        counted = counted & active
    if not counted.any():
        return Shift(0.0, -np.inf)
    log_ratio, log_masses = log_ratio[counted], log_masses[counted]
    excess = -np.expm1(-log_ratio)
    return Shift(float(np.exp(log_masses) @ excess), float(logsumexp(log_masses + log_ratio + 2 * np.log(excess))))


def finite_shift(source: ArrayLike, target: ArrayLike, active: Array | None = None) -> Shift:
    """The exact divergences of two distributions on one finite set of labelled points (x, y).

    Parameters
    ----------
    source, target
        The points' masses, up to a factor.
    active
        As for `shift_from_ratio`.

    Returns
    -------
    Shift
        d_χ²₊ is infinite if the target has mass on an active point where the source has none.
    """
    source, target = as_distribution(source), as_distribution(target)
    present = target > 0
    with np.errstate(divide="ignore"):
        log_source, log_target = np.log(source[present]), np.log(target[present])
    return shift_from_ratio(log_target - log_source, None if active is None else active[present], log_target)
