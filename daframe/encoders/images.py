"""Opening image files."""

import hashlib
import warnings
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from daframe.arrays import evenly_spaced
from daframe.encoders.base import Values
from daframe.errors import DaframeError

if TYPE_CHECKING:
    from PIL.Image import Image

SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".ppm", ".pgm")
FORMATS = ("JPEG", "PNG", "BMP", "GIF", "TIFF", "WEBP", "PPM")
SAMPLE_CELLS = 200
#: The share of a column of images that must look like paths of images. The other cells are mistakes.
MOSTLY = 0.9


def open_image(path: str | Path | None, at_least: int | None = None) -> "Image | None":
    """The image upright, in RGB on white; None if it is absent or damaged.

    With `at_least`, a large JPEG is decoded at a fraction of its size that keeps both sides that long, which is faster.
    """
    from PIL import Image, ImageOps

    if not is_file(path):
        return None
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(str(path), formats=FORMATS) as opened:
            if at_least:
                opened.draft(None, (at_least, at_least))
            image = ImageOps.exif_transpose(opened)
        if image.mode[0] in "IF":
            # Pillow would clip deep greys to 255, not scale them.
            grey = np.nan_to_num(np.asarray(image, dtype=float))
            top = 65535 if image.mode.startswith("I;16") else max(grey.max(), 1)
            image = Image.fromarray((255 * grey.clip(0) / top).round().astype(np.uint8))
        if image.has_transparency_data:
            image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
        return image.convert("RGB")
    except (OSError, ValueError, SyntaxError, EOFError, Image.DecompressionBombError):
        return None


def none_readable(paths: Values) -> DaframeError:
    """The error for a column in which no image opens, with what is wrong with the first."""
    first = next((path for path in paths if isinstance(path, str) and path), None)
    if first is None:
        cause = "the column has no paths"
    elif is_file(first):
        cause = f"{first}, of {Path(first).stat().st_size:,} bytes, is damaged or none of {', '.join(FORMATS)}"
    else:
        cause = f"{first} is not a file"
    return DaframeError(f"None of the images can be read: {cause}.")


def is_file(path: str | Path | None) -> bool:
    try:
        return bool(path) and Path(str(path)).is_file()
    except OSError:  # A cell may be too long for a path, or name a folder that we may not read.
        return False


def file_digest(path: str | None) -> bytes | None:
    """The SHA-256 of a file's content; None if it can't be read."""
    if not is_file(path):
        return None
    try:
        with Path(str(path)).open("rb") as file:
            return hashlib.file_digest(file, "sha256").digest()
    except OSError:
        return None


def names_images(values: Values) -> bool:
    """Whether a column's cells are paths of images: nearly all end like one, and some of those files exist."""
    sample = [value for value in evenly_spaced(values, SAMPLE_CELLS) if isinstance(value, str) and value]
    named = [value for value in sample if value.lower().endswith(SUFFIXES)]
    return len(named) >= MOSTLY * len(sample) and any(map(is_file, named))
