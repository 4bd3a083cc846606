"""Validators that look only at the predictions on the target."""

import numpy as np
from scipy.special import entr, softmax
from sklearn.preprocessing import normalize

from daframe.arrays import Array, sample_indices
from daframe.registry import register
from daframe.task import Task
from daframe.validators.base import Candidate, Judge, Validator
from daframe.validators.scoring import Scoring

MAX_NEIGHBOURS = 500


def target_probabilities(candidate: Candidate) -> Array:
    """The softmax of the decision values, with a binary problem's value v read as (−v, v)."""
    values = candidate.fit()[0].target
    return softmax(np.hstack([-values, values]) if values.shape[1] == 1 else values, axis=1)


@register("validator", "entropy")
class Entropy(Validator):
    """Prefers confident predictions on the target: the score is their negated mean entropy."""

    def judge(self, task: Task, scoring: Scoring) -> Judge:
        return lambda candidate: -float(entr(target_probabilities(candidate)).sum(axis=1).mean())


@register("validator", "neighbourhood_density")
class NeighbourhoodDensity(Validator):
    """Soft neighbourhood density (Saito et al. 2021): prefers target predictions that form dense clusters."""

    def __init__(self, temperature: float = 0.05) -> None:
        self.temperature = temperature

    def judge(self, task: Task, scoring: Scoring) -> Judge:
        def density(candidate: Candidate) -> float:
            probabilities = target_probabilities(candidate)
            directions = normalize(probabilities[sample_indices(len(probabilities), MAX_NEIGHBOURS, task.seed)])
            closeness = directions @ directions.T / self.temperature
            np.fill_diagonal(closeness, -np.inf if len(closeness) > 1 else 0)
            return float(entr(softmax(closeness, axis=1)).sum(axis=1).mean())

        return density
