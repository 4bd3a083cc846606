"""Whether new rows still look like the target that a model was adapted to."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import HashingVectorizer

from daframe.arrays import Array, Matrix, sample_indices, sample_rows
from daframe.diagnostics.columns import MAX_ARRAY_COLUMNS, MAX_ROWS, Profile, gap, kinds_of, numbered_frame
from daframe.diagnostics.projection import PrincipalDirections
from daframe.stored import stored
from daframe.task import Prepared
from daframe.wording import column_name, named

REFERENCE_ROWS = 1000
DIRECTIONS = 8


@stored("drift")
@dataclass(frozen=True)
class Drift:
    """The target's distribution in each raw column, and along the main directions of the columns together.

    It is stored with the model, so its fields must keep their meaning. Each column is sorted on its own, so it holds
    values of the target but none of its rows.

    Attributes
    ----------
    names, columns
        The watched columns, and the profile of each.
    projection, directions
        The main directions, and the profile along each.
    texts
        The columns of text. If there are any, the directions are those of their words.
    """

    names: list[Any]
    columns: list[Profile]
    projection: PrincipalDirections
    directions: list[Profile]
    texts: list[Any]

    @classmethod
    def fit(cls, rows: Any, prepared: Prepared | Matrix, kinds: Mapping[Any, str] | None = None) -> "Drift":
        """Summarise the target.

        Parameters
        ----------
        rows, prepared
            Its raw rows, as a DataFrame or a matrix, and the same rows as numbers.
        kinds
            A frame's columns to watch, as for `compare_columns`; a column may also be `text`.

        Returns
        -------
        Drift
        """
        rows, prepared = _readable(rows, prepared)
        frame = _frame(rows)
        kinds = kinds_of(frame) if kinds is None else kinds
        texts = [name for name, kind in kinds.items() if kind == "text"]
        kinds = {name: kind for name, kind in kinds.items() if kind != "text"}
        columns = [Profile.of(frame[name], kind, REFERENCE_ROWS) for name, kind in kinds.items()]
        # Rows spread more along directions that were fitted to them, so other rows must give the reference.
        order = np.random.default_rng(0).permutation(prepared.shape[0])
        cut = min(REFERENCE_ROWS // 2, len(order) // 3 + 1)
        fitting, reference = (
            _together(rows, prepared, texts, part) for part in (order[:cut], order[cut:][:REFERENCE_ROWS])
        )
        projection = PrincipalDirections.fit(fitting, DIRECTIONS)
        return cls(list(kinds), columns, projection, _profiles(projection, reference), texts)

    def check(self, rows: Any, prepared: Prepared | Matrix) -> list[str]:
        """Compare new rows with the target.

        Parameters
        ----------
        rows, prepared
            As for `fit`.

        Returns
        -------
        list of str
            Sentences on how they differ; none for at least 99% of fresh samples of the target.
        """
        if not (where := self.where(rows, prepared)):
            return []
        return [
            f"These rows have drifted from the target that the model was adapted to, in {where}.",
            "The run's accuracy estimate doesn't hold for them. Adapt again with this file as the target.",
        ]

    def where(self, rows: Any, prepared: Prepared | Matrix) -> str:
        """Name what new rows have drifted in.

        Parameters
        ----------
        rows, prepared
            As for `fit`.

        Returns
        -------
        str
            Such as "'age' (typically 40 → 55)"; empty if they haven't drifted.
        """
        rows, prepared = _readable(rows, prepared)
        if not prepared.shape[0]:
            return ""
        frame, count = _frame(rows), len(self.columns) + len(self.directions)
        changes = []
        for name, old in zip(self.names, self.columns, strict=True):
            new = Profile.of(frame[name], old.kind) if name in frame else old
            found = gap(old, new, count)
            if found.missing_changed:
                changes.append((found.shift, f"{column_name(name)} (missing {old.missing:.0%} → {new.missing:.0%})"))
            elif found.values_changed:
                typical = "" if old.typical() == new.typical() else f" (typically {old.typical()} → {new.typical()})"
                changes.append((found.shift, column_name(name) + typical))
        along = _profiles(
            self.projection, _together(rows, prepared, self.texts, sample_indices(prepared.shape[0], MAX_ROWS, 0))
        )
        if changes:
            return named(text for _, text in sorted(changes, reverse=True))
        if any(gap(old, new, count).values_changed for old, new in zip(self.directions, along, strict=True)):
            return "their columns taken together"
        return ""


def _readable(rows: Any, prepared: Prepared | Matrix) -> tuple[Any, Matrix]:
    """The raw rows that could be encoded, and their numbers."""
    if not isinstance(prepared, Prepared):
        return rows, prepared
    if prepared.unreadable is None:
        return rows, prepared.numbers
    return rows[prepared.readable], prepared.numbers[prepared.readable]


def _frame(rows: Any) -> pd.DataFrame:
    """A wide matrix is left to the directions."""
    if isinstance(rows, pd.DataFrame):
        return rows
    if rows.shape[1] > MAX_ARRAY_COLUMNS:
        return pd.DataFrame()
    return numbered_frame(sample_rows(rows, MAX_ROWS, 0), np.arange(rows.shape[1]))


def _together(rows: Any, prepared: Matrix, texts: list[Any], chosen: Array) -> Matrix:
    """The chosen rows as numbers that were not fitted to the target.

    Text and wide matrices may be prepared by principal components, along which the target's own rows spread more than
    fresh ones would. Only the preparation of a plain table is as good as neutral.
    """
    if texts:
        words = HashingVectorizer(n_features=2**14, binary=True, alternate_sign=False)
        return sparse.hstack([words.transform(rows[name].iloc[chosen].fillna("")) for name in texts], format="csr")
    if isinstance(rows, pd.DataFrame):
        return prepared[chosen]
    X = rows[chosen].astype(float)
    np.nan_to_num(X.data if sparse.issparse(X) else X, copy=False, posinf=0, neginf=0)
    return X


def _profiles(projection: PrincipalDirections, X: Matrix) -> list[Profile]:
    # Equal rows must stay equal whatever the batch, although a product's last digits depend on its shape.
    return [Profile.of(pd.Series(values), "number") for values in projection(X).astype(np.float32).T]
