"""The estimator."""

from typing import Any

import numpy as np
from scipy.special import softmax
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from daframe.arrays import Array, Matrix, array_output, rows_digest, sample_indices, stack
from daframe.core.landmarks import check_max_landmarks
from daframe.core.space import check_rows
from daframe.errors import unknown
from daframe.methods.adaptive.adaptation import Adaptation, RefinedVote, adapt
from daframe.methods.adaptive.distillation import LAM, distil, pseudo_labelled
from daframe.methods.adaptive.embedded_task import EmbeddedTask
from daframe.methods.adaptive.estimate import estimate
from daframe.methods.adaptive.posterior import Accounts, accuracy, from_source
from daframe.methods.adaptive.recipe import Recipe
from daframe.methods.adaptive.similarity import Embedded
from daframe.methods.base import SimilarityMethod
from daframe.methods.labels import read_shares
from daframe.methods.similarity_classifier import SimilarityClassifier
from daframe.probabilities import FLOOR, class_scores, reweigh, scale_scores
from daframe.registry import make, register
from daframe.similarities import Similarity
from daframe.similarities.given import as_similarity
from daframe.solvers import Penalised
from daframe.task import Prepared, Task, decide

PREDICTORS = ("auto", "vote", "similarity")
#: The rows and candidate landmarks of a similarity classifier that predicts, and of one that only describes the vote.
SIZES = {"similarity": (4000, 500), "vote": (600, 150)}
#: The γ of the method's own similarity.
GAMMA = 2.0
#: Fewer copies than this share of the source aren't worth a finding.
NOTABLE_COPIES = 0.05


@register("method", "adaptive")
class AdaptiveClassifier(SimilarityMethod):
    """Adapts to the target without its labels and without tuning: the default method.

    Several learners of the source vote on the target, as it is and, as far as the domains lie apart, as each aligner
    maps it onto the source. The vote is corrected for the target's class shares, by any labelled target rows, and by
    label propagation. It takes matrices of numbers, and raw pandas, Polars and Arrow tables.

    Each part is a name, a mapping of `name` and settings, or an object.

    Parameters
    ----------
    similarity : str, mapping, Similarity, callable or None
        Of the sparse similarity classifier that is fitted to the vote. None is a Gaussian in the method's embedding.
    learners : list
        Learners, or any scikit-learn classifiers.
    align : bool or list
        Aligners. True is `moments` and `covariance`.
    encoder : str, mapping, Encoder or None
        For columns of text or images. None is the default for each.
    class_shares : mapping, "source" or None
        The target's known shares, as {label: share}; one class may be left out. "source" says that they are the
        source's, and None has the `quantifier` estimate them.
    quantifier : str, mapping or Quantifier
        Estimates the target's class shares.
    few_labels, propagate : bool, a refiner or a list of them
        The refiners, in this order. True is `few_labels` and `propagation`.
    hedging : float
        Under a shift, the part of the learners' weights that doesn't come from stacking on the source, from 0 to 1.
    tolerance : float
        In that part, a learner's weight falls by a factor e for this much less R² on the source.
    extrapolation : float
        The part of the vote that goes to learners that extrapolate where they expect other class shares than the rest.
    share_trust : float
        The estimated class shares count in proportion to this times the source's R².
    max_target_rows : int
        The unlabelled target rows that a fit uses at most.
    predict_with : {"auto", "vote", "similarity"}
        "auto" is the similarity classifier if `similarity` is given, and otherwise the vote, which is more accurate.
    max_landmarks : int
        A cap on the similarity classifier's candidates, of which it takes 500 if it predicts and otherwise 150.
    solver : str, mapping or Solver
        The back end for the similarity classifier's linear programs.
    validator : str, mapping or Validator
        Chooses from a list that is given for a setting of one value.
    class_weight : dict, "balanced" or None
        The cost of missing a row of each class. "balanced" aims at the target's balanced accuracy.
    preprocessor : transformer or None
        Fitted on both domains' rows without labels, and applied to all input. None prepares tables as `daframe adapt`
        does, and leaves matrices as they are.
    n_jobs : int or None
        Threads. None is one, but all cores for boosting on a large source. The result doesn't depend on it.
    random_state : int, RandomState or None
        None means 0.

    Attributes
    ----------
    target_shares_ : array of shape (n_classes,)
        The classes' shares of the target, as given or estimated.
    shifted_ : bool
        Whether the domains differ by more than their class shares.
    vote_ : RefinedVote
        The fitted learners, aligners and refiners.
    estimate_ : AccuracyEstimate
        What `estimate_accuracy` reads. Its `metrics()` has the other metrics' estimates.
    coef_ : array of shape (1, m) or (n_classes, m)
        The similarity classifier's α over its candidate landmarks.
    gap_ : float
        The largest certified relative duality gap of its programs.

    References
    ----------
    The vote is corrected for the class shares as in [1]_. The accuracy estimate checks those shares as in [2]_, and the
    similarity classifier is Problem 4 of [3]_.

    .. [1] M. Saerens, P. Latinne and C. Decaestecker, "Adjusting the Outputs of a Classifier to New a Priori
       Probabilities: A Simple Procedure", Neural Computation 14(1), 2002.
    .. [2] Z. C. Lipton, Y.-X. Wang and A. Smola, "Detecting and Correcting for Label Shift with Black Box Predictors",
       ICML, 2018.
    .. [3] E. Morvant, A. Habrard and S. Ayache, "On the Usefulness of Similarity based Projection Spaces for Transfer
       Learning".

    Examples
    --------
    The target is measured with an offset, which misleads a classifier that doesn't adapt.

    >>> from sklearn.datasets import make_blobs
    >>> from daframe import AdaptiveClassifier
    >>> X, y = make_blobs(400, centers=[[0, 0], [4, 0]], random_state=0)
    >>> X_new, y_new = X[200:] + 6, y[200:]
    >>> model = AdaptiveClassifier().fit(X[:200], y[:200], X_target=X_new)
    >>> model.score(X_new, y_new) > 0.9
    True
    >>> print((model.predict_unadapted(X_new) == y_new).mean() < 0.7)
    True
    >>> value, low, high = model.estimate_accuracy()
    """

    prepares_tables = separates_labelled = applies_class_weight = tunes_widths = True
    receives = ("class_shares",)

    vote_: RefinedVote | None

    def __init__(
        self,
        similarity: Any = None,
        *,
        learners: Any = ("logistic", "kernel", "boosting"),
        align: Any = True,
        encoder: Any = None,
        class_shares: Any = None,
        quantifier: Any = "means",
        few_labels: Any = True,
        propagate: Any = True,
        hedging: float = 0.7,
        tolerance: float = 0.5,
        extrapolation: float = 0.4,
        share_trust: float = 1.0,
        max_target_rows: int = 4000,
        predict_with: str = "auto",
        max_landmarks: int = 1000,
        solver: Any = "auto",
        validator: Any = "auto",
        class_weight: Any = None,
        preprocessor: Any = None,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.similarity = similarity
        self.learners = learners
        self.align = align
        self.encoder = encoder
        self.class_shares = class_shares
        self.quantifier = quantifier
        self.few_labels = few_labels
        self.propagate = propagate
        self.hedging = hedging
        self.tolerance = tolerance
        self.extrapolation = extrapolation
        self.share_trust = share_trust
        self.max_target_rows = max_target_rows
        self.predict_with = predict_with
        self.max_landmarks = max_landmarks
        self.solver = solver
        self.validator = validator
        self.class_weight = class_weight
        self.preprocessor = preprocessor
        self.n_jobs = n_jobs
        self.random_state = random_state

    def check_parts(self) -> None:
        Recipe.of(self)
        if self.predict_with not in PREDICTORS:
            raise unknown("value of predict_with:", self.predict_with, PREDICTORS)
        if self.similarity is not None:
            as_similarity(self.similarity)
        check_max_landmarks(self.max_landmarks)
        make("solver", self.solver).require(Penalised, "method=adaptive")

    def predict_proba(self, X: Any) -> Array:
        """The rows' class probabilities. Over the target, the predicted class's mean is the estimated accuracy.

        Parameters
        ----------
        X
            Target rows, with the source's columns.

        Returns
        -------
        array of shape (n, n_classes)
            In the order of `classes_`.
        """
        scores = self.decision_function(X)
        return softmax(self.sharpness_ * class_scores(scores), axis=1)

    @available_if(lambda self: getattr(self, "vote_", True) is not None)
    def predict_unadapted(self, X: Any) -> Array:
        """The classes that the same learners give without adapting. A model of format 1 has no learners.

        Parameters
        ----------
        X
            Target rows, with the source's columns.

        Returns
        -------
        array of shape (n,)
        """
        rows = self.readable(X)
        assert self.vote_ is not None
        with array_output():
            return self.classes_[(self.vote_.probabilities(rows, adapted=False) * self.costs_).argmax(axis=1)]

    def estimate_accuracy(self) -> tuple[float, float, float]:
        """The accuracy on the target, estimated without its labels; without `X_target`, that on new rows of the source.

        Returns
        -------
        value, low, high : float
            The estimate, and the ends of its 90% interval.
        """
        check_is_fitted(self)
        return self.estimate_.value, self.estimate_.low, self.estimate_.high

    @property
    def similarity_note_(self) -> str:
        which = "a Gaussian in the method's embedding" if self.similarity is None else "the given similarity"
        if self.predictor_ == "similarity":
            return f"They describe the model itself: a sparse classifier on {which}."
        return (
            f"The model predicts with its learners' vote. Goodness, margins, bounds and landmarks describe a sparse "
            f"classifier on {which} that was fitted to that vote, and repeats {self.fidelity_:.0%} of its classes."
        )

    def _fit(self, task: Task) -> None:
        if self.similarity is not None:
            check_rows(as_similarity(self.similarity), task.X, task.X_target)
        embedded = EmbeddedTask.of(task, self._given_shares(task), self.max_target_rows)
        adaptation = adapt(embedded, Recipe.of(self))
        in_task_order = np.argsort(embedded.class_order)
        self.vote_, self.shifted_ = adaptation.model, adaptation.shifted
        self.target_shares_ = adaptation.shares[in_task_order]
        self.costs_ = self._costs()
        # Tells `assess` whether it was given the target that the estimate is for.
        self.target_digest_ = None if task.X_target is None else rows_digest(task.X_target)
        self.findings_ = _copies_found(len(task.y), len(embedded.source.y))
        self.predictor_ = self.predict_with
        if self.predictor_ == "auto":
            self.predictor_ = "vote" if self.similarity is None else "similarity"
        self._distil(adaptation, task)
        self._estimate(adaptation)

    def _estimate(self, adaptation: Adaptation) -> None:
        embedded = adaptation.task
        in_task_order, n_unlabelled = np.argsort(embedded.class_order), len(embedded.target_rows)
        if not n_unlabelled:
            posterior, self.sharpness_ = from_source(adaptation), 1.0
            scores = self._log_odds(adaptation.held_out.X[:, in_task_order])
        else:
            posterior = Accounts.of(adaptation).posterior()
            if self.predictor_ == "vote":
                scores = self._log_odds(adaptation.refined[:n_unlabelled, in_task_order])
            else:
                scores = self.model_.decision(embedded.target.rows.numbers[:n_unlabelled])
            self.sharpness_ = _sharpness(scores, accuracy(posterior.probabilities, decide(scores)))
        self.estimate_ = estimate(posterior, softmax(self.sharpness_ * class_scores(scores), axis=1), decide(scores))

    def _scores(self, rows: Prepared) -> Array:
        if self.vote_ is None or self.predictor_ == "similarity":
            return self.model_.decision(rows.numbers)
        return self._log_odds(self.vote_.probabilities(rows))

    def _scores_as_source(self, rows: Prepared) -> Array:
        assert self.vote_ is not None
        return self._log_odds(self.vote_.probabilities(rows, adapted=False))

    def _decide(self, X: Matrix) -> Array:
        return self._scores(Prepared(X, X))

    def _log_odds(self, probabilities: Array) -> Array:
        logs = np.log(reweigh(probabilities, self.costs_))
        return np.diff(logs) if logs.shape[1] == 2 else logs

    def _distil(self, adaptation: Adaptation, task: Task) -> None:
        """Fit the similarity classifier to the vote on target rows, which source rows make up if they are too few."""
        embedded, model, (n_rows, n_landmarks) = adaptation.task, adaptation.model, SIZES[self.predictor_]
        drawn = sample_indices(len(embedded.target.embedded), n_rows, task.seed)
        X, probabilities = (
            embedded.target.rows.numbers[drawn],
            adaptation.refined[drawn][:, np.argsort(model.class_order)],
        )
        if not adaptation.shifted and len(drawn) < n_rows:
            spare = embedded.rows[embedded.source.at_most(n_rows - len(drawn), task.seed).X]
            X, probabilities = stack([X, spare.numbers]), np.vstack([probabilities, model.probabilities(spare)])
        gains = reweigh(probabilities, self.costs_)
        labelled, n_landmarks = pseudo_labelled(X, gains, task), min(n_landmarks, self.max_landmarks)
        similarity: Similarity = Embedded(embedded.embedding, GAMMA, model.aligner)
        if self.similarity is not None:
            similarity = self._tuned_similarity(labelled, n_landmarks)
        solver = make("solver", self.solver)
        self.model_, self.gap_ = distil(labelled, gains, similarity, n_landmarks, solver, self.n_jobs)
        self.fidelity_ = float(np.mean(decide(self.model_.decision(X)) == labelled.y))

    def _tuned_similarity(self, labelled: Task, n_landmarks: int) -> Similarity:
        """The variant of the user's similarity that best reproduces the classes of held-out rows."""
        variants = as_similarity(self.similarity).variants(labelled)
        if len(variants) == 1:
            return variants[0]
        settings = {"max_landmarks": n_landmarks, "solver": self.solver, "n_jobs": self.n_jobs}
        return SimilarityClassifier(self.similarity, lam=LAM, **settings).fit_task(labelled).similarity_

    def _costs(self) -> Array:
        if isinstance(self.class_weight, str):
            return 1 / np.maximum(self.target_shares_, 1e-3)
        return np.ones(len(self.classes_)) if self.class_weight_ is None else np.maximum(self.class_weight_, FLOOR)

    def _given_shares(self, task: Task) -> Array | None:
        if self.class_shares is None:
            return None
        if isinstance(self.class_shares, str) and self.class_shares == "source":
            return reweigh(np.bincount(task.y, task.weights, len(task.classes)))
        return reweigh(read_shares(self.class_shares, task.classes, "class_shares") + 1e-9)


def _sharpness(scores: Array, expected: float) -> float:
    """The factor on the scores that makes the mean probability of the predicted class equal the expected accuracy."""
    return scale_scores(scores, lambda logs: abs(float(np.exp(logs.max(axis=1)).mean()) - expected))


def _copies_found(n_rows: int, n_distinct: int) -> list[tuple[str, None, str]]:
    if n_rows - n_distinct < NOTABLE_COPIES * n_rows:
        return []
    text = (
        f"{n_rows - n_distinct:,} of the source's {n_rows:,} rows repeat another, exactly or nearly: "
        "each set of copies counts as one observation."
    )
    return [("repeated_rows", None, text)]
