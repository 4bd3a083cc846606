"""The contract of a dataset."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any

import joblib
from sklearn.base import BaseEstimator

from daframe.arrays import Array, Rows
from daframe.datasets.images.tables import by_content


@dataclass(frozen=True)
class Domains:
    """A source and a target. Only `X`, `y` and `X_target` are required.

    Attributes
    ----------
    X, y
        The labelled source rows.
    X_target, y_target
        The target rows, and their labels for scoring only. A missing label is None or NaN.
    X_test, y_test
        Further target rows, which no fit sees.
    X_labelled, y_labelled
        Target rows whose labels the user supplies for fitting. They are never scored.
    sources
        For several sources, the name of each source row's own.
    preprocessor
        An unfitted scikit-learn transformer from raw rows to numbers. It is fitted on the rows of both domains, without
        labels, and stored with the model. A `daframe.preparation.Preparation` also sees the source's labels.
        None where the rows already are finite numbers.
    id_column
        The column that names the rows; it is copied to the predictions.
    file_rows
        Where the target is only a part of its file, each row's number there, counted from 1 below the header.
    pairs
        Source rows and their own images in the target, for the `perfect` matcher.
    densities
        The `daframe.theory.Densities` of both domains, where they are known.
    overlap
        The largest share of a domain's rows that the draws of two seeds have in common, on average: 0 for fresh
        samples, 0.8 for a random 80% of fixed rows, 1 if a domain is whole. Tests across seeds allow for it.
    notes
        Plain sentences on what the user should know about the data, such as rows that were left out.
    """

    X: Rows
    y: Array
    X_target: Rows
    y_target: Array | None = None
    X_test: Rows | None = None
    y_test: Array | None = None
    X_labelled: Rows | None = None
    y_labelled: Array | None = None
    sources: Array | None = None
    preprocessor: Any = None
    id_column: str | None = None
    file_rows: Array | None = None
    pairs: tuple[Array, Array] | None = None
    densities: Any = None
    notes: list[str] = field(default_factory=list)
    overlap: float | None = None

    def digests(self) -> dict[str, str]:
        """Hash the whole content.

        Returns
        -------
        dict of str
            A hash for each of `source`, `target`, `test` and `labelled` that is there.
        """
        parts = {
            "source": (self.X, self.y, self.sources),
            "target": (self.X_target, self.y_target),
            "test": (self.X_test, self.y_test),
            "labelled": (self.X_labelled, self.y_labelled),
        }
        return {name: joblib.hash((by_content(X), *rest)) for name, (X, *rest) in parts.items() if X is not None}


class Dataset(BaseEstimator, ABC):
    """Something that yields a source and a target."""

    @abstractmethod
    def load(self, seed: int) -> Domains:
        """Read or draw the rows.

        Parameters
        ----------
        seed
            The same seed gives the same rows.

        Returns
        -------
        Domains
        """
