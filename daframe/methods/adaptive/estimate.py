"""A model's metrics on the target, estimated without its labels."""

from dataclasses import dataclass, replace

import numpy as np

from daframe.arrays import Array, sample_indices
from daframe.errors import DaframeError
from daframe.methods.adaptive.calibration import Calibration
from daframe.methods.adaptive.expected import (
    BY_CLASS,
    SPREADS,
    WITHIN_CLASSES,
    Expected,
    Interval,
    expected_metrics,
    interval,
)
from daframe.methods.adaptive.posterior import Posterior, from_scores
from daframe.stored import stored

#: The rows whose probabilities are read at most, where there are no features to fit.
MAX_SCORED_ROWS = 20_000
#: Without any new class, up to this share of the rows seems novel.
USUALLY_NOVEL = 0.05


@stored("accuracy_estimate")
@dataclass(frozen=True)
class AccuracyEstimate:
    """The accuracy on the target with its 90% interval, the other metrics, and what they should be read against.

    Attributes
    ----------
    source_cv
        The accuracy on held-out rows of the source.
    agreement
        The share of the predictions that are made without adapting too.
    shares
        The classes' shares of the target, as estimated.
    intervals
        Each metric's value, low and high; for F1, precision and recall, a row of them a class.
    calibration, doubt, source_size
        What `on_new_rows` needs. A model of format 1 has neither these nor `intervals`.
    """

    value: float
    low: float
    high: float
    source_cv: float
    agreement: float
    shares: Array
    intervals: dict[str, Array] | None = None
    calibration: Calibration | None = None
    doubt: float = 0.0
    source_size: float = 0.0

    def metrics(self, positive: int | None = None) -> dict[str, Interval]:
        """(value, low, high) of `accuracy`, `balanced_accuracy`, `auc`, `f1`, `precision`, `recall` and `brier`.

        F1, precision and recall are those of the class with the index `positive`: by default the second of two, and
        for more their mean. `brier` is scikit-learn's. If costs were given, `cost` is the mean cost of a row.
        """
        if self.intervals is None:
            return {"accuracy": (self.value, self.low, self.high)}
        if positive is None and len(self.shares) == 2:
            positive = 1
        found = {}
        for name, values in self.intervals.items():
            if name in BY_CLASS:
                values = values.mean(axis=0) if positive is None else values[positive]
            found[name] = tuple(values.tolist())
        return found

    def rare_recall(self) -> float | None:
        """The share that is found of the rows of all classes but the commonest."""
        if self.intervals is None:
            return None
        rare = np.argsort(self.shares)[:-1]
        return float(np.average(self.intervals["recall"][rare, 0], weights=self.shares[rare] + 1e-12))

    def with_novel_rows(self, share: float) -> "AccuracyEstimate":
        """With an accuracy whose interval allows that this share of the rows is of a class that the model lacks."""
        if self.intervals is None or share < USUALLY_NOVEL:
            return self
        low = self.value - float(np.hypot(self.value - self.low, share * self.value))
        accuracy = np.array([self.value, max(0.0, low), self.high])
        return replace(self, low=float(accuracy[1]), intervals=self.intervals | {"accuracy": accuracy})

    def on_new_rows(self, probabilities: Array, predictions: Array, drifted: bool = False) -> "AccuracyEstimate":
        """The estimate for later rows, from the same model's probabilities of them and its class indices.

        `drifted` says that their features differ from the target's.
        """
        if self.calibration is None:
            raise DaframeError("This model was saved without what an estimate for new rows needs. Fit it again.")
        rows = sample_indices(len(predictions), MAX_SCORED_ROWS, 0)
        probabilities, predictions = probabilities[rows], predictions[rows]
        posterior = from_scores(self.calibration, probabilities, self.source_cv, self.source_size, drifted)
        return estimate(
            replace(posterior, doubt=float(np.hypot(posterior.doubt, self.doubt))), probabilities, predictions
        )


def estimate(
    posterior: Posterior, probabilities: Array, predictions: Array, costs: Array | None = None
) -> AccuracyEstimate:
    """The estimate for a model's probabilities and class indices of the posterior's rows.

    `costs` are those of missing a row of each class.
    """
    truth, size = posterior.probabilities, posterior.size
    expected = expected_metrics(truth, probabilities, predictions)
    intervals = {}
    for name, each in expected.items():
        doubt = posterior.doubt - (posterior.shares_doubt if name in WITHIN_CLASSES else 0)
        intervals[name] = interval(each, SPREADS[name] * doubt, size, posterior.upside, loss=name == "brier")
    if truth.shape[1] > 2:
        intervals["brier"] *= 2
    never_predicted = np.bincount(predictions, minlength=truth.shape[1]) == 0
    for name in BY_CLASS:
        intervals[name][never_predicted] = 0
    if costs is not None:
        intervals["cost"] = _cost(expected["recall"], costs, posterior.doubt, size)
    agreement = 1.0 if posterior.unadapted is None else float(np.mean(posterior.unadapted == predictions))
    value, low, high = intervals["accuracy"].tolist()
    return AccuracyEstimate(
        value,
        low,
        high,
        posterior.source_cv,
        agreement,
        truth.sum(axis=0) / truth.sum(),
        intervals,
        Calibration.fit(probabilities, truth),
        posterior.doubt,
        posterior.source_size,
    )


def _cost(recall: Expected, costs: Array, doubt: float, size: float) -> Array:
    """The mean cost is an error rate in which each row counts as much as its class costs, times their mean cost."""
    at_stake = costs * recall.part
    total = at_stake.sum() + 1e-12
    error = Expected(at_stake @ (1 - recall.value) / total, total**2 / (at_stake @ costs + 1e-24))
    return total * interval(error, SPREADS["accuracy"] * doubt, size, loss=True)
