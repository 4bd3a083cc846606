"""The default method's own similarity."""

from daframe.arrays import Matrix
from daframe.similarities import Similarity
from daframe.stored import stored
from daframe.transfer import Opinion
from daframe.transfer.embedding import Embedding, sphere
from daframe.transfer.ridge import gaussian


@stored("embedded_similarity")
class Embedded(Similarity):
    """exp(−γ‖u − u′‖²) between rows that are embedded and put on a sphere.

    The embedding includes the alignment of the target, so this is a similarity of the target domain.
    """

    def __init__(self, embedding: Embedding, gamma: float = 1.0) -> None:
        self.embedding = embedding
        self.gamma = gamma

    def __call__(self, X: Matrix, landmarks: Matrix) -> Matrix:
        return gaussian(sphere(self.embedding(X)), sphere(self.embedding(landmarks)), self.gamma)


def own_similarity(opinion: Opinion) -> Embedded:
    """The similarity in which the opinion's classes can be told apart."""
    embedding, directions = opinion.votes.embedding, opinion.votes.directions
    return Embedded(embedding if directions is None else embedding.along(directions, opinion.X), opinion.votes.gamma)
