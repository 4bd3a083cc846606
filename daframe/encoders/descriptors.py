"""Colour and texture descriptors of an image."""

from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
from sklearn.preprocessing import StandardScaler

from daframe.arrays import Array
from daframe.encoders.base import Encoder, Values
from daframe.encoders.cache import STEP_IMAGES, Encoding, encode_once
from daframe.encoders.images import file_digest, none_readable, open_image
from daframe.registry import register

#: Saved models depend on these numbers: other descriptors need another encoder, and another version for the cache.
VERSION = 1
SIDE = 128
BLOCKS = {"colour": 64, "layout": 24, "texture": 28, "edges": 128}
#: The weights of red, green and blue in a pixel's brightness.
LUMA = np.array([0.299, 0.587, 0.114])
COLUMNS = [f"{block}_{index}" for block, size in BLOCKS.items() for index in range(size)]


@register("encoder", "descriptors")
class Descriptors(Encoder):
    """Standardised histograms of an image's colours, textures and edges. They need no download, and know no objects."""

    takes = ("image",)

    def fit(self, values: Values, kind: str = "image") -> Self:
        described = as_table(values).dropna().to_numpy()
        if not len(described):
            raise none_readable(values)
        moments = StandardScaler().fit(described)
        self.mean_, self.scale_ = moments.mean_, moments.scale_ * np.sqrt(len(COLUMNS))
        return self

    def transform(self, values: Values) -> Array:
        return (as_table(values).to_numpy() - self.mean_) / self.scale_

    def describe(self) -> str:
        return f"{len(COLUMNS)} standardised descriptors of colour, texture and edges"


def as_table(paths: Values) -> pd.DataFrame:
    """The unscaled descriptors of each file under their names, NaN for one that is absent or damaged."""
    identity = f"descriptors {VERSION}"
    encoding = Encoding(identity, len(COLUMNS), np.float64, file_digest, _describe_files, lambda _: 1 / STEP_IMAGES)
    return pd.DataFrame(encode_once(paths, encoding, "Describing images"), columns=COLUMNS)


def _describe_files(paths: Values) -> Array:
    return np.array([np.full(len(COLUMNS), np.nan) if rgb is None else describe(rgb) for rgb in map(pixels, paths)])


def pixels(path: str | Path | None) -> Array | None:
    """The image as a square of bytes."""
    from PIL.Image import Resampling

    image = open_image(path)
    return None if image is None else np.asarray(image.resize((SIDE, SIDE), Resampling.BILINEAR))


def describe(rgb: Array) -> Array:
    """One value for each of `COLUMNS`, all from 0 to 1.

    A 4 × 4 × 4 colour histogram; each channel's mean and deviation in each quarter; histograms of uniform local binary
    patterns at two radii; and histograms of 8 gradient directions on a 4 × 4 grid.
    """
    from skimage.feature import hog, local_binary_pattern

    def shares(codes: Array, size: int) -> Array:
        # The root keeps a plain background from outweighing everything else.
        return np.sqrt(np.bincount(codes.astype(int).ravel(), minlength=size) / codes.size)

    grey = (rgb @ LUMA).round().astype(np.uint8)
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
