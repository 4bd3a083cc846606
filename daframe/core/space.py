"""The φ-space: rows as their similarities to the landmarks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from sklearn.base import clone

from daframe.arrays import Array, Matrix, chunks, dense, require_memory
from daframe.errors import DaframeError
from daframe.registry import name_of
from daframe.similarities import Precomputed, Similarity
from daframe.stored import stored
from daframe.task import Task, signs

ROUNDING = 1e-6


def project(similarity: Similarity, X: Matrix, landmarks: Matrix) -> Array:
    """The checked matrix φ of a fitted similarity, computed in blocks so that only the result is large."""
    if isinstance(similarity, Precomputed):
        return similarity(X, landmarks)
    n, m = X.shape[0], landmarks.shape[0]
    require_memory(1.3 * n * m, f"Comparing {n:,} rows with {m:,} landmarks", "Lower max_landmarks.")
    features = np.empty((n, m))
    for rows in chunks(n, m):
        check_rows(similarity, X[rows])
        block = dense(similarity(X[rows], landmarks))
        if block.shape != features[rows].shape:
            raise DaframeError(
                f"{name_of(similarity)} returned shape {block.shape}, not {features[rows].shape}: "
                "it must give one value for each row and landmark."
            )
        if similarity.bounded and not -1 - ROUNDING <= block.min() <= block.max() <= 1 + ROUNDING:
            raise DaframeError(
                f"{name_of(similarity)} gave values from {block.min():g} to {block.max():g}, but a similarity must "
                "stay within [−1, 1]. Rescale it, or wrap it in the `normalised` similarity."
            )
        features[rows] = block
    return features


def check_rows(similarity: Similarity, *domains: Matrix | None) -> None:
    if similarity.non_negative and any(X is not None and X.min() < 0 for X in domains):
        raise DaframeError(
            f"Negative values in data: {name_of(similarity)} is for histograms and other non-negative features. "
            "Choose another similarity or, for files, set dataset.scaling=minmax."
        )


@stored("space")
@dataclass(frozen=True)
class Space:
    """Landmarks with a fitted similarity: one for all classes or, if it learns from labels, one a binary problem."""

    landmarks: Matrix
    similarities: list[Similarity]

    @classmethod
    def fit(cls, similarity: Similarity, task: Task, landmarks: Matrix) -> "Space":
        tasks = [task]
        if similarity.supervised:
            sides = signs(task.y, len(task.classes))
            tasks = [replace(task, y=(side > 0).astype(np.intp), classes=np.array([-1, 1])) for side in sides]
        return cls(landmarks, [clone(similarity).fit(each, landmarks) for each in tasks])

    def features(self, X: Matrix) -> list[Array]:
        """φ for each of the similarities."""
        return [project(similarity, X, self.landmarks) for similarity in self.similarities]

    def restrict(self, keep: Array) -> "Space":
        return Space(self.landmarks[keep], [similarity.restrict(keep) for similarity in self.similarities])


def combine(features: list[Array], coef: Array) -> Array:
    """Decision values, one column a binary problem, from what `Space.features` gave and one row of α a problem."""
    if len(features) == 1:
        return features[0] @ coef.T
    return np.column_stack([block @ alpha for block, alpha in zip(features, coef, strict=True)])


def block_of(blocks: Sequence[Array], problem: int) -> Array:
    """Of what `Space.features` gave, a binary problem's own block, or the one that all share."""
    return blocks[problem] if len(blocks) > 1 else blocks[0]
