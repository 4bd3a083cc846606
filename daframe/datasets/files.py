"""The user's own files."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from daframe.datasets import cells, classes
from daframe.datasets.assembly import Part, Roles, join, prepare_matrices, prepare_tables
from daframe.datasets.base import Dataset, Domains
from daframe.datasets.preparation.scaling import check_scaling
from daframe.datasets.readers import Content, Options, read
from daframe.errors import DaframeError, unknown
from daframe.registry import register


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
    threshold, classes
        Labels above the threshold become class 1 and the others 0; or a mapping of labels to classes.
    drop, categorical, id
        Columns to leave out, columns to treat as categories, and the column to copy to the predictions.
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

    def load(self, seed: int) -> Domains:
        if not self.source or (self.target is None and self.domain is None):
            raise DaframeError("dataset=files needs dataset.source, and dataset.target or dataset.domain.")
        check_scaling(self.scaling)
        parts, reading = self._read()
        first = parts[0].content
        if isinstance(first.rows, pd.DataFrame):
            roles = self._roles(first)
            for part in parts:
                part.align(first, roles, self.target_label)
            if roles.domain is not None:
                parts = self._split(parts, roles.domain)
            preparation, id_column = prepare_tables(self._label(parts), roles, self.scaling, reading)
        elif self.domain is not None or self.drop or self.categorical or self.id is not None:
            raise DaframeError(f"dataset.domain, drop, categorical and id are for tables, and {first.name} is not one.")
        else:
            preparation, id_column = prepare_matrices(self._label(parts), self.scaling, reading), None
        return replace(join(parts), preprocessor=preparation, id_column=id_column)

    def _read(self) -> tuple[list[Part], dict[str, Any]]:
        """Every file, and the options for reading further files of the target."""
        named = [self.label, self.domain, self.id, *as_list(self.drop), *as_list(self.categorical)]
        common = ("label", "header", "delimiter", "encoding", "sheet", "features", "samples")
        options = Options(
            **{key: getattr(self, key) for key in common},
            names=tuple(str(name) for name in named if name is not None),
            needs_labels=True,
        )
        paths = as_list(self.source)
        first = read(paths[0], options)
        if isinstance(first.rows, pd.DataFrame):
            options = replace(
                options, names=tuple(first.rows.columns), header=False if first.positional else self.header
            )
        else:
            options = replace(options, width=first.rows.shape[1])
        parts = [Part("source", first, str(paths[0])), *(Part("source", read(p, options), str(p)) for p in paths[1:])]

        label_file = str(self.label).lower().endswith(".npy")
        if label_file and (len(paths) > 1 or self.labelled):
            raise DaframeError("A .npy file of labels serves one source. Save features and labels together as .npz.")
        own = {
            key: value
            for key in ("label", "sheet", "features")
            if (value := getattr(self, f"target_{key}")) is not None
        }
        options = replace(options, **{"label": None if label_file else self.label, "needs_labels": False} | own)
        if self.target is not None:
            parts.append(Part("target", read(self.target, options)))
        if str(options.label).lower().endswith(".npy"):
            options = replace(options, label=None)
        parts += [Part(role, read(path, options)) for role in ("test", "labelled") if (path := getattr(self, role))]
        return parts, vars(options) | {"names": list(options.names)}

    def _roles(self, first: Content) -> Roles:
        columns = list(first.rows.columns)

        def find(key: str) -> list[str]:
            return [cells.locate(c, columns, f"{key} column of {first.name}:") for c in as_list(getattr(self, key))]

        if self.label is None and first.labels is None:
            raise DaframeError(
                f"Name the label with --label or dataset.label. {first.name} has: {', '.join(columns[:40])}."
            )
        label = find("label") if first.labels is None else []
        return Roles(
            *(next(iter(found), None) for found in (label, find("domain"), find("id") or [first.id_column])),
            drop=find("drop"),
            categorical=find("categorical"),
            columns=columns,
            positional=first.positional,
            missing=as_list(self.missing),
            decimal=cells.decimal_setting(self.decimal),
            date_format=self.date_format,
        )

    def _split(self, parts: list[Part], column: str) -> list[Part]:
        """The rows of each source domain, and of the target's."""
        files = [part for part in parts if part.role == "source"]
        if self.target is None:
            if len(files) > 1:
                raise DaframeError("With several source files, dataset.target must name the target's file.")
            parts = [*parts, Part("target", replace(files[0].content, notes=[]))]
        keys = [cells.keys(p.content.rows[column]) if column in p.content.rows else None for p in parts]
        present = sorted({key for own in keys if own is not None for key in pd.unique(own) if key is not None})
        source, target = (
            [cells.key(v) for v in as_list(values)] for values in (self.source_domain, self.target_domain)
        )
        for value in source + target:
            if value not in present:
                raise unknown(f"value of the domain column {column!r}:", value, present)
        source, target = (
            source or [v for v in present if v not in target],
            target or [v for v in present if v not in source],
        )
        if not source or not target or set(source) & set(target):
            raise DaframeError(
                f"Set dataset.source_domain or dataset.target_domain so that each has its own values of the column "
                f"{column!r}: {', '.join(present[:40])}."
            )
        split = []
        for part, own in zip(parts, keys, strict=True):
            if own is None:
                split.append(part)
                continue
            if gaps := pd.isna(own).sum():
                part.content.notes.append(f"{gaps:,} rows of {part.content.name} have no {column} and were left out.")
            groups = [[value] for value in source] if part.role == "source" else [target]
            chosen = [(group, pd.Series(own).isin(group).to_numpy()) for group in groups]
            if not any(rows.any() for _, rows in chosen):
                raise DaframeError(f"{part.content.name} has no rows of the {part.role} domain.")
            split += [part.take(rows, group[0]) for group, rows in chosen if rows.any()]
        return split

    def _label(self, parts: list[Part]) -> list[Part]:
        """Turn the labels into classes, and leave out the rows that need one and have none."""
        needed = [part for part in parts if part.role in ("source", "labelled")]
        for part in needed:
            if part.content.labels is None:
                raise DaframeError(f"{part.content.name} has no labels. Its label must be where the source's is.")
        sizes = [len(part.content.labels) for part in needed]
        others = [part for part in parts if part not in needed]
        raw = [
            pd.concat([pd.Series(p.content.labels, dtype=object) for p in needed]),
            *(p.content.labels for p in others),
        ]
        fitted, *scored = classes.to_classes(raw, self.threshold, self.classes, as_list(self.missing))
        for part, labels in zip(needed + others, np.split(fitted, np.cumsum(sizes)[:-1]) + scored, strict=True):
            part.content.labels = labels
        for part in needed:
            gaps = pd.isna(part.content.labels)
            if gaps.all():
                raise DaframeError(f"No {part.role} row of {part.content.name} has a label.")
            if gaps.any():
                part.content = part.take(~gaps).content
                part.content.notes.append(
                    f"{gaps.sum():,} {part.role} rows of {part.content.name} have no label and were left out."
                )
        return parts
