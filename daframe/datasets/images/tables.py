"""Images as rows of a table, whose cells are the files' absolute paths."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import pandas as pd

from daframe.arrays import Rows, evenly_spaced
from daframe.encoders.images import SUFFIXES, file_digest, is_file, names_images
from daframe.errors import DaframeError
from daframe.preparation import cells

#: The columns of a folder's table: each image's name within the folder, which is its id, and its path.
FILE, IMAGE = "file", "image"
#: A column is looked at closely only if one of about this many cells ends like an image's name.
GLANCE_CELLS = 50


def table_of(root: Path, files: Sequence[str]) -> pd.DataFrame:
    """A row for each file under `root`, even one that is missing or damaged."""
    paths = [str(root.absolute() / file) for file in files]
    if not any(map(is_file, paths)):
        raise DaframeError(f"None of the images of {root} exists, such as {files[0]}.")
    return pd.DataFrame({FILE: files, IMAGE: paths}, dtype=object)


def locate_images(rows: Rows, table: str | Path, others: Collection[str | int] = ()) -> Rows:
    """The rows of a file, with absolute paths in each column that names images. `others` are known to be no images."""
    if not isinstance(rows, pd.DataFrame) or Path(table).is_dir():
        return rows
    skipped = {cells.match(name, rows.columns) for name in others}
    found = _image_columns(rows, Path(table).parent)
    return rows.assign(**{name: paths for name, paths in found.items() if name not in skipped})


def images_for(kinds: Mapping[str, str], rows: Rows, table: str | Path) -> Rows:
    """New rows from a file or folder, with absolute paths in the image columns of a model that has these kinds."""
    wanted = [name for name, kind in kinds.items() if kind == "image"]
    if not wanted or not isinstance(rows, pd.DataFrame):
        return rows
    folder, own = Path(table).parent, cells.match_all(wanted, rows.columns)
    if len(wanted) == 1 and not own:
        # A folder's column has a name of daframe's choosing, so a sole column of images may go by any.
        found = {IMAGE: rows[IMAGE]} if Path(table).is_dir() else _image_columns(rows, folder)
        return rows.assign(**{wanted[0]: found.popitem()[1]}) if len(found) == 1 else rows
    return rows.assign(**{name: _absolute(rows[name], folder) for name in own.values()})


def by_content(rows: Rows) -> Rows:
    """The rows with a hash of each image in place of its path, so that their digest follows the images themselves."""
    if not isinstance(rows, pd.DataFrame):
        return rows
    names = [name for name in _candidates(rows) if names_images(rows[name].tolist())]
    return rows.assign(**{name: rows[name].map(file_digest, na_action="ignore") for name in names}) if names else rows


def _image_columns(rows: pd.DataFrame, folder: Path) -> dict[str, pd.Series]:
    located = {name: _absolute(rows[name], folder) for name in _candidates(rows)}
    return {name: paths for name, paths in located.items() if names_images(paths.tolist())}


def _candidates(rows: pd.DataFrame) -> list[str]:
    glance = evenly_spaced(rows, GLANCE_CELLS).select_dtypes(["object", "string"])
    return [
        name
        for name, column in zip(glance.columns, glance.to_numpy(object).T, strict=True)
        if isinstance(name, str) and any(str(cell).rstrip().lower().endswith(SUFFIXES) for cell in column)
    ]


def _absolute(column: pd.Series, folder: Path) -> pd.Series:
    """Relative paths start at the table's folder or, if none is found from there, at the working directory."""
    written = [
        None if key is None else str(cell).strip().replace("\\", "/")
        for cell, key in zip(column, cells.keys(column), strict=True)
    ]
    bases = (folder.absolute(), Path.cwd())
    base = next((base for base in bases if any(is_file(base / path) for path in filter(None, written))), bases[0])
    return pd.Series([path and str(base / path) for path in written], column.index, dtype=object)
