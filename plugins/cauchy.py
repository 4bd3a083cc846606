"""A drop-in plugin. With this file in ./plugins, `daframe -m similarity=cauchy similarity.scale=0.5,1` works."""

from sklearn.metrics.pairwise import euclidean_distances

from daframe import DaframeError, register
from daframe.arrays import Matrix
from daframe.similarities import Similarity


@register("similarity", "cauchy")
class Cauchy(Similarity):
    """Heavy-tailed similarity: 1 / (1 + squared distance / scale²)."""

    def __init__(self, scale: float = 1.0) -> None:
        self.scale = scale

    def __call__(self, X: Matrix, landmarks: Matrix) -> Matrix:
        if self.scale <= 0:
            raise DaframeError(f"similarity.scale must be positive, not {self.scale}.")
        return 1 / (1 + euclidean_distances(X, landmarks, squared=True) / self.scale**2)
