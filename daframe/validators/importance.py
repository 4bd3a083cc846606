"""Importance-weighted cross-validation."""

import numpy as np

from daframe.arrays import Array
from daframe.divergences import log_density_ratio
from daframe.registry import register
from daframe.task import Task
from daframe.validators.cross_validation import SourceCV


@register("validator", "importance_weighted")
class ImportanceWeighted(SourceCV):
    """Source cross-validation with each row weighted by a cross-fitted density ratio (Sugiyama et al. 2007)."""

    needs_target = True

    def weights(self, task: Task) -> Array:
        logs = log_density_ratio(task.X, task.X_target, task.seed)[0]
        ratios = np.exp(logs - logs.max())
        # Truncation at √n times the mean keeps one row from deciding the score.
        return task.weights * np.minimum(ratios / ratios.mean(), np.sqrt(len(ratios)))
