"""Files of bare numbers: svmlight, MATLAB and NumPy. Nothing is ever unpickled."""

import re
from codecs import BOM_UTF8
from io import BytesIO
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from daframe.arrays import Array, Matrix
from daframe.datasets.readers.base import Content, Options
from daframe.datasets.readers.packed import check_archive
from daframe.datasets.readers.variables import choose_variables, load_npy
from daframe.errors import DaframeError
from daframe.preparation.limits import MAX_SPARSE_COLUMNS, check_bytes, check_shape

_SVMLIGHT_ROW = re.compile(rb"([-+\d.;eE]+\s+)?(qid:\d+\s+)?(\d+:[-+\d.eE]+\s+)+")


def is_svmlight(content: bytes) -> bool:
    """Such files are often named .txt or .dat, so the first row that has features tells."""
    rows = (line.partition(b"#")[0].strip() for line in content[: 2**20].removeprefix(BOM_UTF8).splitlines()[:100])
    return bool(_SVMLIGHT_ROW.fullmatch(next((row for row in rows if b":" in row), b"") + b" "))


def read_svmlight(content: bytes, name: str, options: Options) -> Content:
    """Rows may lack the label, or follow it with `;` and a further value, which is ignored."""
    from sklearn.datasets import load_svmlight_file

    # The library knows only one line end. After any other, a comment would run on to the end of the file.
    content = content.removeprefix(BOM_UTF8).replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    content = re.sub(rb"(?m)^([^\s;#]+);\S*", rb"\1", content) if b";" in content else content
    labelled, n_unlabelled = re.subn(rb"\n(?=[ \t]*\d+:)", b"\nnan ", b"\n" + content)
    try:
        X, y = load_svmlight_file(BytesIO(labelled), zero_based=True)
    except OverflowError as error:
        raise DaframeError(
            f"{name} has a feature index far beyond the limit of {MAX_SPARSE_COLUMNS:,} columns. Number the features "
            "that occur from 1."
        ) from error
    check_shape(X.shape[0], X.shape[1], name, sparse=True)
    notes = []
    if n_unlabelled and (blank := len(re.findall(rb"\n[ \t]*(?=\n)", content.strip()))):
        notes.append(f"{name}: {blank:,} blank lines were left out. Give a row without features one zero, as in 1:0.")
    return Content(name, sparse.csr_matrix(X), y, indexed=True, notes=notes)


def read_npy(path: Path, options: Options) -> Content:
    return choose_variables({path.stem: load_npy(path)}, path, options)


def read_npz(path: Path, options: Options) -> Content:
    check_archive(path)
    with np.load(path, allow_pickle=False) as archive:
        if {"format", "shape", "data"} <= set(archive.files):
            return choose_variables({path.stem: sparse.load_npz(path)}, path, options)
        return choose_variables({name: archive[name] for name in archive.files}, path, options)


def read_mat(path: Path, options: Options) -> Content:
    from scipy.io import loadmat, whosmat
    from scipy.io.matlab import MatReadError, matfile_version

    try:
        version = matfile_version(str(path), appendmat=False)[0]
    except (MatReadError, IndexError) as error:
        raise DaframeError(f"{path.name} is not a MATLAB file.") from error
    if version == 2:
        return choose_variables(_hdf5_variables(path), path, options)
    check_bytes(8 * sum(prod(shape) for _, shape, kind in whosmat(str(path)) if kind != "sparse"), path.name)
    variables = {name: value for name, value in loadmat(str(path)).items() if not name.startswith("__")}
    for name, value in variables.items():
        if value.dtype == object and all(np.shape(cell) == (1,) and cell.dtype.kind == "U" for cell in value.flat):
            variables[name] = np.array([cell[0] for cell in value.flat])  # A cell array of class names.
    return choose_variables(variables, path, options)


def _hdf5_variables(path: Path) -> dict[str, Matrix]:
    """Version 7.3 is HDF5, with each matrix transposed."""
    import h5py

    def load(item: Any) -> Array:
        if item.external or item.is_virtual:
            raise DaframeError(f"{path.name} keeps {item.name} in another file, which daframe doesn't follow.")
        sizes.append(8 * item.size)
        check_bytes(sum(sizes), path.name)
        return item[()]

    sizes: list[int] = []
    variables = {}
    with h5py.File(path, "r") as file:
        for name in file:
            if not isinstance(file.get(name, getlink=True), h5py.HardLink):
                continue
            item = file[name]
            if "MATLAB_sparse" in item.attrs:
                values, rows, starts = (load(item[part]) for part in ("data", "ir", "jc"))
                shape = int(item.attrs["MATLAB_sparse"]), len(starts) - 1
                variables[name] = sparse.csc_matrix((values, rows, starts), shape)
            elif isinstance(item, h5py.Dataset) and item.attrs.get("MATLAB_class") == b"cell":
                names = (file[reference] for reference in load(item).flat)
                words = [load(word) for word in names if word.attrs.get("MATLAB_class") == b"char"]
                variables[name] = np.array([word.astype("<u2").tobytes().decode("utf-16-le") for word in words])
            elif isinstance(item, h5py.Dataset) and item.attrs.get("MATLAB_class") != b"char":
                variables[name] = load(item).T
    return variables
