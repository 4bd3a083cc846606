"""The parts and settings of the default method."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sklearn.base import clone

from daframe.aligners import Aligner, Identity
from daframe.errors import DaframeError
from daframe.learners import Learner, as_learner
from daframe.quantifiers import Quantifier
from daframe.refiners import Refiner
from daframe.registry import make
from daframe.settings import check_counts, check_positive

#: What `true` stands for.
DEFAULT_ALIGNERS = ("moments", "covariance")
DEFAULT_PROPAGATION, DEFAULT_FEW_LABELS = "propagation", "few_labels"


@dataclass(frozen=True)
class Recipe:
    """Unfitted parts, and the settings that `AdaptiveClassifier` describes."""

    learners: list[Learner]
    aligners: list[Aligner]
    quantifier: Quantifier
    refiners: list[Refiner]
    hedging: float
    tolerance: float
    extrapolation: float
    share_trust: float
    max_target_rows: int
    n_jobs: int | None

    @classmethod
    def of(cls, method: Any) -> "Recipe":
        """The checked recipe that an `AdaptiveClassifier`'s parameters name."""
        check_positive(method, "hedging", "extrapolation", "share_trust", zero=True)
        check_positive(method, "tolerance")
        check_counts(method, "max_target_rows")
        for name in ("hedging", "extrapolation"):
            if getattr(method, name) > 1:
                raise DaframeError(f"{name} must be from 0 to 1, not {getattr(method, name)!r}.")
        learners = [as_learner(spec) for spec in _specs(method.learners)]
        if not learners:
            raise DaframeError("learners must name at least one learner, such as `logistic`.")
        aligners = [clone(make("aligner", spec)) for spec in _specs(method.align, DEFAULT_ALIGNERS)]
        if not any(isinstance(aligner, Identity) for aligner in aligners):
            aligners.insert(0, Identity())
        refiners = [*_specs(method.few_labels, DEFAULT_FEW_LABELS), *_specs(method.propagate, DEFAULT_PROPAGATION)]
        recipe = cls(
            learners,
            aligners,
            make("quantifier", method.quantifier),
            [clone(make("refiner", spec)) for spec in refiners],
            method.hedging,
            method.tolerance,
            method.extrapolation,
            method.share_trust,
            method.max_target_rows,
            method.n_jobs,
        )
        for learner in learners:
            check_positive(learner, "weight")
        parts: list[Any] = [*recipe.learners, *recipe.aligners, recipe.quantifier, *recipe.refiners]
        for part in parts:
            part.check()
        return recipe


def _specs(given: Any, default: Any = ()) -> Sequence[Any]:
    """A setting that is true, false, one part or several."""
    if given is True:
        given = default
    if given is False or given is None:
        return []
    return given if isinstance(given, list | tuple) else [given]
