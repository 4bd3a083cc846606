"""The checks of the default method's parts on their own: learners, aligners, quantifiers and refiners."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import softmax

from daframe.arrays import Array
from daframe.learners import Training
from daframe.methods.adaptive.panel import held_out_folds
from daframe.refiners import TargetSample
from daframe.samples import DomainPair, LabelledRows
from daframe.testing.subject import Subject, close, require

ROWS, COLUMNS = 150, 4


def _rows(shares: list[float], seed: int) -> LabelledRows:
    """Embedded rows of classes that overlap a little."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.repeat(np.arange(len(shares)), np.round(ROWS * np.array(shares)).astype(int)))
    X = np.eye(COLUMNS)[y] - 1 / COLUMNS + rng.normal(0, 0.3, (len(y), COLUMNS))
    return LabelledRows(X, y, np.ones(len(y)))


def _probabilities(rows: LabelledRows, sharpness: float) -> Array:
    return softmax(sharpness * rows.X[:, : rows.n_classes], axis=1)


def _training(source: LabelledRows, X_target: Array) -> Training:
    return Training(source, np.arange(source.n_classes), held_out_folds(source, 0), X_target)


def _require_probabilities(found: Any, shape: tuple[int, int]) -> None:
    require(np.shape(found) == shape, f"The probabilities must have the shape {shape}, not {np.shape(found)}.")
    require(np.min(found) >= 0 and close(np.sum(found, axis=1), np.ones(shape[0])), "Each row's must sum to 1.")


def gives_probabilities(subject: Subject) -> None:
    """It learns two and three easy classes, and gives each row probabilities that don't depend on the other rows."""
    for shares in ([0.5, 0.5], [0.4, 0.3, 0.3]):
        learner, target = subject.build(), _rows(shares, seed=1)
        learner.fit(_training(_rows(shares, seed=0), target.X))
        found = learner.predict_proba(target.X)
        _require_probabilities(found, target.indicators.shape)
        require(np.mean(found.argmax(axis=1) == target.y) > 0.8, "Column k must be that of the class index k.")
        require(
            close(learner.predict_proba(target.X[:2]), found[:2]), "A row's probabilities depend on the other rows."
        )


def holds_rows_out(subject: Subject) -> None:
    """Its held-out probabilities are right for real labels, and no better than a guess for random ones."""
    source = _rows([0.5, 0.5], seed=0)
    for labels, real in (source.y, True), (np.random.default_rng(0).permutation(source.y), False):
        training = _training(replace(source, y=labels), source.X[:20])
        found = subject.build().fit_held_out(training)
        require(found is not None or not real, "It abstains on two easy classes.")
        if found is not None:
            _require_probabilities(found, (len(training.held_out_rows), 2))
            accuracy = np.mean(found.argmax(axis=1) == labels[training.held_out_rows])
            require(accuracy > 0.8 or not real, "The probabilities must follow the order of `held_out_rows`.")
            require(accuracy < 0.65 or real, "Each held-out probability must come from a fit that didn't see the row.")


def _moved() -> DomainPair:
    return DomainPair(_rows([0.5, 0.5], seed=0), _rows([0.5, 0.5], seed=1).X + 2)


def maps_each_row(subject: Subject) -> None:
    """It maps each row on its own to as many finite columns, leaves its input alone, and gives evidence from 0 to 1."""
    aligner, pair = subject.build(), _moved()
    pair.target[:, -1] = 1  # A column may be constant in one domain.
    before = pair.target.copy()
    aligner.fit(pair)
    mapped = aligner.transform(pair.target)
    require(np.shape(mapped) == before.shape and np.isfinite(mapped).all(), "It must keep the shape, and stay finite.")
    require(close(pair.target, before), "The target's rows must not be modified.")
    require(
        close(aligner.transform(before[:2]), mapped[:2]), "A row's image depends on the other rows. Learn in `fit`."
    )
    require(0 <= aligner.evidence(pair) <= 1, "`evidence` must be from 0 to 1.")


def brings_the_target_nearer(subject: Subject) -> None:
    """A target that was moved ends no further from the source than it was."""
    aligner, pair = subject.build(), _moved()
    aligner.fit(pair)
    nearer = replace(pair, target=aligner.transform(pair.target)).remoteness <= pair.remoteness * (1 + 1e-6)
    require(nearer, "It moves the target further from the source. The map must go from the target to the source.")


def follows_a_change_of_shares(subject: Subject) -> None:
    """It gives shares that sum to 1, and finds which class became the commoner one."""
    source, target = _rows([0.5, 0.5], seed=0), _rows([0.2, 0.8], seed=1)
    held_out = replace(source, X=_probabilities(source, sharpness=10))
    shares = subject.build().estimate(DomainPair(source, target.X), DomainPair(held_out, _probabilities(target, 10)))
    _require_probabilities(np.atleast_2d(shares), (1, 2))
    require(shares[1] > 0.6, f"It gives {shares[1]:.0%} to the commoner class, which has 80% of the target.")


def refines_each_row(subject: Subject) -> None:
    """With and without labelled rows, it gives each row probabilities of its own that aren't much worse."""
    source, target = _rows([0.4, 0.3, 0.3], seed=0), _rows([0.4, 0.3, 0.3], seed=1)
    given = _probabilities(target, sharpness=2)
    for y_labelled in target.y[:0], target.y[-10:]:
        refiner = subject.build()
        if refiner.fit(TargetSample(target.X, given.copy(), y_labelled, source, source.shares)):
            found = refiner.refine(given.copy(), target.X)
            _require_probabilities(found, target.indicators.shape)
            alone = refiner.refine(given[:2].copy(), target.X[:2])
            require(close(alone, found[:2]), "A row's probabilities depend on the other rows. Learn in `fit`.")
            require(np.mean(found.argmax(axis=1) == target.y) > 0.8, "It spoils probabilities that were right.")
