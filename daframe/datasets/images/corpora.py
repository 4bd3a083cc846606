"""Which images a collection has, and which concepts each shows."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd

from daframe.datasets.readers.base import Options
from daframe.datasets.readers.delimited import read_delimited
from daframe.encoders.images import SUFFIXES
from daframe.errors import DaframeError, unknown
from daframe.preparation import cells

PRESENT, UNKNOWN, ABSENT = 1, 0, -1
_MARKS = dict.fromkeys(("1", "true", "yes", "p"), PRESENT) | dict.fromkeys(("0", "-1", "false", "no", "n"), ABSENT)
_MARKS["s"] = UNKNOWN  # TRECVID's annotations are P, N, or S for skipped.


@dataclass(frozen=True)
class Corpus:
    """`marks` has a row for each file under `root` and a column for each concept: PRESENT, ABSENT or UNKNOWN."""

    root: Path
    marks: pd.DataFrame


def read_corpus(path: Path, split: str | None = None) -> Corpus:
    """A Pascal VOC folder, a CSV of annotations or a folder with one, a folder a class, or a folder of plain images."""
    if not path.exists():
        raise DaframeError(f"{path} does not exist.")
    if path.is_file():
        return _annotated(path)
    if (path / "ImageSets" / "Main").is_dir() or (path / "Annotations").is_dir():
        return Corpus(path, _voc(path, split))
    tables = [
        file for file in sorted(path.iterdir()) if file.suffix.lower() in (".csv", ".tsv") and file.name[0] != "."
    ]
    if len(tables) > 1:
        raise DaframeError(f"{path} has more than one table of annotations: {', '.join(file.name for file in tables)}.")
    if tables:
        return _annotated(tables[0])
    files = _images(path)
    return Corpus(path, _from_sets({file: [file.partition("/")[0]] if "/" in file else [] for file in files}))


def _images(folder: Path) -> list[str]:
    found = (file.relative_to(folder) for file in [*folder.glob("*"), *folder.glob("*/**/*")])
    files = {f.as_posix() for f in found if f.suffix.lower() in SUFFIXES and not any(p[0] == "." for p in f.parts)}
    if not files:
        raise DaframeError(f"{folder} is a folder, and has no images ({', '.join(SUFFIXES)}).")
    return sorted(files)


def _from_sets(shown: Mapping[str, Iterable[str]]) -> pd.DataFrame:
    """The marks of images that each show these concepts. Of one that names none, nothing is known."""
    concepts = pd.Index(sorted({concept for own in shown.values() for concept in own}))
    marks = np.full((len(shown), len(concepts)), ABSENT, np.int8)
    for row, own in zip(marks, map(list, shown.values()), strict=True):
        if own:
            row[concepts.get_indexer(own)] = PRESENT
        else:
            row[:] = UNKNOWN
    return pd.DataFrame(marks, list(shown), concepts)


def _voc(root: Path, split: str | None) -> pd.DataFrame:
    """From the lists of the split (by default `train`) if there are any, else from the XML files.

    An image whose only instances of a concept are marked difficult is neither positive nor negative.
    """
    main = root / "ImageSets" / "Main"
    if lists := sorted(main.glob(f"*_{split or 'train'}.txt")):
        marks = pd.DataFrame({file.stem.rpartition("_")[0]: _voc_list(file) for file in lists})
    else:
        files = sorted((root / "Annotations").glob("*.xml"))
        if (listing := main / f"{split or 'train'}.txt").is_file():
            wanted = set(listing.read_text(encoding="utf-8-sig").split())
            files = [file for file in files if file.stem in wanted]
        elif split or not files:
            splits = sorted({file.stem.rpartition("_")[2] for file in main.glob("*.txt")})
            raise unknown(f"split of {root.name}:", split or "train", splits)
        marks = pd.DataFrame([_voc_objects(file) for file in files], [file.stem for file in files]).fillna(ABSENT)
    marks = marks.fillna(UNKNOWN).astype(np.int8).sort_index(axis=1)
    return marks.set_axis([f"JPEGImages/{name}.jpg" for name in marks.index])


def _voc_list(file: Path) -> dict[str, int]:
    try:
        lines = (line.split() for line in file.read_text(encoding="utf-8-sig").splitlines() if line.strip())
        return {name: int(mark) for name, mark in lines}
    except ValueError:
        raise DaframeError(f"Each line of {file} must be an image's name and 1, -1 or 0.") from None


def _voc_objects(file: Path) -> dict[str, int]:
    try:
        objects = ElementTree.parse(file).findall("object")
    except ElementTree.ParseError as error:
        raise DaframeError(f"{file} is not valid XML: {error}") from error
    marks: dict[str, int] = {}
    for each in objects:
        name, difficult = (each.findtext(tag, "").strip() for tag in ("name", "difficult"))
        marks[name] = max(marks.get(name, UNKNOWN), UNKNOWN if difficult == "1" else PRESENT)
    return marks


def _annotated(path: Path) -> Corpus:
    """A column of files, and either one of concepts (a row for each that an image shows) or one for each concept."""
    table = read_delimited(path.read_bytes(), path.name, Options(header=True)).rows
    is_file = (name for name in table if table[name].str.strip().str.lower().str.endswith(SUFFIXES).any())
    if (column := next(is_file, None)) is None:
        raise DaframeError(f"{path.name} has no column of image files ({', '.join(SUFFIXES)}).")
    files = table.pop(column).str.strip().str.replace("\\", "/")
    keys = pd.DataFrame({name: cells.keys(column) for name, column in table.items()}, table.index, dtype=object)
    named = next(filter(None, (cells.match(name, keys) for name in ("label", "class", "concept", "category"))), None)
    marked = [name for name in keys if all(cell.lower() in _MARKS for cell in keys[name].dropna())]
    if named is None and marked:
        marks = keys[marked].map(lambda cell: UNKNOWN if cell is None else _MARKS[cell.lower()])
        return Corpus(path.parent, marks.groupby(files.to_numpy(), sort=False).max().astype(np.int8))
    if named is None and keys.shape[1] > 1:
        raise DaframeError(f"{path.name} needs a column named label, or a column of 1 and 0 for each concept.")
    shown: dict[str, list[str]] = {file: [] for file in files}
    if keys.shape[1]:
        for file, concept in zip(files, keys[named or keys.columns[0]], strict=True):
            if concept is not None:
                shown[file].append(concept)
    return Corpus(path.parent, _from_sets(shown))
