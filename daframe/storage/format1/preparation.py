"""Format 1's preparation of raw rows: a pipeline with its own encoding of text, and images as tables of descriptors."""

from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from daframe.arrays import Array, Rows
from daframe.encoders import descriptors
from daframe.preparation import Columns, Preparation, Projection, Scaler, TableEncoder, as_frame
from daframe.storage.format1.migrations import State, renamed, replaces
from daframe.stored import stored
from daframe.task import Prepared

#: The column in which the reader of a folder gives the paths of its images.
IMAGE = "image"

renamed(
    "daframe.datasets.preparation",
    {
        "columns.Columns": "stored:columns",
        "columns.Width": "stored:width",
        "encoder.Encoder": "stored:topics_encoder",
        "encoder.Topics": "stored:topics",
        "scaling.Scaler": "stored:scaler",
        "scaling.Projection": "stored:projection",
    },
)


@replaces("daframe.datasets.preparation.pipeline.Preparation")
def _preparation(state: State) -> Preparation:
    (name, intake), *rest = state["steps"]
    if isinstance(intake, Columns) and set(descriptors.COLUMNS) <= intake.kinds.keys():
        return DescriptorPreparation.of_steps([(name, DescriptorColumns(**intake.get_params())), *rest])
    return Preparation.of_steps(state["steps"])


@stored("topics")
class Topics(BaseEstimator):
    """A column of free text → its leading TF-IDF components."""

    words_: Array
    weights_: Scaler
    projection_: Projection

    def transform(self, texts: pd.Series) -> Array:
        from sklearn.feature_extraction.text import CountVectorizer

        # Chinese and Japanese have no spaces, so there each character counts as a word.
        word = r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]{1,30}"
        counter = CountVectorizer(token_pattern=word, dtype=np.float64, vocabulary=self.words_.tolist())
        return self.projection_.transform(self.weights_.transform(counter.transform(texts.fillna(""))))


@stored("topics_encoder")
class TopicsEncoder(TableEncoder):
    """Adds the topics of each text column."""

    texts_: dict[str, Topics]

    def transform(self, X: pd.DataFrame) -> Array:
        return np.hstack([super().transform(X), *(topics.transform(X[name]) for name, topics in self.texts_.items())])

    def describe(self, name: str) -> str:
        if name not in self.texts_:
            return super().describe(name)
        return f"TF-IDF of {len(self.texts_[name].words_):,} words, reduced to its leading components"


@stored("descriptor_columns")
class DescriptorColumns(Columns):
    """Computes the descriptors of rows that come as paths of images."""

    def transform(self, X: Rows, name: str = "The new rows") -> pd.DataFrame:
        X = as_frame(X)
        if isinstance(X, pd.DataFrame) and IMAGE in X and descriptors.COLUMNS[0] not in X:
            X = pd.concat([X.reset_index(drop=True), descriptors.as_table(X[IMAGE].tolist())], axis=1)
        return super().transform(X, name)


@stored("descriptor_preparation")
class DescriptorPreparation(Preparation):
    """Marks the damaged images, whose descriptors would otherwise be filled in."""

    def prepare(self, rows: Rows, domain: str = "target") -> Prepared:
        rows = self.conform(rows)
        damaged = rows[list(self.features)].isna().all(axis=1).to_numpy()
        return replace(super().prepare(rows, domain), unreadable=damaged if damaged.any() else None)
