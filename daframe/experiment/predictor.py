"""The model as it is stored: raw rows in, predictions out."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from daframe.arrays import Array, Rows, array_output
from daframe.diagnostics.accuracy import AccuracyEstimate
from daframe.diagnostics.decision import Decision, probability_columns
from daframe.diagnostics.drift import Drift
from daframe.errors import DaframeError
from daframe.methods import Method
from daframe.methods.inputs import as_table, by_name, count_rows, in_order
from daframe.methods.labels import encode_as
from daframe.preparation import Preparation, Width, as_frame, cells
from daframe.stored import stored
from daframe.task import Prepared


@stored("predictor")
@dataclass(frozen=True)
class Predictor:
    """A fitted method with its decision rule. Rows are matrices, or pandas, Polars, Arrow or dict tables.

    Attributes
    ----------
    id_column
        The column that is copied from the rows to their predictions.
    decision
        How scores become probabilities and a class. Without it, `predict` gives only the method's own class.
    drift
        The target's distribution, to check new rows against.
    estimate
        Of the metrics on the target, from which `estimate_on` derives those on new rows.
    method
        The fitted estimator.
    """

    method: Method
    id_column: str | None = None
    decision: Decision | None = None
    drift: Drift | None = None
    estimate: AccuracyEstimate | None = None

    @property
    def preprocessor(self) -> Any:
        """The method's fitted preparation, or None."""
        return self.method.preprocessor_

    @property
    def classes_(self) -> Array:
        return self.method.classes_

    def conform(self, rows: Rows) -> Rows:
        """Give raw rows the columns and types of the training rows.

        Parameters
        ----------
        rows
            As for `predict`.

        Returns
        -------
        DataFrame or matrix
        """
        if isinstance(self.preprocessor, Preparation):
            return self.preprocessor.conform(rows)
        names = getattr(self.method, "feature_names_in_", None)
        if self.preprocessor is None and names is None:
            return Width(self.method.n_features_in_, sparse.issparse(rows)).transform(as_table(rows))
        rows = as_table(rows)
        return by_name(rows, names) if self.preprocessor is None else in_order(rows, names)

    def prepare(self, rows: Rows) -> Prepared:
        """Turn raw rows into those that the method computes with.

        Parameters
        ----------
        rows
            As for `predict`.

        Returns
        -------
        Prepared
        """
        rows = as_frame(rows)
        if not count_rows(rows):
            raise DaframeError("There are no rows to predict.")
        return self.method.prepare(self.conform(rows) if self.preprocessor is None else rows)

    def predict(self, rows: Rows, prepared: Prepared | None = None) -> pd.DataFrame:
        """Predict raw rows, as a run's predictions.csv has them.

        Parameters
        ----------
        rows
            A matrix or a table with the source's columns.
        prepared
            What `prepare` gave for them, which saves preparing again.

        Returns
        -------
        DataFrame
            One row a row of input, with a frame's index, and led by the row's id if it has one. A row that can't be
            encoded, such as a damaged image, has empty cells.
        """
        rows = as_frame(rows)
        prepared = self.prepare(rows) if prepared is None else prepared
        return self.tabulate(rows, self.decide(_readable(prepared)), prepared.readable)

    def predict_proba(self, rows: Rows) -> pd.DataFrame:
        """The probabilities of `predict`, unrounded.

        Parameters
        ----------
        rows
            As for `predict`.

        Returns
        -------
        DataFrame
            One column for each of `classes_`, with a frame's index.
        """
        rows = as_frame(rows)
        prepared = self.prepare(rows)
        probabilities = np.full((prepared.shape[0], len(self.classes_)), np.nan)
        if prepared.readable.any():
            probabilities[prepared.readable] = self.probabilities(_readable(prepared))
        return pd.DataFrame(probabilities, index=_index(rows), columns=self.classes_)

    def probabilities(self, rows: Prepared) -> Array:
        """`predict_proba` for rows that are all readable.

        Parameters
        ----------
        rows : Prepared

        Returns
        -------
        array of shape (n, n_classes)
        """
        if self.decision is None and not hasattr(self.method, "predict_proba"):
            raise DaframeError(f"{type(self.method).__name__} gives no probabilities without a run's decision rule.")
        with array_output():
            return (self.decision or Decision()).probabilities(self.method, rows)

    def decide(self, rows: Prepared) -> pd.DataFrame:
        """The columns of `predict` that the model computes, for rows that are all readable.

        Parameters
        ----------
        rows : Prepared

        Returns
        -------
        DataFrame
        """
        with array_output():
            if self.decision is None:
                decided = pd.DataFrame({"prediction": self.method.predict(rows)})
            else:
                decided = self.decision.apply(self.method, rows)
            if hasattr(self.method, "predict_unadapted"):
                decided["unadapted_prediction"] = self.method.predict_unadapted(rows)
        return decided

    def estimate_on(self, decided: pd.DataFrame, drifted: bool = False) -> AccuracyEstimate | None:
        """Estimate the metrics on new rows, without their labels.

        Parameters
        ----------
        decided
            Rows of `predict`'s output.
        drifted
            Whether `drift` found them changed.

        Returns
        -------
        AccuracyEstimate or None
            None if no row has a prediction, or the model was saved without an estimate.
        """
        decided = decided[decided["prediction"].notna()]
        if self.estimate is None or decided.empty:
            return None
        probabilities = decided[probability_columns(self.classes_)].to_numpy(float)
        return self.estimate.on_new_rows(probabilities, encode_as(decided["prediction"], self.classes_), drifted)

    def tabulate(self, rows: Rows, decided: pd.DataFrame, readable: Array) -> pd.DataFrame:
        """Assemble the output of `predict`.

        Parameters
        ----------
        rows, readable
            All raw rows, and a mask of those that could be encoded.
        decided
            What `decide` gave for the readable ones.

        Returns
        -------
        DataFrame
        """
        if readable.all():
            table = decided.copy()
        else:
            # As objects, whole numbers and truth values don't turn into fractions beside an empty cell.
            exact = [name for name in decided if not name.startswith("probability_")]
            table = decided.astype(dict.fromkeys(exact, object)).iloc[: readable.sum()]
            table = table.set_axis(np.flatnonzero(readable)).reindex(np.arange(len(readable)))
        if (ids := self._ids(rows)) is not None:
            table.insert(0, "id" if self.id_column in table else self.id_column, ids)
        return table.set_axis(_index(rows))

    def _ids(self, rows: Rows) -> Array | None:
        if self.id_column is None or not isinstance(rows, pd.DataFrame):
            return None
        own = cells.match(self.id_column, rows.columns)
        if cells.position(self.id_column) is not None:  # Without a header, its place depends on the file's width.
            rows, own = self.conform(rows), self.id_column
        return rows[own].to_numpy() if own in rows.columns else None


def _readable(rows: Prepared) -> Prepared:
    """The readable rows. If there is none, the filler of one, whose answer only gives the output its columns."""
    if rows.readable.all():
        return rows
    if rows.readable.any():
        return rows[rows.readable]
    first = rows[:1]
    return Prepared(first.numbers, first.native)


def _index(rows: Rows) -> pd.Index:
    return rows.index if isinstance(rows, pd.DataFrame) else pd.RangeIndex(count_rows(rows))
