"""Image files → embeddings."""

from typing import Any

import numpy as np
from sklearn.preprocessing import normalize

from daframe.arrays import Array
from daframe.encoders.base import Values
from daframe.encoders.images import open_image
from daframe.encoders.pretrained.hub import ModelFiles
from daframe.encoders.pretrained.network import GPU_BATCH_FACTOR, load_network, loading
from daframe.errors import DaframeError


class ImageNetwork:
    """The whole image is squeezed to the model's size, since a crop could cut off what matters.

    As for texts, every batch has the same shape, so that rounding doesn't depend on the number of images.
    """

    def __init__(self, files: ModelFiles, device: str, precision: str) -> None:
        with loading(files, "image"):
            settings = files.settings("preprocessor_config.json")
            if not (size := settings.get("crop_size") or settings.get("size")):
                raise DaframeError(
                    f"{files.name} is no transformers model of images: it has no preprocessor_config.json with a size."
                )
            self.size = _width_and_height(size)
            self.model = load_network(files, "image", device, precision)
        normalises = settings.get("do_normalize", True)
        self.mean = np.float32(settings.get("image_mean", 0.5) if normalises else 0)
        self.deviation = np.float32(settings.get("image_std", 0.5) if normalises else 1)
        names = [name for name, _ in self.model.named_parameters()]
        self.has_class_token = any(name.endswith(("cls_token", "class_embedding")) for name in names)

    def __call__(self, paths: Values) -> Array:
        size = 1 if self.model.device.type == "cpu" else GPU_BATCH_FACTOR
        return np.vstack([self._forward(paths[start : start + size], size) for start in range(0, len(paths), size)])

    def _forward(self, paths: Values, size: int) -> Array:
        import torch
        from PIL.Image import Resampling

        pixels = np.zeros((size, *self.size[::-1], 3), np.float32)
        damaged = []
        for row, path in enumerate(paths):
            # Twice the size leaves the resampling enough pixels to smooth over.
            if (image := open_image(path, at_least=2 * max(self.size))) is None:
                damaged.append(row)
            else:
                pixels[row] = np.asarray(image.resize(self.size, Resampling.BICUBIC))
        batch = torch.from_numpy((pixels / 255 - self.mean) / self.deviation).permute(0, 3, 1, 2)
        with torch.inference_mode():
            output = self.model(pixel_values=batch.to(self.model.device, self.model.dtype))
            rows = self._pool(output.last_hidden_state.float().cpu().numpy())
        rows[damaged] = np.nan
        return rows[: len(paths)]

    def _pool(self, states: Array) -> Array:
        """The mean over the image, beside the class token if there is one."""
        if states.ndim == 4:  # A convolutional network's channels, by height and width.
            return states.mean(axis=(2, 3))
        if self.has_class_token:
            return np.hstack([normalize(states[:, 0]), normalize(states[:, 1:].mean(axis=1))])
        return states.mean(axis=1)


def _width_and_height(size: Any) -> tuple[int, int]:
    if isinstance(size, int):
        return size, size
    return (size["width"], size["height"]) if "width" in size else _width_and_height(size["shortest_edge"])
