"""Typed columns → numbers, as a step of a fixed pipeline such as a benchmark's."""

from typing import Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin

from daframe.arrays import Array
from daframe.preparation.categories import ABSENT
from daframe.preparation.limits import check_shape
from daframe.preparation.measurements import as_numbers
from daframe.stored import stored

MAX_CATEGORIES = 60


@stored("table_encoder")
class TableEncoder(TransformerMixin, BaseEstimator):
    """Numbers and dates come first, with their gaps; then the indicators of categories.

    Parameters
    ----------
    kinds
        The kind of each feature column.
    categories
        The values of the category columns, if they are known. By default the commonest of those seen.
    """

    def __init__(self, kinds: dict[str, str], categories: dict[str, list[str]] | None = None) -> None:
        self.kinds = kinds
        self.categories = categories

    def fit(self, X: pd.DataFrame, y: object = None) -> Self:
        self.measured_ = [name for name, kind in self.kinds.items() if kind in ("number", "date")]
        self.categories_, self.n_categories_ = {}, {}
        for name, kind in self.kinds.items():
            if kind == "category" and self.categories:
                self.categories_[name], self.n_categories_[name] = self.categories[name], len(self.categories[name])
            elif kind == "category":
                counts = X[name].fillna(ABSENT).value_counts().sort_index().sort_values(ascending=False, kind="stable")
                self.categories_[name], self.n_categories_[name] = sorted(counts.index[:MAX_CATEGORIES]), len(counts)
        return self

    def transform(self, X: pd.DataFrame) -> Array:
        width = len(self.measured_) + sum(map(len, self.categories_.values()))
        check_shape(len(X), width, "The table with its categories spread over columns")
        numbers = np.empty((len(X), len(self.measured_)), order="F")
        for index, name in enumerate(self.measured_):
            numbers[:, index] = as_numbers(X[name])
        blocks = [numbers]
        for name, categories in self.categories_.items():
            codes = pd.Index(categories, dtype=object).get_indexer(X[name].fillna(ABSENT))
            blocks.append(codes[:, None] == np.arange(len(categories)))
        return np.ascontiguousarray(np.hstack(blocks), dtype=np.float64)

    def describe(self, name: str) -> str:
        if name in self.categories_:
            kept, seen = self.categories_[name], self.n_categories_[name]
            which = f"the {len(kept)} commonest of {seen:,}" if seen > len(kept) else f"{seen}"
            return f"one indicator for each of {which} values" + (", missing among them" if ABSENT in kept else "")
        return "days since 1970" if self.kinds[name] == "date" else ""
