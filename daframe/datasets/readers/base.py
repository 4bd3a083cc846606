"""What every reader is told, and what it returns."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from daframe.arrays import Array, Rows


@dataclass(frozen=True)
class Options:
    """How to read a file. Most are keys of `dataset=files`, where they are described.

    Attributes
    ----------
    names
        Columns that the file is known to have, which mark its header.
    width
        The number of features that it is known to have, which tells rows from columns.
    needs_labels
        The file is of no use without labels.
    """

    label: str | int | None = None
    header: bool | None = None
    delimiter: str | None = None
    encoding: str | None = None
    sheet: str | int | None = None
    features: str | None = None
    samples: str | None = None
    names: tuple[str, ...] = ()
    width: int | None = None
    needs_labels: bool = False


@dataclass
class Content:
    """A file's rows. A table keeps its labels as a column; other formats hold them apart, in `labels`."""

    name: str
    rows: Rows
    labels: Array | None = None
    #: The columns of a table that has no header are named by position.
    positional: bool = False
    #: An svmlight file was read as if its indices began at 0, and is as wide as its largest.
    indexed: bool = False
    #: The column that names the rows, where the reader itself made one.
    id_column: str | None = None
    notes: list[str] = field(default_factory=list)


def local_path(path: str | Path) -> Path:
    """With `~` expanded, unless a file has that very name."""
    return Path(path if os.path.lexists(path) else os.path.expanduser(path))  # noqa: PTH111 (Path's raises for "~a.csv")
