"""From class probabilities on some rows to a sparse similarity classifier that gives any row a class."""

from typing import Any

import numpy as np

from daframe.arrays import Array
from daframe.methods.adaptive.similarity import Embedded
from daframe.methods.similarity_classifier import SimilarityClassifier
from daframe.task import Task
from daframe.transfer import Opinion

#: λ for the method's own similarity. The labels are a smooth function of the rows, so there is little noise to ignore.
LAM = 0.07
#: The least weight of a row, relative to one whose class is certain.
LEAST_WEIGHT = 0.05


def distil(opinion: Opinion, gains: Array, task: Task, similarity: Any, **settings: Any) -> SimilarityClassifier:
    """Solve Problem 4 on the opinion's rows, which are also the landmarks.

    Each row gets the class with the greatest gain, and weighs as much as that exceeds the next. A similarity other than
    the method's own is tuned, with λ, by how well it reproduces held-out rows' classes.
    """
    ranked = np.sort(gains / gains.sum(axis=1, keepdims=True), axis=1)
    weights = ranked[:, -1] - ranked[:, -2] + LEAST_WEIGHT
    lesson = Task(opinion.X, gains.argmax(axis=1), weights / weights.mean(), task.classes, seed=task.seed)
    if similarity is None:
        # Few rows cost little to get wrong, and would all be given up to a fixed penalty.
        settings["lam"] = LAM * min(1, len(weights) / 500)
        embedding, directions = opinion.votes.embedding, opinion.votes.directions
        if directions is not None:
            embedding = embedding.along(directions, opinion.X)
        similarity = Embedded(embedding, opinion.votes.gamma)
    student = SimilarityClassifier(similarity, **settings)
    student.check_parts()
    return student.fit_task(lesson)
