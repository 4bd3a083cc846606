"""The default method's own similarity."""

from daframe.aligners import Aligner
from daframe.arrays import Array, Matrix
from daframe.methods.adaptive.embedding import Embedding
from daframe.samples.kernels import gaussian, sphere
from daframe.similarities import Similarity
from daframe.stored import stored


@stored("embedded_similarity")
class Embedded(Similarity):
    """exp(−γ‖u − u′‖²) between rows that are embedded, aligned and put on a sphere: a similarity of the target."""

    def __init__(self, embedding: Embedding, gamma: float = 1.0, aligner: Aligner | None = None) -> None:
        self.embedding = embedding
        self.gamma = gamma
        self.aligner = aligner

    def __call__(self, X: Matrix, landmarks: Matrix) -> Matrix:
        return gaussian(self._on_sphere(X), self._on_sphere(landmarks), self.gamma)

    def __sklearn_clone__(self) -> "Embedded":
        """scikit-learn's own would leave the aligner unfitted."""
        return Embedded(self.embedding, self.gamma, self.aligner)

    def _on_sphere(self, X: Matrix) -> Array:
        embedded = self.embedding(X)
        return sphere(embedded if self.aligner is None else self.aligner.transform(embedded))
