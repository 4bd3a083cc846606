"""The worst margin M: the largest loss anywhere in a domain (Section 4 of Dhouib and Redko)."""

import math

import numpy as np
from numpy.typing import ArrayLike

from daframe.arrays import Array
from daframe.errors import DaframeError
from daframe.theory.bounds import Bound
from daframe.theory.checks import require_positive
from daframe.theory.good import hinge

#: The orders that a tail fit chooses among.
ORDERS = (1, 2, 3, 4)


def worst_margin(margins: ArrayLike, gamma: float) -> float:
    """The empirical M: the largest loss among the rows.

    Parameters
    ----------
    margins, gamma
        As for `hinge`.

    Returns
    -------
    float
    """
    return float(hinge(margins, gamma).max())


def simple_worst_margin(gamma: float) -> Bound:
    """M ≤ 1 + 1/γ, for any distribution.

    Parameters
    ----------
    gamma
        The margin γ.

    Returns
    -------
    Bound
    """
    require_positive(gamma=gamma)
    terms = {"offset": 1.0, "margin": 1 / gamma}
    return Bound(terms, {"gamma": gamma}, ("The similarity stays in [−1, 1].",), trivial=np.inf)


def rademacher(similarities: Array, draws: int = 50, seed: int = 0) -> float:
    """The empirical Rademacher complexity of {±K(x, ·)} on the landmarks, with x over the rows.

    Both signs count, because the loss at x depends on y g(x).

    Parameters
    ----------
    similarities : array of shape (n, m)
        Of the rows to the landmarks.
    draws, seed
        How many vectors of random signs are averaged over, and their seed.

    Returns
    -------
    float
    """
    signs = np.random.default_rng(seed).choice([-1.0, 1.0], (similarities.shape[1], draws))
    return float(np.abs(similarities @ signs).max(axis=0).mean() / len(signs))


def fit_tail(losses: ArrayLike) -> tuple[int, float]:
    """Fit the first non-zero derivative of the losses' CDF at its upper end.

    Near that end, 1 − F(M − t) ≈ |F⁽ᵏ⁾| tᵏ / k!, so the largest losses fall on a line against the k-th root of their
    rank. The order with the best line wins.

    Parameters
    ----------
    losses
        At least four.

    Returns
    -------
    order : int
        The derivative's k.
    derivative : float
        Its value, which is infinite where the largest losses all tie.
    """
    losses = np.sort(np.ravel(losses))[::-1]
    if len(losses) < 4:
        raise DaframeError(f"A tail fit needs at least 4 losses, not {len(losses)}.")
    top = losses[: math.ceil(2 * math.sqrt(len(losses)))]
    if top[0] == top[-1]:
        return 1, np.inf
    shares = np.arange(1, len(top) + 1) / (len(losses) + 1)
    lines = {order: np.polyfit(shares ** (1 / order), top, 1, full=True) for order in ORDERS}
    order = min(lines, key=lambda k: lines[k][1].sum())
    return order, float(-math.factorial(order) / lines[order][0][0] ** order)


def theorem3(
    margins: ArrayLike,
    gamma: float,
    complexity: float,
    n_landmarks: int,
    delta: float = 0.05,
    tail: tuple[int, float] | None = None,
    slack: float = 1.1,
) -> Bound:
    """The true M with probability 1 − δ, from a sample of rows and of landmarks. It is asymptotic: an estimate.

    Parameters
    ----------
    margins
        y g(x) of the source rows, with equal masses on the landmarks.
    gamma
        The margin γ, at most 1.
    complexity
        The Rademacher complexity of {K(x, ·)} on that many landmarks: see `rademacher`.
    n_landmarks
        The number r of landmarks.
    delta
        One minus the confidence.
    tail
        The order k and the value F⁽ᵏ⁾(M), whose sign is (−1)ᵏ⁺¹. By default from `fit_tail`.
    slack
        The theorem's α, above 1. The nearer to 1, the more rows the theorem needs.

    Returns
    -------
    Bound
        On M. Its `trivial` value is that of `simple_worst_margin`.
    """
    require_positive(1, gamma=gamma, delta=delta)
    require_positive(n_landmarks=n_landmarks)
    losses = hinge(margins, gamma)
    order, derivative = fit_tail(losses) if tail is None else tail
    if not (order >= 1 and (-1) ** (order + 1) * derivative > 0 and slack > 1):
        raise DaframeError("Theorem 3 needs an order k ≥ 1, a derivative of sign (−1)^(k+1), and slack above 1.")
    unseen = math.log(2 * slack / delta) * math.factorial(order) / (abs(derivative) * losses.size)
    return Bound(
        {
            "empirical": float(losses.max()),
            "rademacher": 2 / gamma * complexity,
            "confidence": math.sqrt(2 * math.log(2 / delta) / n_landmarks) / gamma**2,
            "tail": unseen ** (1 / order),
        },
        {"gamma": gamma, "delta": delta, "complexity": complexity, "order": order, "derivative": derivative},
        (
            "The rows and the landmarks are independent draws, so the landmarks' weights were not fitted.",
            "There are enough rows for the tail to follow its first non-zero derivative.",
            "The complexity and the derivative are the true ones, or near them.",
        ),
        trivial=simple_worst_margin(gamma).value,
    )
