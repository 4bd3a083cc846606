"""Lemma 1 and Theorem 2 of Dhouib and Redko: from goodness on the source to goodness on the target."""

from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike

from daframe.errors import DaframeError
from daframe.theory.checks import as_distribution, require_positive
from daframe.theory.shift import Shift, exp

JOINT = "The divergence is between the distributions of (x, y); under covariate shift, those of x give the same."


@dataclass(frozen=True)
class Bound:
    """An upper bound, with how it came about.

    Attributes
    ----------
    terms
        The summands, by name.
    inputs
        The quantities that they were computed from.
    assumptions
        What must be true for the bound to hold.
    trivial
        The value from which the bound says nothing. For a mean hinge loss that is 1, the loss of a classifier that
        always abstains and the highest error rate there is.
    """

    terms: dict[str, float]
    inputs: dict[str, float] = field(default_factory=dict)
    assumptions: tuple[str, ...] = ()
    trivial: float = 1.0

    @property
    def value(self) -> float:
        return float(sum(self.terms.values()))

    @property
    def vacuous(self) -> bool:
        return self.value >= self.trivial

    def plus(self, name: str, value: float, *assumptions: str) -> "Bound":
        """Add a term.

        Parameters
        ----------
        name, value
            The term's.
        *assumptions
            What else must then be true.

        Returns
        -------
        Bound
        """
        return replace(self, terms=self.terms | {name: value}, assumptions=self.assumptions + assumptions)


def lemma1_l1(epsilon: float, shift: Shift, worst_margin: float) -> Bound:
    """E_T l ≤ ε + d₁₊,γ · M_μ, for the same landmarks in both domains.

    Parameters
    ----------
    epsilon, shift, worst_margin
        The source's mean hinge loss ε, the restricted divergences, and the largest loss M_μ in either domain.

    Returns
    -------
    Bound
    """
    _check(epsilon, shift.l1, worst_margin)
    return Bound(
        {"source": epsilon, "shift": shift.l1 * worst_margin},
        {"divergence": shift.l1, "worst_margin": worst_margin},
        (JOINT, "The worst margin is at least the largest loss anywhere in either domain."),
    )


def lemma1_chi2(epsilon: float, shift: Shift, worst_margin: float) -> Bound:
    """E_T l ≤ ε + √(d_χ²₊,γ · M_S · ε). It is infinite where the divergence is, even for ε = 0.

    Parameters
    ----------
    epsilon, shift, worst_margin
        The source's mean hinge loss ε, the restricted divergences, and the largest loss M_S in the source.

    Returns
    -------
    Bound
    """
    _check(epsilon, shift.chi2, worst_margin)
    with np.errstate(divide="ignore"):
        logs = shift.log_chi2, np.log(worst_margin), np.log(epsilon)
    return Bound(
        {"source": epsilon, "shift": np.inf if shift.log_chi2 == np.inf else exp(sum(logs) / 2)},
        {"divergence": shift.chi2, "worst_margin": worst_margin},
        (
            JOINT,
            "The target has no mass where the source has none.",
            "The worst margin is at least the largest loss anywhere in the source.",
        ),
    )


def theorem2(shared: Bound, source_landmarks: ArrayLike, target_landmarks: ArrayLike, gamma: float) -> Bound:
    """Add ε″ = d₁(R₁, R₂)/γ for a target that has its own landmark distribution R₂.

    Parameters
    ----------
    shared
        Either form of Lemma 1, with ε, the indicator and the worst margin all computed for R₁.
    source_landmarks, target_landmarks
        The masses of R₁ and R₂ on one list of labelled landmarks.
    gamma
        The margin γ.

    Returns
    -------
    Bound
        `shared` with the term `landmarks`.
    """
    require_positive(gamma=gamma)
    first, second = as_distribution(source_landmarks), as_distribution(target_landmarks)
    if first.shape != second.shape:
        raise DaframeError("Both landmark distributions need one mass for each landmark of a common list.")
    return shared.plus("landmarks", float(np.abs(first - second).sum()) / gamma, "The similarity stays in [−1, 1].")


def _check(*values: float) -> None:
    if not all(value >= 0 for value in values):
        raise DaframeError(f"ε, the divergence and the worst margin must not be negative: {values}.")
