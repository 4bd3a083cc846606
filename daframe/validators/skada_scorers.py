"""The label-free scorers of SKADA, for any method. They don't need SKADA itself.

Each score is the mean over the folds of `source_cv`, so all these validators share their fits. A fold's model is scored
on its held-out source rows and as large a part of the target.
"""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import entr, softmax
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KernelDensity
from sklearn.preprocessing import normalize

from daframe.arrays import Array, dense, require_memory, stack
from daframe.errors import DaframeError, unknown
from daframe.probabilities import class_scores
from daframe.registry import name_of, register
from daframe.settings import check_positive
from daframe.task import NO_LABEL, Prepared, Task, decide
from daframe.validators.base import Candidate, Fitted, Judge, Scores, Validator, folds_of
from daframe.validators.scoring import Scoring, accuracy, balanced_accuracy

#: The target rows that score a fold at most, as some scorers compare all pairs of them.
MAX_TARGET_ROWS = 2000
#: SKADA's constants: the share of held-out rows whose loss DEV takes, and the least probability in that loss.
DEV_SHARE, DEV_FLOOR = 0.33, 1e-15


@dataclass(frozen=True)
class Split:
    """The indices of the rows of both domains that score one fold's model."""

    source: Array
    target: Array


def splits_of(task: Task, n_folds: int) -> list[Split]:
    folds = folds_of(task, n_folds)
    order = np.random.default_rng(task.seed).permutation(task.target.shape[0])
    if len(order) < len(folds):
        raise DaframeError(f"{len(folds)} folds need as many target rows, and there are {len(order)}.")
    parts = np.array_split(order, len(folds))
    return [Split(fold, np.sort(part[:MAX_TARGET_ROWS])) for fold, part in zip(folds, parts, strict=True)]


class SkadaScorer(Validator):
    """The mean of a score over the folds.

    Parameters
    ----------
    folds
        How many parts each domain is cut into.
    """

    def __init__(self, folds: int = 3) -> None:
        self.folds = folds

    @abstractmethod
    def scorer(self, task: Task, split: Split) -> Callable[[Scores], float]:
        """Do the fold's work that all candidates share, and return the function that scores a fit."""

    def judge(self, task: Task, scoring: Scoring) -> Judge:
        splits = splits_of(task, self.folds)
        scorers = [self.scorer(task, split) for split in splits]

        def score(candidate: Candidate) -> float:
            fits = candidate.fit([split.source for split in splits])
            return float(np.mean([scorer(fit) for scorer, fit in zip(scorers, fits, strict=True)]))

        return score

    def _model(self, fit: Scores) -> Fitted:
        if fit.model is None:
            raise DaframeError(f"{name_of(self)} needs the fitted model, which this method's own tuning doesn't give.")
        return fit.model


class ProbabilityScorer(SkadaScorer):
    """Scores the probabilities of the target's rows."""

    @abstractmethod
    def measure(self, probabilities: Array) -> float: ...

    def scorer(self, task: Task, split: Split) -> Callable[[Scores], float]:
        rows = task.target[split.target]
        return lambda fit: self.measure(self._model(fit).probabilities(rows))


@register("validator", "skada_entropy")
class PredictionEntropy(ProbabilityScorer):
    """SKADA's PredictionEntropyScorer: the negated mean entropy of the target's probabilities, for each class."""

    def measure(self, probabilities: Array) -> float:
        return -float(entr(probabilities).mean())


@register("validator", "skada_neighbourhood_density")
class SoftNeighbourhoodDensity(ProbabilityScorer):
    """SKADA's SoftNeighborhoodDensity: how densely the target's probabilities cluster.

    Parameters
    ----------
    temperature
        Divides the cosines between rows' probabilities. The lower it is, the fewer rows count as neighbours.
    """

    def __init__(self, folds: int = 3, temperature: float = 0.05) -> None:
        self.folds = folds
        self.temperature = temperature

    def measure(self, probabilities: Array) -> float:
        check_positive(self, "temperature")
        if _is_constant(probabilities):
            return 0.0
        directions = normalize(probabilities)
        closeness = directions @ directions.T / self.temperature
        np.fill_diagonal(closeness, -closeness.diagonal())
        return float(entr(softmax(closeness, axis=1)).sum(axis=1).mean())


@register("validator", "skada_mano")
class MatrixNorm(ProbabilityScorer):
    """SKADA's MaNoScorer: the p-mean of the target's probabilities.

    Parameters
    ----------
    p
        The order of the mean.
    """

    def __init__(self, folds: int = 3, p: float = 4) -> None:
        self.folds = folds
        self.p = p

    def measure(self, probabilities: Array) -> float:
        check_positive(self, "p")
        return float(np.mean(probabilities**self.p) ** (1 / self.p))


@register("validator", "skada_importance_weighted")
class DensityWeighted(SkadaScorer):
    """SKADA's ImportanceWeightedScorer: held-out accuracy, weighted by the ratio of two kernel density estimates."""

    def scorer(self, task: Task, split: Split) -> Callable[[Scores], float]:
        require_memory((len(split.source) + len(split.target)) * task.X.shape[1], name_of(self), "Use fewer columns.")
        source, target = dense(task.X[split.source]), dense(task.target.numbers[split.target])
        target_logs, source_logs = (KernelDensity().fit(rows).score_samples(source) for rows in (target, source))
        weights, y = softmax(target_logs - source_logs) * task.weights[split.source], task.y[split.source]
        return lambda fit: accuracy(y, decide(fit.source[split.source]), weights, len(task.classes))


@register("validator", "skada_deep_embedded")
class DeepEmbedded(SkadaScorer):
    """SKADA's DeepEmbeddedValidation: the negated held-out log loss, importance-weighted, with a control variate.

    The weights come from the prepared rows, where SKADA takes its adapter's output. Each row's loss has its own weight,
    as in the paper (You et al. 2019): SKADA 0.6 multiplies every loss by every weight.
    """

    def scorer(self, task: Task, split: Split) -> Callable[[Scores], float]:
        if len(split.source) < 4:
            raise DaframeError(f"{name_of(self)} needs four source rows in each fold.")
        known, scored = train_test_split(split.source, test_size=DEV_SHARE, random_state=task.seed)
        is_target = np.repeat([False, True], [len(known), len(split.target)])
        domains = LogisticRegression(max_iter=1000).fit(
            stack([task.X[known], task.target.numbers[split.target]]), is_target
        )
        weights = len(known) / len(split.target) * np.exp(domains.decision_function(task.X[scored]))

        def score(fit: Scores) -> float:
            probabilities = softmax(class_scores(fit.source[scored]), axis=1)[np.arange(len(scored)), task.y[scored]]
            losses = -weights * np.log(np.maximum(probabilities, DEV_FLOOR))
            (_, covariance), (_, variance) = np.cov(losses, weights)
            slope = covariance / variance if variance else 0.0
            return -float(losses.mean() - slope * (weights.mean() - 1))

        return score


@register("validator", "skada_mixval")
class MixVal(SkadaScorer):
    """SKADA's MixValScorer: how often a mixture of two target rows gets the class of the one that dominates it.

    Parameters
    ----------
    alpha
        The first row's share of the mixture.
    mixtures : {"both", "intra", "inter"}
        Those of rows that are predicted alike, differently, or the mean of both. Where there is none, the score is 0.
    """

    def __init__(self, folds: int = 3, alpha: float = 0.55, mixtures: str = "both") -> None:
        self.folds = folds
        self.alpha = alpha
        self.mixtures = mixtures

    def scorer(self, task: Task, split: Split) -> Callable[[Scores], float]:
        if self.mixtures not in ("both", "intra", "inter"):
            raise unknown("validator.mixtures", self.mixtures, ("both", "intra", "inter"))
        if not 0 < self.alpha < 1:
            raise DaframeError(f"validator.alpha must be between 0 and 1, not {self.alpha!r}.")
        partners = split.target[np.random.RandomState(task.seed).permutation(len(split.target))]
        major, minor = (split.target, partners) if self.alpha >= 0.5 else (partners, split.target)
        mixed = _mix(task, major, minor, max(self.alpha, 1 - self.alpha))

        def score(fit: Scores) -> float:
            if _is_constant(fit.target):
                return 0.0
            predicted = decide(fit.target)
            kept = decide(self._model(fit).decision(mixed)) == predicted[major]
            alike = predicted[major] == predicted[minor]
            groups = {"intra": [alike], "inter": [~alike], "both": [alike, ~alike]}[self.mixtures]
            return float(np.mean([kept[group].mean() for group in groups if group.any()] or [0]))

        return score


def _is_constant(values: Array) -> bool:
    """Whether a model gives every row the same values. SKADA would give it the best score, and these the worst."""
    return not np.ptp(values, axis=0).any()


def _mix(task: Task, major: Array, minor: Array, share: float) -> Prepared:
    first, second = task.target[major], task.target[minor]
    numbers, native = (
        share * a + (1 - share) * b for a, b in [(first.numbers, second.numbers), (first.native, second.native)]
    )
    layout = task.native and task.native.layout
    if layout and (categories := layout.of_kind("category")).any():  # A mixture of codes would be no code.
        native = np.where(categories, dense(first.native), dense(native))
    return Prepared(numbers, native)


@register("validator", "skada_circular")
class Circular(Validator):
    """SKADA's CircularValidation: reverse validation within each fold of both domains, by balanced accuracy.

    Parameters
    ----------
    folds
        How many parts each domain is cut into.
    """

    def __init__(self, folds: int = 3) -> None:
        self.folds = folds

    def judge(self, task: Task, scoring: Scoring) -> Judge:
        splits = splits_of(task, self.folds)
        folds = [split.source for split in splits]

        def score(candidate: Candidate) -> float:
            labellings = [np.full(task.target.shape[0], NO_LABEL) for _ in splits]
            for labels, split, fit in zip(labellings, splits, candidate.fit(folds), strict=True):
                labels[split.target] = decide(fit.target[split.target])
            scores = [
                balanced_accuracy(task.y[fold], decide(values[fold]), task.weights[fold], len(task.classes))
                for fold, values in zip(folds, candidate.reverse(labellings, folds), strict=True)
            ]
            return float(np.mean(scores))

        return score
