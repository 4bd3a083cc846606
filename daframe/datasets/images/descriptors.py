"""Colour and texture descriptors of an image, cached by the file's content."""

import hashlib
import warnings
from collections.abc import Sequence
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from uuid import uuid4

import numpy as np
import pandas as pd

from daframe.arrays import Array
from daframe.datasets.downloads import cache_folder
from daframe.errors import DaframeError
from daframe.preparation.limits import check_bytes
from daframe.progress import track

#: Saved models depend on these numbers: other descriptors need other column names, and another version for the cache.
VERSION = 1
SIDE = 128
BLOCKS = {"colour": 64, "layout": 24, "texture": 28, "edges": 128}
COLUMNS = [f"{block}_{index}" for block, size in BLOCKS.items() for index in range(size)]
FORMATS = ("JPEG", "PNG", "BMP", "GIF", "TIFF", "WEBP", "PPM")
FILE = "file"


def describe_all(root: Path, files: Sequence[str]) -> tuple[pd.DataFrame, Array, list[str]]:
    """A table of each readable file's name and descriptors; which files those are; and a note naming the others."""
    cache = cache_folder() / f"descriptors-{VERSION}"
    rows = [_cached(root / file, cache) for file in track(files, "Describing images", len(files))]
    readable = np.array([row is not None for row in rows])
    broken = [file for file, row in zip(files, rows, strict=True) if row is None]
    named = ", ".join(broken[:20]) + (f" and {len(broken) - 20:,} more" if len(broken) > 20 else "")
    if not readable.any():
        raise DaframeError(f"No image of {root} can be read: {named}.")
    table = pd.DataFrame([row for row in rows if row is not None], columns=COLUMNS)
    table.insert(0, FILE, np.array(files, dtype=object)[readable])
    return (
        table,
        readable,
        [f"These images of {root.name} are missing or damaged, and were left out: {named}."][: len(broken)],
    )


def _cached(path: Path, cache: Path) -> Array | None:
    from PIL import Image

    try:
        check_bytes(path.stat().st_size, path.name)
        content = path.read_bytes()
        stored = cache / f"{hashlib.sha256(content).hexdigest()}.npy"
        with suppress(OSError, ValueError, EOFError):
            return np.load(stored, allow_pickle=False)
        values = describe(pixels(content))
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return None
    with suppress(OSError):
        cache.mkdir(parents=True, exist_ok=True)
        # Under another name first, as the jobs of a sweep share the cache.
        np.save(partial := cache / f"{uuid4()}.npy", values)
        partial.replace(stored)
    return values


def pixels(content: bytes) -> Array:
    """The image upright, in RGB on white, as a square of bytes."""
    from PIL import Image, ImageOps

    with warnings.catch_warnings(action="ignore"), Image.open(BytesIO(content), formats=FORMATS) as opened:
        image = ImageOps.exif_transpose(opened)
    if image.mode[0] in "IF":
        # Pillow would clip deep greys to 255, not scale them.
        grey = np.nan_to_num(np.asarray(image, dtype=float))
        top = 65535 if image.mode.startswith("I;16") else max(grey.max(), 1)
        image = Image.fromarray((255 * grey.clip(0) / top).round().astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return np.asarray(image.convert("RGB").resize((SIDE, SIDE), Image.Resampling.BILINEAR))


def describe(rgb: Array) -> Array:
    """One value for each of `COLUMNS`, all from 0 to 1.

    A 4 × 4 × 4 colour histogram; each channel's mean and deviation in each quarter; histograms of uniform local binary
    patterns at two radii; and histograms of 8 gradient directions on a 4 × 4 grid.
    """
    from skimage.feature import hog, local_binary_pattern

    def shares(codes: Array, size: int) -> Array:
        # The root keeps a plain background from outweighing everything else.
        return np.sqrt(np.bincount(codes.astype(int).ravel(), minlength=size) / codes.size)

    grey = (rgb @ np.array([0.299, 0.587, 0.114])).round().astype(np.uint8)
    quarters = rgb.reshape(2, SIDE // 2, 2, SIDE // 2, 3) / 255
    return np.concatenate(
        [
            shares(rgb // 64 @ np.array([16, 4, 1]), 64),
            quarters.mean(axis=(1, 3)).ravel(),
            quarters.std(axis=(1, 3)).ravel(),
            *(shares(local_binary_pattern(grey, 8 * radius, radius, "uniform"), 8 * radius + 2) for radius in (1, 2)),
            hog(
                grey,
                orientations=8,
                pixels_per_cell=(SIDE // 4, SIDE // 4),
                cells_per_block=(2, 2),
                feature_vector=False,
            )[::2, ::2].ravel(),
        ]
    )
