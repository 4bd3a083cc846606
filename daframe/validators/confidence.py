"""Validators that look only at the predictions on the target."""

from abc import abstractmethod

import numpy as np
from scipy.special import entr, softmax
from sklearn.preprocessing import normalize

from daframe.arrays import Array, sample_rows
from daframe.registry import register
from daframe.task import Task, decide
from daframe.validators.base import Candidate, Judge, Validator
from daframe.validators.scoring import Scoring

MAX_NEIGHBOURS = 500


class ConfidenceValidator(Validator):
    """Scores the softmax of the target's decision values, with a binary problem's value v read as (−v, v)."""

    @abstractmethod
    def measure(self, probabilities: Array) -> float: ...

    def judge(self, task: Task, scoring: Scoring) -> Judge:
        def score(candidate: Candidate) -> float:
            values = candidate.fit()[0].target
            # One class for every row is as confident and as dense as can be, and is the worst answer.
            if np.ptp(decide(values)) == 0:
                return -float(np.log(len(task.classes)))
            return self.measure(softmax(np.hstack([-values, values]) if values.shape[1] == 1 else values, axis=1))

        return score


@register("validator", "entropy")
class Entropy(ConfidenceValidator):
    """Prefers confident predictions on the target: the score is their negated mean entropy."""

    def measure(self, probabilities: Array) -> float:
        return -float(entr(probabilities).sum(axis=1).mean())


@register("validator", "neighbourhood_density")
class NeighbourhoodDensity(ConfidenceValidator):
    """Soft neighbourhood density (Saito et al. 2021): prefers target predictions that form dense clusters.

    Parameters
    ----------
    temperature
        Divides the cosines between rows' predictions. The lower it is, the fewer rows count as neighbours.
    """

    def __init__(self, temperature: float = 0.05) -> None:
        self.temperature = temperature

    def measure(self, probabilities: Array) -> float:
        directions = normalize(sample_rows(probabilities, MAX_NEIGHBOURS, seed=0))
        closeness = directions @ directions.T / self.temperature
        np.fill_diagonal(closeness, -np.inf)
        return float(entr(softmax(closeness, axis=1)).sum(axis=1).mean())
