"""(ε, γ, τ)-goodness, and how many landmarks it calls for."""

import math

import numpy as np
from numpy.typing import ArrayLike

from daframe.arrays import Array
from daframe.errors import DaframeError, unknown
from daframe.theory.checks import as_distribution, require_positive

#: The margins at which curves are drawn. The hinge form has no finite value at 0.
GAMMAS = np.arange(1, 101) / 100


def signed_margins(similarities: Array, y: ArrayLike, landmark_y: ArrayLike, masses: ArrayLike | None = None) -> Array:
    """y g(x) for each row, where g(x) is the mean of y′ K(x, x′) under a distribution of landmarks.

    Parameters
    ----------
    similarities : array of shape (n, m)
    y, landmark_y
        The labels of the rows and of the landmarks, as ±1.
    masses
        The landmarks' probabilities, up to a factor. Equal by default.

    Returns
    -------
    array of shape (n,)
        From −1 to 1, if the similarities are.
    """
    y, landmark_y = np.asarray(y), np.asarray(landmark_y)
    if not (np.isin(y, (-1, 1)).all() and np.isin(landmark_y, (-1, 1)).all()):
        raise DaframeError("Goodness needs labels of −1 or +1.")
    return y * (similarities @ (landmark_y * as_distribution(np.ones(len(landmark_y)) if masses is None else masses)))


def hinge(margins: ArrayLike, gamma: float = 1.0) -> Array:
    """l_γ = [1 − margin / γ]₊.

    Parameters
    ----------
    margins, gamma
        The values of y g(x), and the margin γ.

    Returns
    -------
    array
        One loss a margin.
    """
    require_positive(gamma=gamma)
    return np.maximum(1 - np.asarray(margins) / gamma, 0)


def goodness(margins: ArrayLike, gamma: float, form: str = "hinge", weights: ArrayLike | None = None) -> float:
    """The least ε for which the similarity is (ε, γ)-good on these rows.

    Parameters
    ----------
    margins
        What `signed_margins` returns.
    gamma
        The margin γ.
    form
        "hinge" for the mean hinge loss (Definition 2 of Dhouib and Redko), or "01" for the share of rows whose margin
        is below γ (Definition 2 of Morvant et al.).
    weights
        The rows' probabilities, up to a factor.

    Returns
    -------
    float
    """
    if form not in ("hinge", "01"):
        raise unknown("form of goodness", form, ("hinge", "01"))
    losses = hinge(margins, gamma)
    if form == "01":
        losses = losses > 0
    return float(np.average(losses, weights=None if weights is None else np.asarray(weights)))


def goodness_curve(margins: ArrayLike, form: str = "hinge", gammas: Array = GAMMAS) -> Array:
    """ε as a function of γ. On the default grid, its mean is the area under the curve.

    Parameters
    ----------
    margins, form
        As for `goodness`.
    gammas
        The values of γ.

    Returns
    -------
    array
        One ε for each.
    """
    return np.array([goodness(margins, gamma, form) for gamma in gammas])


def landmark_distribution(coef: Array) -> tuple[Array, Array, float]:
    """Read a fitted classifier as a distribution of landmarks.

    Parameters
    ----------
    coef : array of shape (m,)
        Its α.

    Returns
    -------
    masses, labels : array of shape (m,)
        For α = 0 the masses are equal.
    gamma : float
        The γ at which l_γ is the classifier's hinge loss. For α = 0 it is infinite: every loss is 1.
    """
    norm, labels = float(np.abs(coef).sum()), np.where(coef < 0, -1, 1)
    if not norm:
        return np.ones(len(coef)) / max(1, len(coef)), labels, np.inf
    return np.abs(coef) / norm, labels, 1 / norm


def landmark_count_01(gamma: float, tau: float, delta: float) -> int:
    """Theorem 1 of Morvant et al.: how many random landmarks admit a separator of error at most ε + δ at L1 margin γ/2.

    Parameters
    ----------
    gamma, tau
        The γ and τ of the similarity's goodness.
    delta
        The chance δ that they don't.

    Returns
    -------
    int
    """
    require_positive(1, gamma=gamma, tau=tau, delta=delta)
    return math.ceil(2 / tau * math.log(2 / delta) * (1 + 8 / gamma**2))


def landmark_count_hinge(gamma: float, tau: float, delta: float, excess: float) -> int:
    """Theorem 1 of Dhouib and Redko: how many random landmarks admit a separator of hinge loss ε + ε₁ at margin γ.

    Parameters
    ----------
    gamma, tau, delta
        As for `landmark_count_01`.
    excess
        ε₁.

    Returns
    -------
    int
    """
    require_positive(1, gamma=gamma, tau=tau, delta=delta)
    if not delta < gamma * excess / 4:
        raise DaframeError(f"The theorem needs delta below gamma × excess / 4 = {gamma * excess / 4:g}, not {delta:g}.")
    return math.ceil(2 / tau * math.log(2 / delta) * (1 + 16 / (excess * gamma) ** 2))
