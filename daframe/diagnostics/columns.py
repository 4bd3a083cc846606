"""How much each column differs between two sets of rows."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.preprocessing import StandardScaler

from daframe.arrays import Array, Matrix, dense, sample_rows
from daframe.stored import stored

#: A smaller difference in shares is not reported, however many rows make it certain.
MIN_SHIFT = 0.1
#: The chance that any column is called shifted when both sets of rows come from one distribution.
FALSE_ALARMS = 0.01
MAX_ROWS = 5000
MAX_CATEGORIES = 200
MAX_ARRAY_COLUMNS = 200
#: A histogram has at most this many bins, or half as many categories. This share at either end joins the outer bins.
BINS, TAIL = 14, 0.005


def kinds_of(frame: pd.DataFrame) -> dict[Any, str]:
    """Each column as a `number`, `date` or `category`, by its type."""
    by_code = dict.fromkeys("iuf", "number") | {"M": "date"}
    return {name: by_code.get(dtype.kind, "category") for name, dtype in frame.dtypes.items()}


def numbers_of(column: pd.Series) -> Array:
    """The finite values; dates as seconds."""
    if column.dtype.kind == "M":
        column = (column - pd.Timestamp(0, tz=column.dt.tz)).dt.total_seconds()
    values = column.to_numpy(float, na_value=np.nan)
    return values[np.isfinite(values)]


def show(value: float, kind: str = "number") -> str:
    if kind == "date":
        return str(np.datetime64(int(value), "s"))[:10]
    return f"{value:,.0f}" if 1e3 <= abs(value) < 1e12 else f"{value + 0.0:.4g}"


@stored("profile")
@dataclass(frozen=True)
class Profile:
    """One column's distribution. It is stored with the model, so its fields must keep their meaning.

    Attributes
    ----------
    rows, present
        How many rows there were, and how many had a value.
    values, counts
        A sorted sample of the numbers, and no counts; or the commonest categories, as text, and their counts.
    """

    kind: str
    rows: int
    present: int
    values: Array
    counts: Array

    @classmethod
    def of(cls, column: pd.Series, kind: str, limit: int = MAX_ROWS) -> "Profile":
        if kind == "category":
            counts = column.dropna().astype(str).value_counts()
            kept = counts.iloc[:MAX_CATEGORIES]
            return cls(kind, len(column), int(counts.sum()), kept.index.to_numpy(str), kept.to_numpy(np.int64))
        values = numbers_of(column)
        return cls(kind, len(column), len(values), np.sort(sample_rows(values, limit, 0)), np.zeros(0, np.int64))

    @property
    def missing(self) -> float:
        return 1 - self.present / max(1, self.rows)

    @property
    def sample_size(self) -> int:
        return self.present if self.kind == "category" else len(self.values)

    def shares(self) -> pd.Series:
        """Each category's share of the rows that have a value."""
        return pd.Series(self.counts / max(1, self.present), self.values.astype(object))

    def typical(self) -> str:
        """The median, or the commonest category with its share."""
        if not self.present:
            return "none"
        if self.kind == "category":
            return f"{self.values[0]} ({self.counts[0] / self.present:.0%})"
        return show(self.values[(len(self.values) - 1) // 2], self.kind)


class Gap(NamedTuple):
    """How two profiles differ, each figure being a difference between shares of rows."""

    shift: float
    values_shift: float
    values_changed: bool
    missing_changed: bool


def gap(old: Profile, new: Profile, n_columns: int) -> Gap:
    """The largest difference in the share of rows below a value (Kolmogorov–Smirnov), in a category, or missing."""

    def beyond_noise(difference: float, n: int, m: int) -> bool:
        # Hoeffding's and the Dvoretzky–Kiefer–Wolfowitz tails, shared between two tests for each column.
        return bool(
            difference >= MIN_SHIFT and 2 * difference**2 * n * m / (n + m) > np.log(4 * n_columns / FALSE_ALARMS)
        )

    values = _values_gap(old, new) if old.present and new.present else 0.0
    missing = abs(old.missing - new.missing)
    among_all = values * (1 - max(old.missing, new.missing))
    return Gap(
        max(missing, among_all),
        among_all,
        beyond_noise(values, old.sample_size, new.sample_size),
        beyond_noise(missing, old.rows, new.rows),
    )


def _values_gap(old: Profile, new: Profile) -> float:
    if old.kind != "category":
        points = np.concatenate([old.values, new.values])
        below = [np.searchsorted(each.values, points, side="right") / len(each.values) for each in (old, new)]
        return float(np.abs(below[0] - below[1]).max())
    before, after = old.shares(), new.shares()
    largest = before.sub(after, fill_value=0).abs().max()
    # Fresh rows bring new categories about as often as the old rows had a category once (Good and Turing).
    expected_new = 1 - before[old.counts > 1].sum()
    return float(max(largest, after[~after.index.isin(before.index)].sum() - expected_new))


def compare_columns(
    source: pd.DataFrame, target: pd.DataFrame, kinds: Mapping[Any, str] | None = None, n_columns: int | None = None
) -> pd.DataFrame:
    """Rank the columns by how much they differ between the domains.

    Parameters
    ----------
    source, target
        The domains' rows.
    kinds
        The columns to compare, each a `number`, `date` or `category`. By default all, by their types.
    n_columns
        If these columns were picked for differing, how many they were picked from.

    Returns
    -------
    DataFrame
        `column`; `shift`, from 0 to 1 (see `gap`), and `values_shift`, which leaves missingness aside; whether the
        shift is `significant`, and for which of `values_changed` and `missing_changed`; the typical `source` and
        `target` values; `missing_source` and `missing_target`.
    """
    kinds = kinds_of(source) if kinds is None else kinds
    rows = []
    for name, kind in kinds.items():
        old, new = Profile.of(source[name], kind), Profile.of(target[name], kind)
        found = gap(old, new, n_columns or len(kinds))
        changed = found.values_changed or found.missing_changed
        rows.append((name, *found, changed, old.typical(), new.typical(), old.missing, new.missing))
    names = ["column", *Gap._fields, "significant", "source", "target", "missing_source", "missing_target"]
    return pd.DataFrame(rows, columns=names).sort_values("shift", ascending=False, kind="stable", ignore_index=True)


def numbered_frame(X: Matrix, columns: Array) -> pd.DataFrame:
    """Those columns of a matrix, named x1, x2 and so on."""
    return pd.DataFrame(dense(X[:, columns]), columns=[f"x{column + 1}" for column in columns])


def as_frames(X: Matrix, X_target: Matrix) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Two matrices as frames. Of wide ones, a sample of the rows, and the columns whose means moved most."""
    columns = np.arange(X.shape[1])
    if len(columns) > MAX_ARRAY_COLUMNS:
        X, X_target = (sample_rows(rows, MAX_ROWS, 0) for rows in (X, X_target))
        old, new = (StandardScaler(with_mean=False).fit(rows) for rows in (X, X_target))
        moved = np.abs(old.mean_ - new.mean_) / np.sqrt(old.var_ + new.var_ + np.finfo(float).tiny)
        columns = np.sort(np.argsort(-moved, kind="stable")[:MAX_ARRAY_COLUMNS])
    return numbered_frame(X, columns), numbered_frame(X_target, columns)


def histogram(source: pd.Series, target: pd.Series, kind: str) -> pd.DataFrame:
    """Both domains' shares of rows by bin or category, and missing; `tick` is an axis label for some of them."""
    old, new = Profile.of(source, kind), Profile.of(target, kind)
    ticks, shares = _by_category(old, new) if kind == "category" else _by_bin(old, new)
    missing = np.array([old.missing, new.missing])
    shares = shares * (1 - missing)
    if missing.any():
        ticks, shares = [*ticks, "missing"], np.vstack([shares, missing])
    return pd.DataFrame({"tick": ticks, "source": shares[:, 0], "target": shares[:, 1]})


def _by_category(old: Profile, new: Profile) -> tuple[list[str], Array]:
    table = pd.DataFrame({"source": old.shares(), "target": new.shares()}).fillna(0)
    table = table.loc[table.max(axis=1).nlargest(BINS // 2).index]
    ticks, shares = list(table.index), table.to_numpy()
    rest = np.array([old.present > 0, new.present > 0]) - shares.sum(axis=0)
    if rest.max() > 1e-9:
        return [*ticks, "(others)"], np.vstack([shares, rest.clip(0)])
    return ticks, shares


def _by_bin(old: Profile, new: Profile) -> tuple[list[str], Array]:
    pooled = np.concatenate([old.values, new.values])
    centres = np.unique(pooled)
    if len(centres) > BINS:
        low, high = np.quantile(pooled, [TAIL, 1 - TAIL])
        low, high = (low, high) if high > low else centres[[0, -1]]
        if old.kind == "number" and np.all(centres == centres.round()):
            # Each bin must span equally many whole numbers, or the bars would show gaps and peaks that the data lacks.
            low, high = np.floor(low), np.ceil(high)
            step = np.ceil((high - low) / (BINS - 1))
            centres = low + step * np.arange(np.ceil((high - low) / step + 0.5))
        else:
            centres = np.linspace(low, high, BINS)
    edges = (centres[1:] + centres[:-1]) / 2
    counts = [np.bincount(np.searchsorted(edges, each.values), minlength=len(centres)) for each in (old, new)]
    return _ticks(centres, old.kind), np.column_stack([count / max(1, count.sum()) for count in counts])


def _ticks(centres: Array, kind: str) -> list[str]:
    """An axis has room for five numbers or two dates."""
    labelled, step = list(centres), 10
    if kind == "number":
        # Three digits would not tell apart the bins of a narrow range far from zero.
        labelled = [float(f"{centre:.3g}") if np.ptp(centres) > 0.1 * abs(centre) else centre for centre in centres]
        step = 1 if len(centres) <= 5 else 5
    return [show(centre, kind) if place % step == 0 else "" for place, centre in enumerate(labelled)]
