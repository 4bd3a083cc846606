"""Classifiers of the source, which vote on the target in the default method."""

from daframe.learners.base import Learner, Training
from daframe.learners.scikit import as_learner

__all__ = ["Learner", "Training", "as_learner"]
