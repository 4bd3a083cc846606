"""From a fitted classifier's scores to probabilities, a class and an `unsure` flag."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax

from daframe.arrays import Array, Matrix

UNSURE_BELOW = 0.7
#: Keeps every class possible, so that a weight can still move a row that the classifier is certain of.
FLOOR = 1e-12


def class_scores(scores: Array) -> Array:
    """One column a class, also from the single decision value of two classes."""
    scores = scores.reshape(len(scores), -1)
    return np.column_stack([np.zeros(len(scores)), scores]) if scores.shape[1] == 1 else scores


def fit_sharpness(scores: Array, y: Array) -> float:
    """The factor on the scores whose softmax best predicts the class indices `y`. It never changes the best class."""
    scores = class_scores(scores)
    scale = float(np.ptp(scores, axis=1).mean())
    if scale < np.finfo(float).tiny:
        return 1.0
    # Platt's smoothed labels: n rows without an error show an error rate of about 1/n, not certainty.
    n, n_classes = scores.shape
    wanted = (np.eye(n_classes)[y] * n + 2 / n_classes) / (n + 2)

    def loss(log_factor: float) -> float:
        return -np.sum(wanted * log_softmax(np.exp(log_factor) / scale * scores, axis=1))

    return float(np.exp(minimize_scalar(loss, bounds=(-5, 8), options={"xatol": 1e-3}).x) / scale)


def reweigh(probabilities: Array, weights: Array) -> Array:
    weighted = np.maximum(probabilities, FLOOR) * weights
    return weighted / weighted.sum(axis=1, keepdims=True)


def fit_class_weights(probabilities: Array, shares: Array) -> Array:
    """The factor for each class that makes the rows' mean probabilities equal its known share."""
    weights = (shares > 0).astype(float)
    for _ in range(1000):
        means = reweigh(probabilities, weights).mean(axis=0)
        if np.abs(means - shares).max() < 1e-5:
            break
        weights *= np.divide(shares, means, out=np.zeros_like(means), where=shares > 0)
        weights /= weights.max()
    return weights


def fit_unsure_below(probabilities: Array) -> float:
    """70%, or less if that would flag most of these rows: a flag on nearly every row would point to none."""
    return min(UNSURE_BELOW, round(float(np.median(probabilities.max(axis=1))), 6) + 1e-6)


@dataclass(frozen=True)
class Decision:
    """A rule for each row on its own. It is stored with the model, so its fields must keep their meaning.

    Attributes
    ----------
    sharpness
        From `fit_sharpness`; None to use the classifier's own `predict_proba`.
    class_weights
        From `fit_class_weights`, if the target's class shares are known.
    costs
        For each class, the cost of missing one of its rows. The class of least expected cost is predicted.
    unsure_below
        A row is unsure if its predicted class has a lower probability than this.
    """

    sharpness: float | None = None
    class_weights: Array | None = None
    costs: Array | None = None
    unsure_below: float = UNSURE_BELOW

    def probabilities(self, method: Any, X: Matrix) -> Array:
        if self.sharpness is None:
            found = method.predict_proba(X)
        else:
            found = softmax(self.sharpness * class_scores(method.decision_function(X)), axis=1)
        return found if self.class_weights is None else reweigh(found, self.class_weights)

    def gains(self, probabilities: Array) -> Array:
        """What predicting each class is expected to save."""
        return probabilities if self.costs is None else probabilities * self.costs

    @property
    def adjusted(self) -> bool:
        """Whether the predictions can differ from the classifier's own."""
        return self.class_weights is not None or self.costs is not None

    def apply(self, method: Any, X: Matrix) -> pd.DataFrame:
        """`prediction`, a column `probability_<class>` for each class, and `unsure`."""
        probabilities, classes = self.probabilities(method, X), method.classes_
        if self.adjusted:
            chosen = self.gains(probabilities).argmax(axis=1)
        else:
            chosen = np.searchsorted(classes, method.predict(X))
        # Rounded, so that the last digits of a product, which depend on the batch, don't reach the output.
        probabilities = probabilities.round(6)
        return pd.DataFrame(
            {"prediction": classes[chosen]}
            | {f"probability_{name}": column for name, column in zip(classes, probabilities.T, strict=True)}
            | {"unsure": probabilities[np.arange(len(chosen)), chosen] < self.unsure_below}
        )
