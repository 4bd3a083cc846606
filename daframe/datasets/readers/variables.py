"""Which of the arrays in a MATLAB or NumPy file are the features and the labels, and which way up."""

from collections.abc import Mapping
from math import prod
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from daframe.arrays import Array, Matrix, dense
from daframe.datasets.readers.base import Content, Options, local_path
from daframe.errors import DaframeError, unknown
from daframe.preparation import cells
from daframe.preparation.limits import check_shape

#: For each value of `dataset.samples`, whether a matrix may be taken as it is, transposed, or either way.
TRANSPOSITIONS = {"rows": [False], "columns": [True], None: [False, True]}


class Reading(NamedTuple):
    """One way to take a file's variables as rows and their labels."""

    X: Matrix
    transposed: bool
    y: Array | None = None


def load_npy(path: Path) -> Array:
    with path.open("rb") as file:
        if file.read(6) != b"\x93NUMPY":
            raise DaframeError(f"{path.name} is not a NumPy array file. If it is a pickle, daframe never opens one.")
    array = np.load(path, mmap_mode="r", allow_pickle=False)
    if array.offset + array.nbytes < path.stat().st_size:
        raise DaframeError(f"{path.name} goes on after its first array. Join its arrays and save them as one.")
    return array


def choose_variables(variables: Mapping[str, Matrix], path: Path, options: Options) -> Content:
    """The one reading of a file's variables as features, with or without labels, that fits what is known."""
    if len(variables) == 1 and (records := next(iter(variables.values()))).dtype.names and path.suffix != ".mat":
        return Content(path.name, pd.DataFrame(np.array(records)))
    held = f"{path.name} holds " + ", ".join(f"{name} ({'×'.join(map(str, v.shape))})" for name, v in variables.items())
    matrices, vectors = _matrices_and_vectors(variables, path, options)
    found = _readings(matrices, _possible_labels(vectors, options, held), options)
    # NumPy users keep one row a sample; MATLAB users do either.
    if path.suffix.lower() != ".mat":
        found = [reading for reading in found if not reading.transposed] or found
    if len(found) != 1:
        raise DaframeError(
            f"{held}, of which {'more than one reading' if found else 'no reading'} gives features and labels. Set "
            "dataset.features and dataset.label (for the target, dataset.target_features and dataset.target_label), "
            "or dataset.samples=rows or columns. The label may also be a column's position or a .npy file."
        )
    return _content(found[0], path.name, options)


def _matrices_and_vectors(
    variables: Mapping[str, Matrix], path: Path, options: Options
) -> tuple[list[Matrix], dict[str, Array]]:
    """The variables that may be the features, and those that may be the labels."""
    usable = {name: value for name, value in variables.items() if value.dtype.kind in "biufUS" and value.ndim}
    vectors = {name: dense(v).ravel() for name, v in usable.items() if prod(v.shape) == max(v.shape) > 1}
    if options.features in usable:
        return [usable[options.features]], vectors
    if options.features is not None and options.width is None:
        raise unknown(f"variable of {path.name}:", options.features, variables)
    matrices = [value for name, value in usable.items() if value.dtype.kind in "biuf" and name not in vectors]
    single_rows = [row[None] for row in vectors.values() if len(row) == options.width]
    if single_rows and not any(prod(matrix.shape) > 1 for matrix in matrices):
        return single_rows, {}
    return matrices, vectors


def _possible_labels(vectors: dict[str, Array], options: Options, held: str) -> list[Array]:
    """There are none where the label is a column of the matrix. `held` describes the file, for a message."""
    label = options.label
    if str(label).lower().endswith(".npy"):
        return [np.ravel(load_npy(local_path(str(label))))]
    if label in vectors:
        return [vectors[str(label)]]
    if cells.position(label) is not None:
        return []
    if label is not None and options.needs_labels and options.width is None:
        raise DaframeError(f"{held}, and no vector of labels named {label!r}. Set dataset.label.")
    return list(vectors.values())


def _readings(matrices: list[Matrix], labels: list[Array], options: Options) -> list[Reading]:
    if options.samples not in TRANSPOSITIONS:
        raise unknown("value of dataset.samples:", options.samples, ["rows", "columns"])
    has_label_column = cells.position(options.label) is not None
    unlabelled = [
        Reading(matrix.T if transposed else matrix, transposed)
        for matrix in matrices
        for transposed in TRANSPOSITIONS[options.samples]
        if matrix.ndim > 1 and prod(matrix.shape) > 1
    ]
    if options.width is not None:
        widths = [options.width, options.width + 1] if has_label_column else [options.width]
        unlabelled = [each for each in unlabelled if prod(each.X.shape[1:]) in widths] or unlabelled
    labelled = [each._replace(y=y) for each in unlabelled for y in labels if len(y) == each.X.shape[0]]
    if not labelled and (has_label_column or not options.needs_labels):
        return unlabelled
    return labelled


def _content(reading: Reading, name: str, options: Options) -> Content:
    X, y, column = reading.X, reading.y, cells.position(options.label)
    check_shape(X.shape[0], prod(X.shape[1:]), name, sparse.issparse(X))
    if sparse.issparse(X):
        X = sparse.csr_matrix(X, dtype=np.float64)
        X.check_format(full_check=True)
    else:
        X = np.array(X, dtype=np.float64, order="C").reshape(len(X), -1)
    if column is not None and X.shape[1] != options.width:
        if not -X.shape[1] <= column < X.shape[1]:
            raise DaframeError(f"dataset.label={column} is not among the {X.shape[1]} columns of {name}.")
        X, y = X[:, np.delete(np.arange(X.shape[1]), column)], dense(X[:, [column]]).ravel()
    return Content(name, X, y.astype(str) if y is not None and y.dtype.kind == "S" else y)
