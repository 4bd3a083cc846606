"""method.learners=[logistic,forest]"""

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from daframe import register
from daframe.arrays import Array, Matrix
from daframe.learners import Learner, Training


@register("learner", "forest")
class Forest(Learner):
    """A random forest, whose out-of-bag probabilities spare it the cross-validation."""

    def __init__(self, trees: int = 60, leaf_size: int = 3, weight: float = 1.0) -> None:
        self.trees = trees
        self.leaf_size = leaf_size
        self.weight = weight

    def fit(self, training: Training) -> None:
        source = training.source
        forest = RandomForestClassifier(
            self.trees, min_samples_leaf=self.leaf_size, oob_score=True, random_state=training.seed
        )
        self.forest_ = forest.fit(source.X, source.y, source.counts)

    def fit_held_out(self, training: Training) -> Array | None:
        self.fit(training)
        held_out = self.forest_.oob_decision_function_[training.held_out_rows]
        # With few trees, a row may be in every bag.
        return held_out if np.allclose(held_out.sum(axis=1), 1) else super().fit_held_out(training)

    def predict_proba(self, X: Matrix) -> Array:
        return self.forest_.predict_proba(X)
