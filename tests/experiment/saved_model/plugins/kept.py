"""Drop-in plugins, as the manual describes them, which some of the kept models hold."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from sklearn.preprocessing import StandardScaler

from daframe import register
from daframe.methods import Method
from daframe.methods.baselines import SourceOnly
from daframe.similarities import Similarity


@dataclass
class Centres:
    rows: np.ndarray
    counts: dict


@register("method", "kept_centres")
class NearestCentre(Method):
    stored_types = ("fractions.Fraction",)

    def _fit(self, task):
        self.scaler_ = StandardScaler().fit(task.X)
        X, classes = self.scaler_.transform(task.X), range(len(task.classes))
        rows = np.array([X[task.y == k].mean(axis=0) for k in classes])
        self.centres_ = Centres(rows, {k: (task.y == k).sum() for k in classes})
        self.factor_ = Fraction(1, 3)

    def _decide(self, X):
        distances = np.linalg.norm(self.scaler_.transform(X)[:, None] - self.centres_.rows, axis=2)
        return np.log([self.centres_.counts[k] for k in range(3)]) - float(self.factor_) * distances


@register("method", "kept_subclass")
class Subclass(SourceOnly):
    pass


@register("similarity", "kept_inverse")
class Inverse(Similarity):
    def __call__(self, X, landmarks):
        return 1 / (1 + np.linalg.norm(X[:, None] - landmarks, axis=2))
