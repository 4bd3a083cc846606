"""What labels show of a classifier: its scores, its confusions, and how well its probabilities are calibrated."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from daframe.arrays import Array

MEASURES = ("accuracy", "balanced_accuracy", "auc", "f1", "precision", "recall", "brier", "log_loss")
#: A lesser probability counts as this in the log loss. Predictions are written with six decimals.
LEAST_PROBABILITY = 1e-6
MAX_BINS = 10
MIN_BIN_ROWS = 20
OTHER_CLASSES = "(other classes)"


@dataclass(frozen=True)
class Labelled:
    """A classifier's output on rows whose classes are known.

    Attributes
    ----------
    y, predicted
        Class indices. Those of `y` past the columns of `probabilities` are classes that the classifier doesn't know.
    positive
        Of two classes, the one whose precision, recall and F1 count. None takes the mean over the classes that occur.
    """

    y: Array
    predicted: Array
    probabilities: Array
    positive: int | None

    def scores(self, ranking: Array | None = None) -> dict[str, float]:
        """Each of `MEASURES`; NaN where it is undefined. `ranking` are decision values to use for the AUC."""
        table = self._class_scores
        occurring = table[table["rows"] > 0]
        chosen = occurring.fillna(0).mean() if self.positive is None else table.iloc[self.positive]
        is_own_class = self.y[:, None] == np.arange(self.probabilities.shape[1])
        own_probability = (self.probabilities * is_own_class).sum(axis=1)
        squared_errors = (self.probabilities**2).sum(axis=1) - 2 * own_probability + 1
        return {
            "accuracy": float(np.mean(self.y == self.predicted)),
            "balanced_accuracy": occurring["recall"].mean(),
            "auc": self._auc(ranking),
            **chosen[["f1", "precision", "recall"]],
            # With two classes both errors are the same, and by convention only one counts.
            "brier": squared_errors.mean() / (1 if self.positive is None else 2),
            "log_loss": -np.log(np.maximum(own_probability, LEAST_PROBABILITY)).mean(),
        }

    def by_class(self, classes: Array) -> pd.DataFrame:
        """`class`, its `rows`, how many were `predicted`, and its `recall`, `precision` and `f1`."""
        table = self._class_scores.iloc[: len(classes)].copy()
        table.insert(0, "class", [str(name) for name in classes])
        return table

    def confusion(self, classes: Array) -> pd.DataFrame:
        """The `rows` of each pair of a true `class` and a `predicted` one that occurs."""
        names = np.array([*map(str, classes), OTHER_CLASSES], dtype=object)
        pairs = pd.DataFrame({"class": np.minimum(self.y, len(classes)), "predicted": self.predicted})
        table = pairs.groupby(["class", "predicted"]).size().reset_index(name="rows")
        return table.assign(**{column: names[table[column]] for column in ("class", "predicted")})

    def calibration(self) -> pd.DataFrame:
        """For bins of about as many `rows`: a class's mean `probability`, and the `observed` share that has the class.

        The class is the positive one or, without one, each row's predicted class.
        """
        claimed = self.predicted if self.positive is None else np.full(len(self.y), self.positive)
        rows = pd.DataFrame(
            {"probability": self.probabilities[np.arange(len(claimed)), claimed], "observed": self.y == claimed}
        )
        n_bins = np.clip(len(rows) // MIN_BIN_ROWS, 1, MAX_BINS)
        # Equal probabilities share a rank, and so a bin.
        bins = rows.groupby(np.ceil(rows["probability"].rank(pct=True) * n_bins).to_numpy())
        return bins.mean().assign(rows=bins.size()).reset_index(drop=True)

    @cached_property
    def _class_scores(self) -> pd.DataFrame:
        size = max(self.probabilities.shape[1], self.y.max() + 1)
        hits = pd.Series(np.bincount(self.y[self.y == self.predicted], minlength=size))
        actual, claimed = (np.bincount(indices, minlength=size) for indices in (self.y, self.predicted))
        return pd.DataFrame(
            {
                "rows": actual,
                "predicted": claimed,
                "recall": hits / actual,
                "precision": hits / claimed,
                # As in validation, F1 is 1 for a class that neither occurs nor is predicted.
                "f1": (2 * hits / (actual + claimed)).fillna(1),
            }
        )

    def _auc(self, ranking: Array | None) -> float:
        ranking = self.probabilities if ranking is None else ranking
        if ranking.ndim == 1:
            ranking = np.column_stack([-ranking, ranking])
        judged = range(ranking.shape[1]) if self.positive is None else [self.positive]
        areas = [roc_auc_score(self.y == k, ranking[:, k]) for k in judged if 0 < np.mean(self.y == k) < 1]
        return float(np.mean(areas)) if areas else np.nan
