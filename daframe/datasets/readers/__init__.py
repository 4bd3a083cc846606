"""A path → its rows, by the reader that its name calls for."""

import lzma
import zipfile
import zlib
from pathlib import Path

import pandas as pd

from daframe.datasets.readers import delimited, folders, matrices, tables
from daframe.datasets.readers.base import Content, Options, local_path
from daframe.datasets.readers.packed import COMPRESSIONS, read_bytes
from daframe.errors import DaframeError
from daframe.preparation.limits import check_bytes, check_shape

__all__ = ["Content", "Options", "local_path", "read"]

READERS = {
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), tables.read_excel),
    **dict.fromkeys((".parquet", ".pq"), tables.read_parquet),
    ".arff": tables.read_arff,
    ".mat": matrices.read_mat,
    ".npy": matrices.read_npy,
    ".npz": matrices.read_npz,
}
SVMLIGHT = (".svmlight", ".svm", ".libsvm")
PICKLES = (".pkl", ".pickle", ".joblib", ".pt", ".pth")
DAMAGE = (OSError, EOFError, ValueError, KeyError, OverflowError, zipfile.BadZipFile, zlib.error, lzma.LZMAError)


def read(path: str | Path, options: Options) -> Content:
    """Read one file, or one folder of images. Any file of an unknown kind is taken for text."""
    path = local_path(path)
    if not path.exists():
        raise DaframeError(f"The file {path} does not exist.")
    try:
        content = _read(path, options)
    except DaframeError:
        raise
    except DAMAGE as error:
        reason = "it holds Python objects, which daframe never unpickles" if " objects" in str(error).lower() else error
        raise DaframeError(f"{path.name} can't be read: {reason}") from error
    if not content.rows.shape[0]:
        raise DaframeError(f"{content.name} has no rows of data.")
    if isinstance(content.rows, pd.DataFrame):
        check_shape(len(content.rows), content.rows.shape[1], content.name)
    return content


def _read(path: Path, options: Options) -> Content:
    if path.is_dir():
        return folders.read_images(path, options)
    if path.is_file() and not path.stat().st_size:
        raise DaframeError(f"{path.name} is empty.")
    check_bytes(path.stat().st_size, path.name)
    packed = path.suffix.lower() in COMPRESSIONS
    suffix = (path.with_suffix("") if packed else path).suffix.lower()
    if suffix in PICKLES:
        raise DaframeError(f"{path.name} is a pickle, which can run code when opened. Save it as Parquet, CSV or .npz.")
    if suffix in READERS:
        if packed and suffix != ".arff":
            raise DaframeError(f"{path.name} must be unpacked first: only text files are read compressed.")
        return READERS[suffix](path, options)
    content = read_bytes(path)
    if suffix in SVMLIGHT or (suffix not in (".csv", ".tsv") and matrices.is_svmlight(content)):
        return matrices.read_svmlight(content, path.name, options)
    return delimited.read_delimited(content, path.name, options)
