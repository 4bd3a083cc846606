"""The estimator."""

from collections.abc import Mapping
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from daframe.arrays import Array
from daframe.core.landmarks import check_max_landmarks
from daframe.core.space import check_rows
from daframe.diagnostics.accuracy import assess
from daframe.errors import DaframeError, unknown
from daframe.methods.adaptive import calibration
from daframe.methods.adaptive.similarity import own_similarity
from daframe.methods.adaptive.student import LAM, LANDMARKS, distil, lesson_of
from daframe.methods.base import SimilarityMethod
from daframe.methods.similarity_classifier import SimilarityClassifier
from daframe.registry import make, register
from daframe.similarities import Similarity
from daframe.similarities.given import as_similarity
from daframe.solvers import Penalised
from daframe.task import Task, decide
from daframe.transfer import Recipe, consult
from daframe.transfer.shares import tilt

#: With fewer target rows than this, source rows make up the number that the final classifier learns from.
ROWS_TO_LEARN_FROM = 10_000


@register("method", "adaptive")
class AdaptiveClassifier(SimilarityMethod):
    """Adapts to the target without its labels and without tuning: the default method.

    It estimates the target's class shares, and tests whether they explain the shift. If not, classifiers of the source
    vote on the target as it is and as aligned to the source, and neighbouring target rows then persuade each other as
    far as that works on the source. The result is a sparse similarity classifier on target landmarks, fitted to those
    classes.

    Parameters
    ----------
    similarity : str, mapping, Similarity, callable or None
        Of the final classifier. None is a Gaussian in learnt coordinates; any other sees the rows as they are given.
    class_shares : mapping, "source" or None
        The target's known shares, as {label: share}; one class may be left out. "source" says that they are the
        source's, and None has them estimated.
    align : bool
        Whether aligned views of the target vote.
    propagate : bool
        Whether the target's neighbourhood graph may be used.
    max_landmarks : int
        Candidates for the final classifier. It takes 500, or one for every eight rows if that is more, up to this.
    solver : str, mapping or Solver
    class_weight : dict, "balanced" or None
        The cost of missing a row of each class. "balanced" aims at the target's balanced accuracy.
    preprocessor : transformer or None
        Fitted on both domains' rows without labels, and applied to all input.
    n_jobs : int or None
        Threads for the final classifier's classes. The result doesn't depend on it.
    random_state : int, RandomState or None
        None means 0.

    Attributes
    ----------
    target_shares_ : array of shape (n_classes,)
        The classes' shares of the target, as given or estimated.
    shifted_ : bool
        Whether the domains differ by more than their class shares.
    estimate_ : AccuracyEstimate
        What `estimate_accuracy` reads.
    coef_ : array of shape (1, m) or (n_classes, m)
        α over the candidate landmarks.
    gap_ : float
        The largest certified relative duality gap.
    """

    separates_labelled = True
    receives = ("class_shares",)

    def __init__(
        self,
        similarity: Any = None,
        *,
        class_shares: Any = None,
        align: bool = True,
        propagate: bool = True,
        max_landmarks: int = 1000,
        solver: Any = "auto",
        class_weight: Any = None,
        preprocessor: Any = None,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.similarity = similarity
        self.class_shares = class_shares
        self.align = align
        self.propagate = propagate
        self.max_landmarks = max_landmarks
        self.solver = solver
        self.class_weight = class_weight
        self.preprocessor = preprocessor
        self.n_jobs = n_jobs
        self.random_state = random_state

    def check_parts(self) -> None:
        if self.similarity is not None:
            as_similarity(self.similarity)
        check_max_landmarks(self.max_landmarks)
        make("solver", self.solver).require(Penalised, "method=adaptive")

    def predict_proba(self, X: Any) -> Array:
        """One column a class. Over the target, the predicted class's mean probability is the estimated accuracy."""
        scores = self.decision_function(X)
        return calibration.probabilities(scores.reshape(len(scores), -1), self.sharpness_)

    def estimate_accuracy(self) -> tuple[float, float, float]:
        """The accuracy on the target, estimated without its labels, and the ends of a 90% interval.

        Without `X_target`, it is the accuracy on new rows of the source.
        """
        check_is_fitted(self)
        return self.estimate_.value, self.estimate_.low, self.estimate_.high

    def _fit(self, task: Task) -> None:
        if self.similarity is not None:
            check_rows(as_similarity(self.similarity), task.X, task.X_target)
        # Left in the weights, the classes' costs would pass for their shares, and be corrected away.
        balanced, costs = isinstance(self.class_weight, str), np.ones(len(task.classes))
        if balanced:
            costs = np.bincount(task.y, task.weights) / np.bincount(task.y)
        elif self.class_weight is not None:
            costs = np.array([self.class_weight.get(label, 1) for label in task.classes.tolist()])
        task = replace(task, weights=task.weights / costs[task.y])
        opinion = consult(task, Recipe(self._given_shares(task), self.align, self.propagate, spare=ROWS_TO_LEARN_FROM))
        if balanced:
            costs = 1 / np.maximum(opinion.shares, 1e-3)
        gains = tilt(opinion.beliefs, costs)
        lesson = lesson_of(opinion.X, gains, task)
        similarity = own_similarity(opinion) if self.similarity is None else self._tuned(lesson)
        solver = make("solver", self.solver)
        self.model_, self.gap_ = distil(lesson, gains, similarity, self.max_landmarks, solver, self.n_jobs)
        self.target_shares_, self.shifted_ = opinion.shares, opinion.votes.shifted

        scores = self.model_.decision(opinion.X[: len(opinion.rows) or None])
        self.estimate_ = assess(opinion, decide(scores))
        self.sharpness_ = calibration.fit_sharpness(scores, self.estimate_.value)

    def _tuned(self, lesson: Task) -> Similarity:
        """The variant of the user's similarity that best reproduces the classes of held-out rows."""
        variants = as_similarity(self.similarity).variants(lesson)
        if len(variants) == 1:
            return variants[0]
        settings = {"max_landmarks": min(self.max_landmarks, LANDMARKS), "solver": self.solver, "n_jobs": self.n_jobs}
        return SimilarityClassifier(self.similarity, lam=LAM, **settings).fit_task(lesson).similarity_

    def _given_shares(self, task: Task) -> Array | None:
        given, labels = self.class_shares, task.classes.tolist()
        if given is None:
            return None
        if isinstance(given, str) and given == "source":
            return np.bincount(task.y, task.weights) / task.weights.sum()
        if not isinstance(given, Mapping):
            raise DaframeError(f'class_shares must map labels to shares, or be "source" or None; not {given!r}.')
        # A config's keys are text, whatever the labels are.
        places = {key: place for spelt in (map(str, labels), labels) for place, key in enumerate(spelt)}
        shares = np.full(len(labels), np.nan)
        for label, share in given.items():
            if label not in places:
                raise unknown("class in class_shares:", label, labels)
            shares[places[label]] = share if isinstance(share, Real) else -1
        if np.isnan(shares).sum() == 1:
            shares[np.isnan(shares)] = max(0, 1 - np.nansum(shares))
        if not (abs(shares.sum() - 1) <= 0.02 and shares.min() >= 0):
            raise DaframeError(f"class_shares must give the classes {labels} shares that sum to 1, not {given!r}.")
        return tilt(shares + 1e-9)
