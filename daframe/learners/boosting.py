"""Gradient-boosted trees, by LightGBM."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from daframe.arrays import Array, Matrix, dense
from daframe.core.parallel import count_workers, map_threads
from daframe.errors import DaframeError
from daframe.learners.base import Learner, Training
from daframe.registry import register
from daframe.settings import check_counts, check_positive

#: From this many rows up, one fit with a held-out part serves for stopping and as the model, on all cores.
MANY_ROWS = 20_000
VERY_MANY_ROWS = 80_000
#: Predicting is one loop over the rows, so it gains from all cores much sooner than fitting.
ROWS_FOR_THREADS = 1000
#: Rounds without a gain on the held-out rows after which boosting stops.
PATIENCE = 12
#: With fewer rows a column than this, trees seldom win, and a few quick rounds must first show that they might.
ROWS_PER_COLUMN = 20
#: The trial passes if its loss is at most this many times the best other learner's.
TRIAL_ROUNDS, TRIAL_RATE, TRIAL_LEAVES, TRIAL_LOSS = 6, 0.4, 8, 1.1
LEAST_ROWS = 60
ROWS_PER_CATEGORY = 25
#: On a small source with this many columns, each tree sees a sample of them. Of fewer, it needs them all.
COLUMNS_TO_SAMPLE = 5


@dataclass(frozen=True)
class StoppedFit:
    """A booster fitted without a fold, stopped at the round that suits the fold best."""

    booster: Any
    loss: float
    leaves: int


@register("learner", "boosting")
class Boosting(Learner):
    """Gradient-boosted trees, which take gaps and categories as they are.

    Parameters
    ----------
    leaves
        The sizes of tree to choose from on a small source. A large one takes the last.
    learning_rate, max_rounds
        The rounds stop earlier where the held-out loss stops falling. From 80,000 rows there are half as many at most.
    params
        Further parameters of LightGBM.
    weight
        Its part of the vote, relative to the other learners, where the source says little about the target.
    """

    prefers = "native"

    def __init__(
        self,
        leaves: Sequence[int] = (5, 31),
        learning_rate: float = 0.13,
        max_rounds: int = 240,
        params: dict[str, Any] | None = None,
        weight: float = 1.25,
    ) -> None:
        self.leaves = leaves
        self.learning_rate = learning_rate
        self.max_rounds = max_rounds
        self.params = params
        self.weight = weight

    def check(self) -> None:
        check_positive(self, "learning_rate")
        check_counts(self, "max_rounds", least=2)
        sizes = np.ravel(self.leaves)
        if not sizes.size or sizes.dtype.kind != "i" or sizes.min() < 2:
            raise DaframeError(f"Boosting: leaves must list whole numbers from 2 up, not {self.leaves!r}.")

    def fit(self, training: Training) -> None:
        settings = self._settings(training)
        self.boosters_ = [_trained(_dataset(training, settings), settings, self._sizes[-1], self.max_rounds // 2)]

    def fit_held_out(self, training: Training) -> Array | None:
        source, folds = training.source, training.folds
        if len(source.y) < LEAST_ROWS or not folds:
            return None
        settings = self._settings(training)
        dataset = _dataset(training, settings)
        doubtful = training.best_skill > 0 and len(source.y) < ROWS_PER_COLUMN * source.X.shape[1]
        if doubtful and not self._promising(training, dataset, settings):
            return None
        if len(source.y) >= MANY_ROWS:
            rounds = self.max_rounds if len(source.y) < VERY_MANY_ROWS else self.max_rounds // 2
            only = _stopped(dataset, training.held_out_rows, settings, self._sizes[-1], rounds)
            self.boosters_ = [only.booster]
            return _probabilities(only.booster, source.X[training.held_out_rows])

        def fit_without(fold: Array, leaves: int) -> StoppedFit:
            return _stopped(dataset, fold, settings, leaves, self.max_rounds)

        tried = map_threads(partial(fit_without, folds[0]), self._sizes, training.n_jobs)
        first = min(tried, key=lambda fit: fit.loss)
        fits = [first, *map_threads(partial(fit_without, leaves=first.leaves), folds[1:], training.n_jobs)]
        # More rows bear more rounds.
        best = np.mean([fit.booster.best_iteration for fit in fits]) / (1 - len(folds[0]) / len(source.y)) ** 0.5
        # The folds' trees stay in the model: their average varies less than one fit.
        self.boosters_ = [*(fit.booster for fit in fits), _trained(dataset, settings, first.leaves, int(best))]
        held_out = [_probabilities(fit.booster, source.X[fold]) for fit, fold in zip(fits, folds, strict=True)]
        return np.concatenate(held_out)

    def predict_proba(self, X: Matrix) -> Array:
        return np.mean([_probabilities(booster, X) for booster in self.boosters_], axis=0)

    @property
    def _sizes(self) -> list[int]:
        return np.ravel(self.leaves).tolist()

    def _settings(self, training: Training) -> dict[str, Any]:
        n_classes, many = training.source.n_classes, len(training.source.y) >= MANY_ROWS
        # On few rows, threads wait for each other longer than they work. To LightGBM, 0 is OpenMP's default.
        threads = 1
        if many:
            threads = 0 if training.n_jobs is None else count_workers(training.n_jobs)
        objective = {"objective": "binary"} if n_classes == 2 else {"objective": "multiclass", "num_class": n_classes}
        return objective | {
            "learning_rate": self.learning_rate,
            "lambda_l2": 3,
            "feature_fraction": 1.0 if many or training.source.X.shape[1] < COLUMNS_TO_SAMPLE else 0.7,
            "max_cat_to_onehot": 8,
            "max_cat_threshold": 256,
            "min_data_per_group": 20,
            # LightGBM ignores a category with fewer rows than `cat_smooth`, or than fill a bin.
            **({"cat_smooth": 2, "min_data_in_bin": 1} if _has_rare_categories(training) else {}),
            "cat_l2": 20,
            "bin_construct_sample_cnt": MANY_ROWS,
            "seed": training.seed % 2**31,
            "deterministic": True,
            "force_col_wise": True,
            "num_threads": threads,
            "verbosity": -1,
            **(self.params or {}),
        }

    def _promising(self, training: Training, dataset: Any, settings: dict[str, Any]) -> bool:
        fold = training.folds[0]
        quick = settings | {"learning_rate": TRIAL_RATE}
        trial = _stopped(dataset, fold, quick, TRIAL_LEAVES, TRIAL_ROUNDS)
        return 1 - _skill(training, fold, trial) <= TRIAL_LOSS * (1 - training.best_skill)


def _has_rare_categories(training: Training) -> bool:
    """Whether a column has so many categories that they have few rows each."""
    X = training.source.X
    codes = np.nan_to_num(dense(X[:, list(training.categorical)]))
    return bool(codes.max(initial=0) > X.shape[0] / ROWS_PER_CATEGORY)


def _skill(training: Training, fold: Array, fit: StoppedFit) -> float:
    source = training.source
    errors = ((_probabilities(fit.booster, source.X[fold]) - source.indicators[fold]) ** 2).sum(axis=1)
    return float(1 - np.average(errors, weights=source.counts[fold]) / (1 - source.shares @ source.shares))


def _dataset(training: Training, settings: dict[str, Any]) -> Any:
    import lightgbm

    source = training.source
    return lightgbm.Dataset(
        _accepted(source.X),
        source.y,
        weight=source.counts / source.counts.mean(),
        categorical_feature=list(training.categorical),
        params=settings,
    ).construct()


def _trained(dataset: Any, settings: dict[str, Any], leaves: int, rounds: int) -> Any:
    import lightgbm

    return lightgbm.train(settings | {"num_leaves": leaves}, dataset, max(1, rounds))


def _stopped(dataset: Any, fold: Array, settings: dict[str, Any], leaves: int, max_rounds: int) -> StoppedFit:
    import lightgbm

    rest = np.delete(np.arange(dataset.num_data()), fold)
    booster = lightgbm.train(
        settings | {"num_leaves": leaves},
        dataset.subset(rest.tolist()),
        max_rounds,
        valid_sets=[dataset.subset(np.sort(fold).tolist())],
        callbacks=[lightgbm.early_stopping(PATIENCE, verbose=False)],
    )
    (loss,) = booster.best_score["valid_0"].values()
    return StoppedFit(booster, loss, leaves)


def _probabilities(booster: Any, X: Matrix) -> Array:
    found = booster.predict(_accepted(X), num_threads=1 if X.shape[0] < ROWS_FOR_THREADS else 0)
    return np.column_stack([1 - found, found]) if found.ndim == 1 else found


def _accepted(X: Matrix) -> Matrix:
    """LightGBM takes SciPy's sparse matrices, but not its sparse arrays."""
    return sparse.csr_matrix(X) if sparse.issparse(X) else X
