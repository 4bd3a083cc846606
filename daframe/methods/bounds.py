"""The classifiers of Dhouib and Redko: labelled source rows as landmarks, weighted to minimise a bound."""

from abc import abstractmethod
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
from sklearn.base import clone

from daframe.arrays import Array, sample_indices, sample_rows
from daframe.core import Space, SparseModel, map_threads
from daframe.core.landmarks import check_max_landmarks, is_precomputed
from daframe.core.space import check_rows, project
from daframe.divergences import log_density_ratio
from daframe.errors import DaframeError, unknown
from daframe.methods.base import SimilarityMethod
from daframe.methods.bound_search import Optimum, minimise_chi2
from daframe.registry import make, name_of, register
from daframe.similarities.bilinear import Bilinear, natural_margin
from daframe.similarities.given import as_similarity
from daframe.solvers import WorstMargin
from daframe.task import Task, signs
from daframe.theory import Shift, shift_from_ratio

WEIGHTINGS = ("distribution", "free")
MIN_MARGIN = 1e-5
ROWS_FOR_SHIFT = 5000
#: Decision values up to this size are the solver's rounding error.
TRACE = 2e-7


@register("method", "bilinear")
class GoodnessClassifier(SimilarityMethod):
    """No adaptation: g(x)/γ, where g(x) is the mean of y′ K(x, x′) over the source rows.

    Parameters
    ----------
    similarity : str, mapping, Similarity or callable
        With "precomputed", X is the square matrix of similarities between the source rows.
    margin : float or None
        γ, at most 1. None takes the deviation of g(x) over the source, for each class. A bilinear similarity that has
        no margin of its own is learnt for this one.
    max_landmarks : int
        Past this many source rows, the landmarks are a random subset.
    validator : str, mapping or Validator
        Chooses from a list that is given for a setting.
    preprocessor : transformer or None
        Fitted on both domains' rows without labels, and applied to all input.
    random_state : int, RandomState or None
        None means 0.

    Attributes
    ----------
    margins_ : array
        γ for each binary problem.

    References
    ----------
    .. [1] S. Dhouib and I. Redko, "Revisiting (ε, γ, τ)-similarity learning for domain adaptation", NeurIPS, 2018.

    Examples
    --------
    >>> from daframe import GoodnessClassifier
    >>> from daframe.datasets.gaussians import Gaussians
    >>> data = Gaussians(angle=0, n=100).load(seed=0)
    >>> GoodnessClassifier().fit(data.X, data.y).score(data.X_test, data.y_test) > 0.95
    True
    """

    n_jobs: int | None = None

    def __init__(
        self,
        similarity: Any = "bilinear",
        *,
        margin: float | None = None,
        max_landmarks: int = 1000,
        validator: Any = "auto",
        preprocessor: Any = None,
        random_state: Any = None,
    ) -> None:
        self.similarity = similarity
        self.margin = margin
        self.max_landmarks = max_landmarks
        self.validator = validator
        self.preprocessor = preprocessor
        self.random_state = random_state

    def check_parts(self) -> None:
        as_similarity(self.similarity)
        if self.margin is not None and not (isinstance(self.margin, Real) and MIN_MARGIN <= self.margin <= 1):
            raise DaframeError(f"method.margin must be a number from {MIN_MARGIN:g} to 1, not {self.margin!r}.")
        check_max_landmarks(self.max_landmarks)

    def _weigh(self, problem: WorstMargin, even: Array) -> Optimum:
        """α ≥ 0 over the signed landmarks. `even` is the α of equal weights, for which nothing is solved."""
        return Optimum(even, 0.0, 0)

    def _fit(self, task: Task) -> None:
        self.similarity_ = as_similarity(self.similarity)
        if isinstance(self.similarity_, Bilinear) and self.similarity_.margin is None:
            self.similarity_ = clone(self.similarity_).set_params(margin=self.margin)
        check_rows(self.similarity_, task.X, task.X_target)
        chosen = _choose(task, self.max_landmarks)
        precomputed = is_precomputed(self.similarity_)
        if precomputed and task.X.shape[0] != task.X.shape[1]:
            raise DaframeError(f"{name_of(self)} needs the landmarks' labels, so a precomputed X must be square.")
        space = Space.fit(self.similarity_, task, chosen[:, None] if precomputed else task.X[chosen])
        shared = space.features(task.X)[0] if len(space.similarities) == 1 else None
        sides, costs = signs(task.y, len(task.classes)), task.weights / task.weights.sum()
        masses = _masses(task, chosen)

        def fit_class(k: int) -> tuple[Optimum, float]:
            features = project(space.similarities[k], task.X, space.landmarks) if shared is None else shared
            features = features * sides[k, chosen]
            margin = self.margin or natural_margin(features @ masses, costs)
            return self._weigh(WorstMargin(features, sides[k], costs, 0.0, 1 / margin), masses / margin), margin

        optima, margins = zip(*map_threads(fit_class, range(len(sides)), self.n_jobs, "Fitting"), strict=True)
        self.model_ = SparseModel.of(space, np.array([optimum.coef for optimum in optima]) * sides[:, chosen])
        self.margins_ = np.array(margins)
        self.gap_ = max(optimum.gap for optimum in optima)


def _choose(task: Task, limit: int) -> Array:
    """Random rows, and one more for each class that they miss."""
    chosen = sample_indices(len(task.y), limit, task.seed)
    firsts = np.unique(task.y, return_index=True)[1]
    return np.union1d(chosen, np.delete(firsts, task.y[chosen]))


def _masses(task: Task, chosen: Array) -> Array:
    """The landmarks' probabilities, which give each class exactly its share of the source."""
    y, weights = task.y[chosen], task.weights[chosen]
    return weights * (np.bincount(task.y, task.weights) / np.bincount(y, weights))[y] / task.weights.sum()


class BoundMinimiser(GoodnessClassifier):
    """Problem 5: weights for the landmarks that trade the mean source loss E against the worst one, M.

    It also takes the parameters of `GoodnessClassifier`.

    Parameters
    ----------
    weighting : {"distribution", "free"}
        Whether the weights W form a distribution, as the definition of goodness requires, or are any numbers, as the
        problem is printed. Free weights can scale g, which leaves γ without meaning.
    shift : float or None
        The divergence d. By default it is that of the marginal distributions, without the indicator: from `marginals`,
        else estimated from `X_target`, else 0.
    marginals : dict or None
        What `Densities.marginals` returns.
    solver : str, mapping or Solver
        The back end for the linear programs.
    n_jobs : int or None
        Threads for the classes.

    Attributes
    ----------
    shift_ : dict
        The fields of the `daframe.theory.Shift` that was used.
    gap_ : float
        How far the objective can be from its global minimum, relative to it.
    """

    receives = ("marginals",)
    separates_labelled = True  # They are no evidence on the source's distribution.

    def __init__(
        self,
        similarity: Any = "bilinear",
        *,
        margin: float | None = None,
        weighting: str = "distribution",
        shift: float | None = None,
        marginals: dict[str, float] | None = None,
        max_landmarks: int = 1000,
        solver: Any = "auto",
        validator: Any = "auto",
        preprocessor: Any = None,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        super().__init__(
            similarity, margin=margin, max_landmarks=max_landmarks, preprocessor=preprocessor, random_state=random_state
        )
        self.weighting = weighting
        self.shift = shift
        self.marginals = marginals
        self.solver = solver
        self.validator = validator
        self.n_jobs = n_jobs

    def check_parts(self) -> None:
        super().check_parts()
        if self.weighting not in WEIGHTINGS:
            raise unknown("method.weighting", self.weighting, WEIGHTINGS)
        if self.shift is not None and not (isinstance(self.shift, Real) and 0 <= self.shift < np.inf):
            raise DaframeError(f"method.shift must be a finite number, not negative: {self.shift!r}.")
        make("solver", self.solver).require(WorstMargin, name_of(self))

    def _fit(self, task: Task) -> None:
        self.shift_ = self._shift(task)._asdict()
        super()._fit(task.pooled())

    def _shift(self, task: Task) -> Shift:
        if self.shift is not None:
            return Shift(self.shift, np.log(self.shift) if self.shift else -np.inf)
        if self.marginals is not None:
            return Shift(**self.marginals)
        if task.X_target is None:
            return Shift(0.0, -np.inf)
        source, target = (sample_rows(rows, ROWS_FOR_SHIFT, task.seed) for rows in (task.X, task.X_target))
        return shift_from_ratio(log_density_ratio(source, target, task.seed)[1])

    def _weigh(self, problem: WorstMargin, even: Array) -> Optimum:
        optimum = self._minimise(replace(problem, radius=None) if self.weighting == "free" else problem)
        size = np.abs(problem.features @ even).max()
        if np.abs(problem.features @ optimum.coef).max() > TRACE or size < TRACE:
            return optimum
        # Where one row's loss outweighs all gains, the optimum is g = 0, whose sign would be rounding error. A trace of
        # the equal weights breaks that tie, and moves no loss by more than TRACE.
        coef = optimum.coef + (even - optimum.coef) * (TRACE / max(size, 1))
        return optimum._replace(coef=coef, gap=optimum.gap + TRACE)

    @abstractmethod
    def _minimise(self, problem: WorstMargin) -> Optimum: ...


@register("method", "bound_l1")
class L1BoundClassifier(BoundMinimiser):
    """Minimises Lemma 1's bound E + d₁₊ · M: one linear program. The parameters are those of `BoundMinimiser`.

    References
    ----------
    .. [1] S. Dhouib and I. Redko, "Revisiting (ε, γ, τ)-similarity learning for domain adaptation", NeurIPS, 2018.

    Examples
    --------
    >>> from daframe import L1BoundClassifier
    >>> from daframe.datasets.gaussians import Gaussians
    >>> data = Gaussians(angle=30, n=100).load(seed=0)
    >>> model = L1BoundClassifier().fit(data.X, data.y, X_target=data.X_target)
    >>> 0 < model.shift_["l1"] < 1  # Estimated from the rows of both domains.
    True
    >>> model.score(data.X_test, data.y_test) > 0.9
    True
    """

    def _minimise(self, problem: WorstMargin) -> Optimum:
        solution = make("solver", self.solver).solve(replace(problem, rho=self.shift_["l1"]))
        return Optimum(solution.coef, solution.gap, 1)


@register("method", "bound_chi2")
class Chi2BoundClassifier(BoundMinimiser):
    """Minimises Lemma 1's bound E + √(d_χ²₊ · M · E) globally. The parameters are those of `BoundMinimiser`.

    References
    ----------
    .. [1] S. Dhouib and I. Redko, "Revisiting (ε, γ, τ)-similarity learning for domain adaptation", NeurIPS, 2018.

    Examples
    --------
    >>> from daframe import Chi2BoundClassifier
    >>> from daframe.datasets.gaussians import Gaussians
    >>> data = Gaussians(angle=30, n=100).load(seed=0)
    >>> model = Chi2BoundClassifier(marginals=data.densities.marginals()).fit(data.X, data.y)
    >>> model.score(data.X_test, data.y_test) > 0.9
    True
    """

    def _minimise(self, problem: WorstMargin) -> Optimum:
        return minimise_chi2(problem, self.shift_["log_chi2"], make("solver", self.solver))
