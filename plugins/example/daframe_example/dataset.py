"""A dataset of ten classes that needs no download."""

import numpy as np
from scipy.ndimage import rotate
from sklearn.datasets import load_digits

from daframe import DaframeError, register
from daframe.datasets import Dataset, Domains


@register("dataset", "rotated_digits")
class RotatedDigits(Dataset):
    """scikit-learn's 8 × 8 handwritten digits; the target has other images, rotated.

    Parameters
    ----------
    angle
        The rotation in degrees.
    n
        The images of each domain.
    """

    def __init__(self, angle: float = 20.0, n: int = 300) -> None:
        self.angle = angle
        self.n = n

    def load(self, seed: int) -> Domains:
        digits = load_digits()
        if not 2 <= self.n <= len(digits.target) // 2:
            raise DaframeError(f"dataset.n must be from 2 to {len(digits.target) // 2}, not {self.n}.")
        source, target = np.random.default_rng(seed).choice(len(digits.target), (2, self.n), replace=False)
        turned = rotate(digits.images[target], self.angle, axes=(1, 2), reshape=False, order=1).reshape(self.n, -1)
        return Domains(digits.data[source] / 16, digits.target[source], turned / 16, digits.target[target])
