"""The metrics that predictions are expected to get, given each row's probability of each class, and their intervals."""

from typing import NamedTuple

import numpy as np

from daframe.arrays import Array

NORMAL_90 = 1.645
#: The factor on the doubt that gives each metric's interval its coverage. `python benchmarks/estimate.py` checks them.
SPREADS = {
    "accuracy": 1.0,
    "balanced_accuracy": 1.0,
    "auc": 1.3,
    "f1": 1.1,
    "precision": 2.2,
    "recall": 1.0,
    "brier": 0.9,
}
#: A shift more often harms a model than helps it, so the good side of an interval gets only this part of the doubt.
GOOD_SIDE = 0.7
BY_CLASS = ("f1", "precision", "recall")
#: These stay the same when only the class shares change.
WITHIN_CLASSES = ("balanced_accuracy", "auc")

Interval = tuple[float, float, float]


class Expected(NamedTuple):
    """A metric from 0 to 1, or one for each class, and the share of the rows that it is in effect a mean over."""

    value: Array | float
    part: Array | float = 1.0


def expected_metrics(truth: Array, probabilities: Array, predictions: Array) -> dict[str, Expected]:
    """Each row of `truth` divides a row's weight among the classes; for a known label, one class gets it all.

    `brier` is half the squared error summed over the classes.
    """
    truth = truth / truth.sum()
    weights, chosen = truth.sum(axis=1), np.eye(truth.shape[1])[predictions]
    hits, actual, claimed = (truth * chosen).sum(axis=0), truth.sum(axis=0), weights @ chosen
    recall, present = _ratio(hits, actual), actual > 0
    # A mean over the classes is as noisy as its rarest ones make it.
    balanced_part = present.sum() ** 2 / np.sum(1 / actual[present])
    areas = [_auc(truth[:, k], weights - truth[:, k], probabilities[:, k]) for k in np.flatnonzero(present)]
    squared_error = weights @ (probabilities**2).sum(axis=1) - 2 * np.sum(truth * probabilities) + 1
    return {
        "accuracy": Expected(hits.sum()),
        "balanced_accuracy": Expected(recall[present].mean(), balanced_part),
        "auc": Expected(float(np.mean(areas)), balanced_part),
        "f1": Expected(_ratio(2 * hits, actual + claimed), (actual + claimed) / 2),
        "precision": Expected(_ratio(hits, claimed), claimed),
        "recall": Expected(recall, actual),
        "brier": Expected(squared_error / 2),
    }


def angle(proportion: Array | float) -> Array:
    """arcsin √x: the scale on which a proportion's sampling noise doesn't depend on its value."""
    return np.arcsin(np.sqrt(np.clip(proportion, 0, 1)))


def interval(expected: Expected, spread: float, size: float, upside: float = 0.0, loss: bool = False) -> Array:
    """The value, low and high along the last axis, for a sample of `size` rows.

    `spread` is the reach of the bad side before sampling noise, as an `angle`, and `upside` extends the good side.
    For a `loss`, the good side is the low one.
    """
    value, rows = np.clip(expected.value, 0, 1), size * np.asarray(expected.part)
    noise = NORMAL_90 / np.sqrt(4 * rows + 1e-9)
    bad, good = np.hypot(spread, noise), np.hypot(GOOD_SIDE * spread, noise) + upside
    # Anscombe's 3/8 keeps a small or faultless sample from looking certain.
    centre = angle((value * rows + 3 / 8) / (rows + 3 / 4))
    ends = (centre - good, centre + bad) if loss else (centre - bad, centre + good)
    low, high = (np.sin(np.clip(end, 0, np.pi / 2)) ** 2 for end in ends)
    # The continuity correction: a sample's proportion moves in steps of one row.
    step = 0.5 / (rows + 1e-9)
    return np.stack([value, np.clip(low - step, 0, value), np.clip(high + step, value, 1)], axis=-1)


def _auc(positive: Array, negative: Array, scores: Array) -> float:
    """The chance that a positive row outranks another row that is negative. Ties count half."""
    ranks = np.unique(scores, return_inverse=True)[1]
    positives, negatives = np.bincount(ranks, positive), np.bincount(ranks, negative)
    with_itself = positive @ negative
    pairs = positives.sum() * negatives.sum() - with_itself
    won = positives @ (np.cumsum(negatives) - negatives / 2) - with_itself / 2
    return float(won / pairs) if pairs > 1e-12 else 0.5


def _ratio(part: Array, whole: Array) -> Array:
    return np.divide(part, whole, out=np.zeros(len(part)), where=whole > 0)
