"""Files of bare numbers: svmlight, MATLAB and NumPy. Nothing is ever unpickled."""

import re
from codecs import BOM_UTF8
from collections.abc import Mapping
from io import BytesIO
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from daframe.arrays import Array, Matrix, dense
from daframe.datasets.readers.base import Content, Options, local_path
from daframe.datasets.readers.packed import check_archive
from daframe.errors import DaframeError, unknown
from daframe.preparation import cells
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
    return _choose({path.stem: _load_npy(path)}, path, options)


def _load_npy(path: Path) -> Array:
    with path.open("rb") as file:
        if file.read(6) != b"\x93NUMPY":
            raise DaframeError(f"{path.name} is not a NumPy array file. If it is a pickle, daframe never opens one.")
    array = np.load(path, mmap_mode="r", allow_pickle=False)
    if array.offset + array.nbytes < path.stat().st_size:
        raise DaframeError(f"{path.name} goes on after its first array. Join its arrays and save them as one.")
    return array


def read_npz(path: Path, options: Options) -> Content:
    check_archive(path)
    with np.load(path, allow_pickle=False) as archive:
        if {"format", "shape", "data"} <= set(archive.files):
            return _choose({path.stem: sparse.load_npz(path)}, path, options)
        return _choose({name: archive[name] for name in archive.files}, path, options)


def read_mat(path: Path, options: Options) -> Content:
    from scipy.io import loadmat, whosmat
    from scipy.io.matlab import MatReadError, matfile_version

    try:
        version = matfile_version(str(path), appendmat=False)[0]
    except (MatReadError, IndexError) as error:
        raise DaframeError(f"{path.name} is not a MATLAB file.") from error
    if version == 2:
        return _choose(_hdf5_variables(path), path, options)
    check_bytes(8 * sum(prod(shape) for _, shape, kind in whosmat(str(path)) if kind != "sparse"), path.name)
    variables = {name: value for name, value in loadmat(str(path)).items() if not name.startswith("__")}
    for name, value in variables.items():
        if value.dtype == object and all(np.shape(cell) == (1,) and cell.dtype.kind == "U" for cell in value.flat):
            variables[name] = np.array([cell[0] for cell in value.flat])  # A cell array of class names.
    return _choose(variables, path, options)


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


def _choose(variables: Mapping[str, Matrix], path: Path, options: Options) -> Content:
    """The one reading of a file's variables as features, with or without labels, that fits what is known."""
    if len(variables) == 1 and (records := next(iter(variables.values()))).dtype.names and path.suffix != ".mat":
        return Content(path.name, pd.DataFrame(np.array(records)))
    usable = {name: value for name, value in variables.items() if value.dtype.kind in "biufUS" and value.ndim}
    vectors = {name: dense(v).ravel() for name, v in usable.items() if prod(v.shape) == max(v.shape) > 1}
    matrices = {name: value for name, value in usable.items() if value.dtype.kind in "biuf" and name not in vectors}
    held = f"{path.name} holds " + ", ".join(f"{name} ({'×'.join(map(str, v.shape))})" for name, v in variables.items())
    label, column = options.label, cells.position(options.label)

    if options.features in usable:
        matrices = {options.features: usable[options.features]}
    elif options.features is not None and options.width is None:
        raise unknown(f"variable of {path.name}:", options.features, variables)
    elif options.width in [len(row) for row in vectors.values()] and not any(
        prod(m.shape) > 1 for m in matrices.values()
    ):
        matrices = {name: row[None] for name, row in vectors.items() if len(row) == options.width}  # One new row.
        vectors = {}
    if str(label).lower().endswith(".npy"):
        vectors = {"labels": np.ravel(_load_npy(local_path(str(label))))}
    elif label in vectors:
        vectors = {str(label): vectors[str(label)]}
    elif column is not None:
        vectors = {}
    elif label is not None and options.needs_labels and options.width is None:
        raise DaframeError(f"{held}, and no vector of labels named {label!r}. Set dataset.label.")

    if options.samples not in (None, "rows", "columns"):
        raise unknown("value of dataset.samples:", options.samples, ["rows", "columns"])
    # NumPy users keep one row a sample; MATLAB users do either.
    flips = {"rows": [False], "columns": [True], None: [False, True]}[options.samples]
    views = [
        (matrix.T if flip else matrix, flip)
        for matrix in matrices.values()
        for flip in flips
        if matrix.ndim > 1 and prod(matrix.shape) > 1
    ]
    if options.width is not None:
        widths = (options.width, options.width + (column is not None))
        views = [(view, flip) for view, flip in views if prod(view.shape[1:]) in widths] or views
    found: list[tuple[Matrix, bool, Array | None]] = [
        (view, flip, y) for view, flip in views for y in vectors.values() if len(y) == view.shape[0]
    ]
    if not found and (column is not None or not options.needs_labels):
        found = [(view, flip, None) for view, flip in views]
    if path.suffix.lower() != ".mat":
        found = [reading for reading in found if not reading[1]] or found
    if len(found) != 1:
        raise DaframeError(
            f"{held}, of which {'more than one reading' if found else 'no reading'} gives features and labels. Set "
            "dataset.features and dataset.label (for the target, dataset.target_features and dataset.target_label), "
            "or dataset.samples=rows or columns. The label may also be a column's position or a .npy file."
        )
    X, _, y = found[0]
    check_shape(X.shape[0], prod(X.shape[1:]), path.name, sparse.issparse(X))
    if sparse.issparse(X):
        X = sparse.csr_matrix(X, dtype=np.float64)
        X.check_format(full_check=True)
    else:
        X = np.array(X, dtype=np.float64, order="C").reshape(len(X), -1)
    if column is not None and X.shape[1] != options.width:
        if not -X.shape[1] <= column < X.shape[1]:
            raise DaframeError(f"dataset.label={column} is not among the {X.shape[1]} columns of {path.name}.")
        X, y = X[:, np.delete(np.arange(X.shape[1]), column)], dense(X[:, [column]]).ravel()
    return Content(path.name, X, y.astype(str) if y is not None and y.dtype.kind == "S" else y)
