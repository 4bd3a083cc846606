"""Typed columns → numbers."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin

from daframe.arrays import Array
from daframe.preparation.categories import ABSENT
from daframe.preparation.limits import check_shape
from daframe.preparation.scaling import Projection, Scaler
from daframe.stored import stored

MAX_CATEGORIES = 60
MAX_WORDS = 5000
TEXT_COMPONENTS = 50


@stored("table_encoder")
class Encoder(TransformerMixin, BaseEstimator):
    """Numbers and dates come first, with their gaps; then the indicators of categories and the topics of texts.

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
        self.categories_, self.n_categories_, self.texts_ = {}, {}, {}
        for name, kind in self.kinds.items():
            if kind == "category" and self.categories:
                self.categories_[name], self.n_categories_[name] = self.categories[name], len(self.categories[name])
            elif kind == "category":
                counts = X[name].fillna(ABSENT).value_counts().sort_index().sort_values(ascending=False, kind="stable")
                self.categories_[name], self.n_categories_[name] = sorted(counts.index[:MAX_CATEGORIES]), len(counts)
            elif kind == "text":
                self.texts_[name] = Topics().fit(X[name])
        return self

    def transform(self, X: pd.DataFrame) -> Array:
        width = len(self.measured_) + sum(map(len, self.categories_.values())) + TEXT_COMPONENTS * len(self.texts_)
        check_shape(len(X), width, "The table with its categories spread over columns")
        numbers = np.empty((len(X), len(self.measured_)), order="F")
        for index, name in enumerate(self.measured_):
            column = X[name].to_numpy()
            is_date = self.kinds[name] == "date"
            numbers[:, index] = (column - np.datetime64("1970-01-01")) / np.timedelta64(1, "D") if is_date else column
        blocks = [numbers]
        for name, categories in self.categories_.items():
            codes = pd.Index(categories, dtype=object).get_indexer(X[name].fillna(ABSENT))
            blocks.append(codes[:, None] == np.arange(len(categories)))
        blocks += [topics.transform(X[name]) for name, topics in self.texts_.items()]
        return np.ascontiguousarray(np.hstack(blocks), dtype=np.float64)

    def describe(self, name: str) -> str:
        if name in self.texts_:
            words = len(self.texts_[name].words_)
            return f"TF-IDF of {words:,} words, reduced to at most {TEXT_COMPONENTS} components"
        if name in self.categories_:
            kept, seen = self.categories_[name], self.n_categories_[name]
            which = f"the {len(kept)} commonest of {seen:,}" if seen > len(kept) else f"{seen}"
            return f"one indicator for each of {which} values" + (", missing among them" if ABSENT in kept else "")
        return "days since 1970" if self.kinds[name] == "date" else ""


@stored("topics")
class Topics(BaseEstimator):
    """A column of free text → its leading TF-IDF components, which together weigh like one standardised number."""

    def fit(self, texts: pd.Series) -> Self:
        counter = self._counter(max_features=MAX_WORDS)
        counts = counter.fit_transform(texts.fillna(""))
        self.words_ = counter.get_feature_names_out().astype(str)
        self.weights_ = Scaler("tfidf").fit(counts)
        self.projection_ = Projection(TEXT_COMPONENTS, TEXT_COMPONENTS).fit(self.weights_.transform(counts))
        return self

    def transform(self, texts: pd.Series) -> Array:
        counts = self._counter(vocabulary=self.words_.tolist()).transform(texts.fillna(""))
        return self.projection_.transform(self.weights_.transform(counts))

    @staticmethod
    def _counter(**settings: Any) -> Any:
        from sklearn.feature_extraction.text import CountVectorizer

        # Chinese and Japanese have no spaces, so there each character counts as a word.
        return CountVectorizer(token_pattern=r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]{1,30}", dtype=np.float64, **settings)
