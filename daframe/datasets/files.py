"""The user's own files."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from daframe.datasets.assembly import join, prepare_matrices, prepare_tables
from daframe.datasets.base import Dataset, Domains
from daframe.datasets.images.tables import locate_images
from daframe.datasets.layout import Part, Roles, assign_classes
from daframe.datasets.readers import Content, Options, local_path, read
from daframe.datasets.resampling import resampled
from daframe.datasets.splitting import split_at, split_by_values
from daframe.errors import DaframeError
from daframe.preparation import cells
from daframe.preparation.scaling import check_scaling
from daframe.registry import register

TABLE_KEYS = ("domain", "id", "drop", "categorical", "numeric")


def as_list(value: Any) -> list[Any]:
    """A setting that may be nothing, one value or several."""
    return [] if value is None else [value] if isinstance(value, str | int | float | Path) else list(value)


@register("dataset", "files")
class Files(Dataset):
    """Tables, matrices or image folders of your own.

    Columns are given by name, in any letter case, or by position from 0 (−1 is the last).

    Parameters
    ----------
    source, target
        The labelled file, or several, and the file to adapt to. The target's labels, if any, are used only for scoring.
    label, target_label
        The label's column or variable, or a .npy file of labels; and the target's, if it differs.
    test, labelled
        Further target rows: to be scored but not adapted on, and with labels to be used for fitting.
    domain, source_domain, target_domain
        For one file that holds both domains: the column that tells them apart, and its values for each. One of the two
        may be left out, to mean all other values.
    target_from
        To split by time instead: the date, as in 2024-07-01, or the number at which the target starts.
    threshold, classes
        Labels above the threshold become class 1 and the others 0; or a mapping of labels to classes.
    drop, categorical, numeric, id
        Columns to leave out, to treat as categories and to treat as numbers; and the one to copy to the predictions.
    scaling
        auto, standard, minmax, unit_rows, histograms, tfidf or none.
    missing
        Further values that mean "missing", such as -999.
    header, delimiter, decimal, date_format, encoding
        For files that can be read in more than one way. `decimal` is point or comma.
    sheet, target_sheet
        The sheets of Excel files.
    features, target_features, samples
        The variables of .mat and .npz files that hold the features, and whether the samples are rows or columns.
    resample
        For tests across seeds: the share of each file's rows that the seed draws. By default every row is used.
    """

    def __init__(
        self,
        source: str | Sequence[str] | None = None,
        target: str | None = None,
        label: str | int | None = None,
        target_label: str | int | None = None,
        test: str | None = None,
        labelled: str | None = None,
        domain: str | int | None = None,
        source_domain: Any = None,
        target_domain: Any = None,
        threshold: float | None = None,
        classes: Mapping[Any, Any] | None = None,
        drop: Any = None,
        categorical: Any = None,
        numeric: Any = None,
        id: str | int | None = None,
        scaling: str = "auto",
        missing: Any = None,
        header: bool | None = None,
        delimiter: str | None = None,
        decimal: str | None = None,
        date_format: str | None = None,
        encoding: str | None = None,
        sheet: str | int | None = None,
        target_sheet: str | int | None = None,
        features: str | None = None,
        target_features: str | None = None,
        samples: str | None = None,
        resample: float | None = None,
        target_from: str | int | float | None = None,
    ) -> None:
        self.source = source
        self.target = target
        self.label = label
        self.target_label = target_label
        self.test = test
        self.labelled = labelled
        self.domain = domain
        self.source_domain = source_domain
        self.target_domain = target_domain
        self.threshold = threshold
        self.classes = classes
        self.drop = drop
        self.categorical = categorical
        self.numeric = numeric
        self.id = id
        self.scaling = scaling
        self.missing = missing
        self.header = header
        self.delimiter = delimiter
        self.decimal = decimal
        self.date_format = date_format
        self.encoding = encoding
        self.sheet = sheet
        self.target_sheet = target_sheet
        self.features = features
        self.target_features = target_features
        self.samples = samples
        self.resample = resample
        self.target_from = target_from

    def load(self, seed: int) -> Domains:
        if not self.source or (self.target is None and self.domain is None):
            raise DaframeError(
                "dataset=files needs dataset.source, and dataset.target or dataset.domain. "
                "Name a file twice if its variables or sheets hold both domains."
            )
        splits = [key for key in ("target_from", "source_domain", "target_domain") if getattr(self, key) is not None]
        if splits and self.domain is None:
            raise DaframeError(f"dataset.{splits[0]} needs dataset.domain, the column that tells the domains apart.")
        if self.target_from is not None and len(splits) > 1:
            raise DaframeError(f"Set dataset.target_from or dataset.{splits[1]}, not both.")
        check_scaling(self.scaling)
        parts, reading = self._read()
        first = parts[0].content
        target = next((part.content for part in parts if part.role == "target"), first)
        roles = self._roles(first, target) if isinstance(first.rows, pd.DataFrame) else None
        file_rows = None
        if roles is not None:
            for part in parts:
                part.align(first, roles, self.target_label)
            if roles.domain is not None:
                parts = self._split(parts, roles.domain, roles)
                file_rows = next(part for part in parts if part.role == "target").content.rows.index.to_numpy() + 1
        elif keys := [key for key in (*TABLE_KEYS, "missing") if as_list(getattr(self, key))]:
            raise DaframeError(f"dataset.{keys[0]} is for tables, and {first.name} is a matrix.")
        assign_classes(parts, self.threshold, self.classes, as_list(self.missing))
        if roles is None:
            preparation, id_column = prepare_matrices(parts, self.scaling, reading), None
        else:
            preparation, id_column = prepare_tables(parts, roles, self.scaling, reading)
        data = replace(join(parts), preprocessor=preparation, id_column=id_column, file_rows=file_rows)
        return data if self.resample in (None, 1) else resampled(data, self.resample, seed)

    def _split(self, parts: list[Part], column: str, roles: Roles) -> list[Part]:
        if self.target_from is not None:
            return split_at(parts, column, self.target_from, roles)
        return split_by_values(parts, column, as_list(self.source_domain), as_list(self.target_domain))

    def _read(self) -> tuple[list[Part], dict[str, Any]]:
        """Every file, and the options for reading further files of the target."""
        named = [name for key in ("label", *TABLE_KEYS) for name in as_list(getattr(self, key))]
        common = ("label", "header", "delimiter", "encoding", "sheet", "features", "samples")
        options = Options(
            **{key: getattr(self, key) for key in common},
            names=tuple(map(str, named)),
            needs_labels=True,
        )
        paths = as_list(self.source)
        first = self._read_file(paths[0], options)
        if isinstance(first.rows, pd.DataFrame):
            options = replace(
                options, names=tuple(first.rows.columns), header=False if first.positional else self.header
            )
        else:
            options = replace(options, width=first.rows.shape[1])
        parts = [
            Part("source", first, str(paths[0])),
            *(Part("source", self._read_file(p, options), str(p)) for p in paths[1:]),
        ]

        label_file = str(self.label).lower().endswith(".npy")
        if label_file and (len(paths) > 1 or self.labelled):
            raise DaframeError("A .npy file of labels serves one source. Save features and labels together as .npz.")
        own: dict[str, Any] = {
            key: value
            for key in ("label", "sheet", "features")
            if (value := getattr(self, f"target_{key}")) is not None
        }
        options = replace(replace(options, label=None if label_file else self.label, needs_labels=False), **own)
        if self.target is not None:
            parts.append(Part("target", self._read_file(self.target, options)))
        if str(options.label).lower().endswith(".npy"):
            options = replace(options, label=None)
        parts += [
            Part(role, self._read_file(path, options)) for role in ("test", "labelled") if (path := getattr(self, role))
        ]
        return parts, vars(options) | {"names": list(options.names), "sheet": None}

    def _read_file(self, path: str, options: Options) -> Content:
        content = read(path, options)
        not_images = [name for key in TABLE_KEYS for name in as_list(getattr(self, key))]
        return replace(content, rows=locate_images(content.rows, local_path(path), not_images))

    def _roles(self, first: Content, target: Content) -> Roles:
        columns = list(first.rows.columns)

        def find(key: str) -> list[str]:
            return [cells.locate(c, columns, f"{key} column of {first.name}:") for c in as_list(getattr(self, key))]

        if self.label is None and first.labels is None:
            raise DaframeError(
                f"Name the label with --label or dataset.label. {first.name} has: {', '.join(columns[:40])}."
            )
        given = {"numeric": "number", "categorical": "category", "drop": "dropped"}
        target_id = None
        if isinstance(target.rows, pd.DataFrame) and self.id is not None and cells.match(self.id, columns) is None:
            target_id = cells.match(self.id, target.rows.columns)
        roles = Roles(
            label=find("label")[0] if first.labels is None else None,
            domain=next(iter(find("domain")), None),
            id=target_id or next(iter(find("id")), first.id_column),
            kinds={column: kind for key, kind in given.items() for column in find(key)},
            columns=columns,
            positional=first.positional,
            missing=as_list(self.missing),
            decimal=cells.decimal_setting(self.decimal),
            date_format=self.date_format,
        )
        roles.add_ids_of(target, self.target_label)
        return roles
