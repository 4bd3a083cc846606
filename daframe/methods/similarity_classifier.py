"""The classifiers of Morvant, Habrard and Ayache."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.utils import Tags

from daframe.arrays import Array, Matrix
from daframe.core import Space, SparseModel, choose_landmarks, map_threads
from daframe.core.design import Design, Pairing, Penalty
from daframe.core.space import check_rows
from daframe.errors import DaframeError, unknown
from daframe.methods.base import SimilarityMethod
from daframe.methods.tuning.candidates import given_validator, judges_of, require_target, validator_for
from daframe.methods.tuning.grid import PenaltyGrid
from daframe.methods.tuning.path_search import PathSearch, tuning_sample
from daframe.methods.tuning.trials import CHOOSER, Judges, Trial, best_of
from daframe.registry import make, name_of, register
from daframe.settings import require_count
from daframe.similarities import Similarity
from daframe.similarities.given import as_similarity
from daframe.solvers import Constrained, Penalised
from daframe.task import Task
from daframe.validators import SCORINGS, NoValidation

OneOrMore = float | Sequence[float] | None


@register("method", "sf_pairs", matcher="hungarian", validator="reverse")
@register("method", "sf", validator="source_cv")
class SimilarityClassifier(SimilarityMethod):
    """A sparse linear classifier on similarities to landmarks: Problems 3, 4 and 9 of Morvant et al.

    It minimises the hinge loss plus `lam` · ‖α‖₁, without intercept, one class against the rest. With a matcher, each
    landmark's penalty grows by `pair_weight` times its disagreement on pairs of source and target rows.

    Parameters
    ----------
    similarity : str, mapping, Similarity or callable
        With "precomputed", X holds the similarities, one column a landmark.
    lam, pair_weight : float, list or None
        λ and C. The validator chooses from a list, or from a grid relative to the data if None.
    pair_share : float, list or None
        C relative to the data, where `pair_weight` is None: what the pairs add to the average landmark's penalty, as a
        share of the least λ that leaves no landmark. None is 0.03 and 0.2.
    margin : float, list or None
        γ. If set, ‖α‖₁ ≤ 1/γ replaces the penalty (Problem 3).
    matcher : str, mapping, Matcher or None
        Builds the pairs of Problem 9. It needs `X_target`.
    validator : str, mapping or Validator
        "auto" is "reverse" with `X_target`, "source_cv" without, and "none" if there is nothing to choose.
    scoring : {"accuracy", "balanced_accuracy", "f1"}
        What the validator maximises.
    landmarks : {"random", "kmeans", "all"}
        What stands for the source rows when more than `max_landmarks` of them are distinct.
    max_landmarks : int
        The candidate landmarks at most, unless `landmarks` is "all".
    max_tuning_rows : int
        The rows of each domain that tuning uses at most. The final fit uses all.
    solver : str, mapping or Solver
        The back end for the linear programs.
    class_weight : dict, "balanced" or None
        A factor on the weight of each class's rows. "balanced" gives every class the same weight in all.
    preprocessor : transformer or None
        Fitted on both domains' rows without labels, and applied to all input.
    n_jobs : int or None
        Threads for candidates, folds and classes. The result doesn't depend on it.
    random_state : int, RandomState or None
        None means 0.

    Attributes
    ----------
    coef_ : array of shape (1, m) or (n_classes, m)
        α over the candidate landmarks.
    similarity_, penalty_
        The selected similarity (unfitted) and penalty.
    objective_, gap_ : float
        The objective, summed over the binary problems, and the largest certified relative duality gap.
    validation_ : list of dict
        Each candidate's settings and score; empty if nothing was tuned.

    References
    ----------
    .. [1] E. Morvant, A. Habrard and S. Ayache, "On the Usefulness of Similarity based Projection Spaces for Transfer
       Learning".

    Examples
    --------
    >>> from daframe import SimilarityClassifier
    >>> from daframe.datasets.moons import Moons
    >>> data = Moons(angle=20, n=100).load(seed=0)
    >>> model = SimilarityClassifier(matcher="hungarian").fit(data.X, data.y, X_target=data.X_target)
    >>> model.score(data.X_test, data.y_test) > 0.8
    True
    >>> model.coef_.shape  # One weight for each source row as a landmark.
    (1, 100)
    """

    tunes_itself = tunes_widths = True
    shared_settings = (*SimilarityMethod.shared_settings, "max_tuning_rows")

    def __init__(
        self,
        similarity: Any = "gaussian",
        *,
        lam: OneOrMore = None,
        margin: OneOrMore = None,
        matcher: Any = None,
        pair_weight: OneOrMore = None,
        pair_share: OneOrMore = None,
        validator: Any = "auto",
        scoring: str = "accuracy",
        landmarks: str = "random",
        max_landmarks: int = 1000,
        max_tuning_rows: int = 2000,
        solver: Any = "auto",
        class_weight: Any = None,
        preprocessor: Any = None,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.similarity = similarity
        self.lam = lam
        self.margin = margin
        self.matcher = matcher
        self.pair_weight = pair_weight
        self.pair_share = pair_share
        self.validator = validator
        self.scoring = scoring
        self.landmarks = landmarks
        self.max_landmarks = max_landmarks
        self.max_tuning_rows = max_tuning_rows
        self.solver = solver
        self.class_weight = class_weight
        self.preprocessor = preprocessor
        self.n_jobs = n_jobs
        self.random_state = random_state

    def check_parts(self) -> None:
        as_similarity(self.similarity)
        if self.scoring not in SCORINGS:
            raise unknown("scoring", self.scoring, SCORINGS)
        require_count("max_tuning_rows", self.max_tuning_rows, least=2)
        for key in ("pair_weight", "pair_share"):
            if self.matcher is None and getattr(self, key) is not None:
                raise DaframeError(f"{key} weighs a matcher's pairs, and there is no matcher. Set matcher=hungarian.")
        if self.margin is not None and (self.lam is not None or self.matcher is not None):
            other = "lam" if self.matcher is None else name_of(make("matcher", self.matcher))
            raise DaframeError(f"margin (Problem 3) has no penalty, so it can't be used with {other}.")
        problem, setting = (Penalised, "lam") if self.margin is None else (Constrained, "margin")
        make("solver", self.solver).require(problem, f"A similarity classifier with {setting}")

    def _fit(self, task: Task) -> None:
        search = self._search(task)
        self.validation_ = []
        self.held_out_ = None
        choice = self._tuning_choice or self._tune(task, search)
        similarity, penalty = choice or (search.variants[0], None)
        self.similarity_: Similarity = similarity
        design = Design(Space.fit(self.similarity_, task, search.landmarks), task, search.pairing)
        self.penalty_ = penalty or next(search.grid.penalties(design))
        problems = design.problems(task.y, task.weights, self.penalty_)
        solutions = map_threads(search.solver.solve, problems, self.n_jobs, "Fitting")
        self.model_ = SparseModel.of(design.space, np.array([solution.coef for solution in solutions]))
        self.objective_ = sum(solution.objective for solution in solutions)
        self.gap_ = max(solution.gap for solution in solutions)

    def _search(self, task: Task) -> PathSearch:
        similarity, solver = as_similarity(self.similarity), make("solver", self.solver)
        check_rows(similarity, task.X, task.X_target)
        pairing = None if self.matcher is None else Pairing(make("matcher", self.matcher), task)
        grid = PenaltyGrid.of(
            self.lam, self.pair_weight, self.pair_share, self.margin, pairing.matcher.draws if pairing else None
        )
        if pairing:
            require_target(pairing.matcher, task)

        def landmarks_of(X: Matrix, similarity: Similarity) -> Matrix:
            return choose_landmarks(X, similarity, self.landmarks, self.max_landmarks, task.seed)

        return PathSearch(task, similarity, grid, pairing, solver, landmarks_of, self.n_jobs)

    def _tune(self, task: Task, search: PathSearch) -> tuple[Similarity, Penalty] | None:
        """The best of its own grids, which are relative to the data where the user gave none."""
        if given_validator(self) is None and len(search.variants) == 1 and search.grid.single:
            return None
        validator = validator_for(self, task)
        if isinstance(validator, NoValidation):
            return None
        rows, sample = self._tuning_sample(task)
        trials = search.trials(sample, judges_of(self, {CHOOSER: validator}, sample))
        best = best_of(trials, CHOOSER)
        self.validation_ = [trial.record(CHOOSER, trial is best) for trial in trials]
        self.held_out_ = best.held_out and (rows[best.held_out[0]], best.held_out[1])
        return best.choice

    def _tuning_sample(self, task: Task) -> tuple[Array, Task]:
        return tuning_sample(task, self.max_tuning_rows)

    def _tuning_trials(self, task: Task, sample: Task, judges: Judges) -> list[Trial] | None:
        cls = type(self)
        if cls._fit is not SimilarityClassifier._fit or cls._decide is not SimilarityClassifier._decide:
            return None  # The path wouldn't run the subclass's own code.
        return self._search(task).trials(sample, judges)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        # scikit-learn's checks pass raw features, on which this is a linear model without an intercept.
        tags.classifier_tags.poor_score = self.similarity == "precomputed"
        return tags
