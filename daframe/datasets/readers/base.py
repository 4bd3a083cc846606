"""What every reader is told, and what it returns."""

import bz2
import gzip
import lzma
import os
import zipfile
from collections.abc import Callable
from dataclasses import dataclass, field
from io import BytesIO
from pathlib import Path
from typing import IO, Any

from daframe.arrays import Array, Rows
from daframe.errors import DaframeError
from daframe.preparation.limits import check_bytes

BLOCK_BYTES = 2**24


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


def _only_member(path: Path) -> IO[bytes]:
    with zipfile.ZipFile(path) as archive:
        members = [m for m in archive.infolist() if not m.is_dir() and not m.filename.startswith("__MACOSX")]
        if len(members) != 1:
            raise DaframeError(f"{path.name} holds {len(members)} files, not one. Unpack it first.")
        check_bytes(members[0].file_size, path.name)
        return archive.open(members[0])


def _zstandard(path: Path) -> IO[bytes]:
    import pyarrow

    return pyarrow.input_stream(path, compression="zstd")


COMPRESSIONS: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zip": _only_member,
    ".zst": _zstandard,
}


def read_bytes(path: Path) -> bytes:
    """A file's content, unpacked, and given up as soon as it passes the limit."""
    if path.suffix.lower() not in COMPRESSIONS:
        return path.read_bytes()
    content = BytesIO()
    with COMPRESSIONS[path.suffix.lower()](path) as stream:
        while block := stream.read(BLOCK_BYTES):
            content.write(block)
            check_bytes(content.tell(), path.name)
    return content.getvalue()


def check_archive(path: Path) -> None:
    """Refuse a zip-based file whose unpacked size is past the limit."""
    with zipfile.ZipFile(path) as archive:
        check_bytes(sum(member.file_size for member in archive.infolist()), path.name)
