"""From a fitted classifier's scores to probabilities, a class and an `unsure` flag."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax

from daframe.arrays import Array, Rows
from daframe.diagnostics.novelty import Novelty
from daframe.probabilities import class_scores, fit_class_weights, fit_sharpness, reweigh
from daframe.stored import stored

__all__ = ["Decision", "fit_class_weights", "fit_sharpness", "fit_unsure_below"]

UNSURE_BELOW = 0.7


def fit_unsure_below(probabilities: Array) -> float:
    """70%, or less if that would flag most of these rows: a flag on nearly every row would point to none."""
    return min(UNSURE_BELOW, round(float(np.median(probabilities.max(axis=1))), 6) + 1e-6)


def probability_columns(classes: Array) -> list[str]:
    """The names of the predictions' columns that hold each class's probability."""
    return [f"probability_{name}" for name in classes]


@stored("decision")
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
    weighs_unsure
        Whether that probability is first weighted by the costs, so that the unsure rows are those near the threshold.
    novelty
        The rows that it finds unlike every class are unsure too.
    """

    sharpness: float | None = None
    class_weights: Array | None = None
    costs: Array | None = None
    unsure_below: float = UNSURE_BELOW
    weighs_unsure: bool = True
    novelty: Novelty | None = None

    def probabilities(self, method: Any, X: Rows) -> Array:
        """The rows' class probabilities, corrected for known class shares.

        Parameters
        ----------
        method, X
            A fitted classifier, and rows that it takes.

        Returns
        -------
        array of shape (n, n_classes)
        """
        if self.sharpness is None:
            found = method.predict_proba(X)
        else:
            found = softmax(self.sharpness * class_scores(method.decision_function(X)), axis=1)
        return found if self.class_weights is None else reweigh(found, self.class_weights)

    def gains(self, probabilities: Array) -> Array:
        """What predicting each class is expected to save.

        Parameters
        ----------
        probabilities : array of shape (n, n_classes)

        Returns
        -------
        array of shape (n, n_classes)
        """
        return probabilities if self.costs is None else probabilities * self.costs

    def weighted(self, probabilities: Array) -> Array:
        """The probabilities that `unsure_below` is compared with.

        Parameters
        ----------
        probabilities : array of shape (n, n_classes)

        Returns
        -------
        array of shape (n, n_classes)
        """
        return reweigh(probabilities, self.costs) if self.weighs_unsure and self.costs is not None else probabilities

    def unsure(self, probabilities: Array, chosen: Array) -> Array:
        """Find the rows that are near to getting another class.

        Parameters
        ----------
        probabilities, chosen
            The rows' class probabilities, and the index of each one's predicted class.

        Returns
        -------
        array of bool
        """
        return self.weighted(probabilities)[np.arange(len(chosen)), chosen] < self.unsure_below

    @property
    def adjusted(self) -> bool:
        """Whether the predictions can differ from the classifier's own."""
        return self.class_weights is not None or self.costs is not None

    def apply(self, method: Any, X: Rows) -> pd.DataFrame:
        """Decide each row.

        Parameters
        ----------
        method, X
            A fitted classifier, and rows that it takes.

        Returns
        -------
        DataFrame
            `prediction`, a column `probability_<class>` for each class, and `unsure`.
        """
        probabilities, classes = self.probabilities(method, X), method.classes_
        if self.adjusted:
            chosen = self.gains(probabilities).argmax(axis=1)
        else:
            chosen = np.searchsorted(classes, method.predict(X))
        # Rounded, so that the last digits of a product, which depend on the batch, don't reach the output.
        probabilities = probabilities.round(6)
        unsure = self.unsure(probabilities, chosen)
        if self.novelty is not None:
            unsure |= self.novelty.of(method.readable(X))
        return pd.DataFrame(
            {"prediction": classes[chosen]}
            | dict(zip(probability_columns(classes), probabilities.T, strict=True))
            | {"unsure": unsure}
        )
