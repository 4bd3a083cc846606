"""The whole preparation."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.pipeline import Pipeline

from daframe.arrays import Array, Matrix, Rows, dense, stack
from daframe.errors import DaframeError, unknown
from daframe.preparation import cells, treatments
from daframe.preparation.columns import FEATURE_KINDS, Columns
from daframe.preparation.frames import as_frame, by_position, renamed
from daframe.preparation.inspection import Inspection, mention
from daframe.preparation.intake import Table, learn_columns
from daframe.preparation.measurements import Measurements
from daframe.preparation.scaling import WIDE, Scaler, check_scaling, suitable_scaling
from daframe.preparation.spellings import told_apart
from daframe.preparation.table import TableEncoding, canonical, sample
from daframe.preparation.width import Width
from daframe.stored import stored
from daframe.task import Layout, Prepared
from daframe.wording import listed

_NAMES = ("X", "X_target", "X_labelled")


@stored("preparation")
class Preparation(TransformerMixin, BaseEstimator):
    """Turns raw rows into numbers: pandas, Polars, Arrow or dict tables, whose columns are found by name, or matrices.

    Parameters
    ----------
    encoder
        For text and image columns: None for the default, or an encoder's name, mapping or object.
    kinds
        The kinds of the columns that are not to be guessed: number, date, duration, category, text, image, id or
        dropped. A column that is named here as a feature is never left out by a finding.
    scaling, missing, decimal, date_format
        As the keys of `dataset=files`.
    intake
        The `Columns` or `Width` that reads the rows, if it was learnt already, from the files that they came from.
    steps
        Named transformers to use in place of all this, of which the first is a `Columns` or a `Width`.

    Attributes
    ----------
    layout_, native_layout_ : Layout or None
        What the columns of the two matrices stand for, if they were made from a table.
    findings_ : list of (kind, column, sentence)
        The dirty columns, and what was done about each.
    left_out_ : list of str
        The columns of `features` that the matrices don't use.
    """

    def __init__(
        self,
        encoder: Any = None,
        *,
        kinds: Mapping[str, str] | None = None,
        scaling: str = "auto",
        missing: Sequence[Any] = (),
        decimal: str | None = None,
        date_format: str | None = None,
        intake: Any = None,
        steps: list[tuple[str, Any]] | None = None,
    ) -> None:
        self.encoder = encoder
        self.kinds = kinds
        self.scaling = scaling
        self.missing = missing
        self.decimal = decimal
        self.date_format = date_format
        self.intake = intake
        self.steps = steps

    def __getitem__(self, index: int | slice) -> Any:
        """One of the unfitted `steps`, or a pipeline of several."""
        return Pipeline(self.steps)[index]

    @classmethod
    def of_steps(cls, steps: Sequence[Any]) -> Self:
        """Assemble a preparation from steps that are already fitted.

        Parameters
        ----------
        steps : list of (str, transformer)
            As in the constructor.

        Returns
        -------
        Preparation
        """
        preparation = cls()
        preparation._reset(steps[0][1], dict(steps[1:]))
        return preparation

    def fit(self, X: Rows, y: Any = None) -> Self:
        """Learn from a source alone.

        Parameters
        ----------
        X, y
            As for `fit_domains`.

        Returns
        -------
        self
        """
        return self.fit_domains(X, y)

    def fit_domains(self, X: Rows, y: Any, X_target: Rows | None = None, X_labelled: Rows | None = None) -> Self:
        """Learn from the raw rows of both domains.

        Parameters
        ----------
        X, y
            The source's rows, and its labels or None. The labels only serve to find dirty columns.
        X_target, X_labelled
            The target's unlabelled and labelled rows.

        Returns
        -------
        self
        """
        check_scaling(self.scaling)
        given = zip(_NAMES, (X, X_target, X_labelled), strict=True)
        raw = {name: as_frame(rows) for name, rows in given if rows is not None}
        n_rows = np.shape(raw["X"])[0]
        if not n_rows or (y is not None and len(y) != n_rows):
            labels = "" if y is None else f", and y {len(y)}"
            raise DaframeError(f"Found inconsistent numbers of samples: X has {n_rows} rows{labels}.")
        classes = None if y is None else pd.factorize(np.ravel(y), use_na_sentinel=False)[0]
        intake, typed = self._read(raw, classes)
        self._reset(intake, {})
        if self.steps or isinstance(intake, Width):
            self._fit_steps(list(typed.values()))
        else:
            self._fit_table(classes, *(typed.get(name, typed["X"].iloc[:0]) for name in _NAMES))
        return self

    def prepare(self, rows: Rows, domain: str = "target") -> Prepared:
        """Turn raw rows into both matrices.

        Parameters
        ----------
        rows
            A table or a matrix like those of training.
        domain : {"target", "source"}
            Whose rows they are. The source's units are never converted.

        Returns
        -------
        Prepared
            Its `numbers` are finite, and its `native` rows keep gaps and codes, for trees.
        """
        if domain not in ("source", "target"):
            raise unknown("domain", domain, ["source", "target"])
        rows = self.conform(rows)
        if self.encoding_ is not None:
            return self.encoding_.prepare(rows, domain)
        for step in self.steps_.values():
            rows = step.transform(rows)
        return Prepared(rows, rows)

    def transform(self, rows: Rows) -> Matrix:
        """Turn raw target rows into finite numbers.

        Parameters
        ----------
        rows
            As for `prepare`.

        Returns
        -------
        array or CSR matrix
        """
        return self.prepare(rows).numbers

    def conform(self, rows: Rows) -> Rows:
        """Give raw rows the names, order and types of the training rows.

        Parameters
        ----------
        rows
            As for `prepare`.

        Returns
        -------
        DataFrame or matrix
            Whichever the training rows were.
        """
        return self.intake_.transform(rows)

    @property
    def features(self) -> dict[str, str]:
        """The kind of each column that the model asks for: number, date, category, text or image."""
        kinds = self.intake_.kinds if isinstance(self.intake_, Columns) else {}
        return {name: "number" if kind == "duration" else kind for name, kind in kinds.items() if kind in FEATURE_KINDS}

    @property
    def layout_(self) -> Layout | None:
        return self.encoding_.layouts()[0] if self.encoding_ else None

    @property
    def native_layout_(self) -> Layout | None:
        return self.encoding_.layouts()[1] if self.encoding_ else None

    @property
    def encoders_(self) -> dict[str, Any]:
        """The fitted encoder of each text and image column."""
        return {name: column.encoder for name, column in self.encoding_.encoded.items()} if self.encoding_ else {}

    def treatments(self) -> pd.DataFrame:
        """What is done to each column, or to all columns of a matrix.

        Returns
        -------
        DataFrame
            `column`, `kind` and `treatment`.
        """
        if self.encoding_ is None:
            rows = treatments.of_steps(self.intake_, self.steps_)
        else:
            rows = treatments.of_table(self.intake_.kinds, self.encoding_, self.findings_, self.gaps_)
        return pd.DataFrame(rows, columns=["column", "kind", "treatment"])

    def _reset(self, intake: Any, steps: dict[str, Any]) -> None:
        self.intake_, self.steps_ = intake, steps
        self.encoding_: TableEncoding | None = None
        self.findings_: list[tuple[str, str, str]] = []
        self.left_out_: list[str] = []
        self.gaps_: dict[str, int] = {}

    def _read(self, raw: dict[str, Rows], y: Array | None) -> tuple[Any, dict[str, Rows]]:
        """The step that reads rows, and the training rows as it reads them."""
        intake, source = self.steps[0][1] if self.steps else self.intake, raw["X"]
        if intake is None and not isinstance(source, pd.DataFrame):
            intake = Width(int(np.prod(np.shape(source)[1:])), sparse.issparse(source))
        if intake is not None:
            return intake, {name: intake.transform(rows, name) for name, rows in raw.items()}
        names = [str(name) for name in source.columns]
        kinds = dict.fromkeys(names, "")
        for name, kind in (self.kinds or {}).items():
            if kind not in (valid := (*FEATURE_KINDS, "id", "dropped")):
                raise unknown("kind of column", kind, valid)
            kinds[cells.locate(name, names, "column of X:")] = kind
        tables = []
        for name, rows in raw.items():
            rows = rows if isinstance(rows, pd.DataFrame) else by_position(pd.DataFrame(dense(rows)), [names])
            rows = rows.set_axis([str(column) for column in rows.columns], axis=1)
            tables.append(Table(name, renamed(rows, cells.match_all(names, rows.columns), name)))
        given = Columns(kinds, missing=list(self.missing), decimal=cells.decimal_setting(self.decimal))
        intake, typed = learn_columns(given, tables[:1], tables[1:], y, self.date_format)
        return intake, dict(zip(raw, typed, strict=True))

    def _fit_steps(self, parts: list[Rows]) -> None:
        rows = pd.concat(parts, ignore_index=True) if isinstance(parts[0], pd.DataFrame) else stack(parts)
        steps = self.steps[1:] if self.steps else [("scale", Scaler(self.scaling))]
        for index, (name, step) in enumerate(steps):
            self.steps_[name] = clone(step).fit(rows)
            if index < len(steps) - 1:
                rows = self.steps_[name].transform(rows)

    def _fit_table(self, y: Array | None, source: pd.DataFrame, target: pd.DataFrame, labelled: pd.DataFrame) -> None:
        kinds = {name: kind for name, kind in self.intake_.kinds.items() if kind in FEATURE_KINDS}
        # Unscaled columns are handed on as they are, as to a precomputed similarity, for which their order matters.
        kinds = kinds if self.scaling == "none" else canonical(kinds)
        scaling = self._scaling(kinds, source, target)
        found = Inspection(
            kinds, [cells.locate(name, list(self.intake_.kinds), "column:") for name in self.kinds or {}]
        )
        if scaling in ("standard", "minmax"):  # The others treat a row as one measurement, such as an image.
            found.run(source, y, target)
        self.findings_, self.left_out_ = found.findings, found.left_out
        for name, known in (self.intake_.values or {}).items():
            if name in kinds and (apart := told_apart(known)):
                sentence = (
                    f"{mention(name)} has values that differ only by case, which were kept apart: {listed(apart)}."
                )
                self.findings_.append(("letter_case", name, sentence))
        used = {name: kind for name, kind in kinds.items() if name not in self.left_out_}
        self.encoding_ = TableEncoding(used, scaling, found.repairs)
        self.encoding_.fit(source, target, labelled, self.encoder)
        for name in self.encoding_.measurements.names:
            if gaps := sum(np.count_nonzero(np.isnan(rows[name].to_numpy())) for rows in (source, target) if len(rows)):
                self.gaps_[name] = int(gaps)

    def _scaling(self, kinds: dict[str, str], source: pd.DataFrame, target: pd.DataFrame) -> str:
        if self.scaling != "auto":
            return self.scaling
        if len(kinds) < WIDE or set(kinds.values()) != {"number"}:
            return "standard"
        unscaled = Measurements(list(kinds), {})
        rows = np.vstack([unscaled.transform(sample(rows, 1000), "source") for rows in (source, target)])
        return suitable_scaling(np.nan_to_num(rows))
