"""Format 2: a zip of one JSON document and the arrays that it refers to."""

import json
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

import numpy as np

from daframe.arrays import Array
from daframe.files import replacing
from daframe.storage import names
from daframe.storage.document import DocumentDecoder, DocumentEncoder

DOCUMENT = "model.json"


def write(value: Any, path: str | Path) -> None:
    """Store a value. If `read` would refuse a part of it, this raises DaframeError and writes nothing."""
    encoder = DocumentEncoder()
    document = {"value": encoder.encode(value), "objects": encoder.objects}
    with replacing(path) as draft, ZipFile(draft, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        with archive.open(DOCUMENT, "w", force_zip64=True) as member:
            member.write(json.dumps(document, separators=(",", ":")).encode())
        for index, array in enumerate(encoder.arrays):
            # Fractions hardly shrink, and trying takes most of the time of saving a model of text.
            archive.compression = ZIP_STORED if array.dtype.kind == "f" else ZIP_DEFLATED
            with archive.open(f"arrays/{index}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)


def read(path: str | Path) -> tuple[Any, list[type]]:
    """The stored value, and the classes in it whose code isn't daframe's."""
    with ZipFile(path) as archive:

        def read_array(index: int) -> Array:
            with archive.open(f"arrays/{index}.npy") as member:
                return np.lib.format.read_array(member, allow_pickle=False)

        document = json.loads(archive.read(DOCUMENT))
        value = DocumentDecoder(document["objects"], read_array).decode(document["value"])
    classes = map(names.find, sorted({record["class"] for record in document["objects"]}))
    return value, [cls for cls in classes if names.is_foreign(cls)]
