"""A validator that uses the unlabelled target."""

from itertools import combinations

import numpy as np

from daframe import register
from daframe.task import Task, decide
from daframe.validators import Candidate, Judge, Scoring, Validator, folds_of, score_folds


@register("validator", "stability")
class Stability(Validator):
    """The cross-validated source score, times the share of target rows on which the folds' models agree.

    Where two models disagree on a row, one of them is wrong, and that needs no label to see.

    Parameters
    ----------
    folds
        The number of folds of the source.
    """

    def __init__(self, folds: int = 3) -> None:
        self.folds = folds

    def judge(self, task: Task, scoring: Scoring) -> Judge:
        folds = folds_of(task, self.folds)

        def score(candidate: Candidate) -> tuple[float, float]:
            fits = candidate.fit(folds)
            on_source, tie_break = score_folds(task, scoring, folds, [fit.source for fit in fits], task.weights)
            predictions = [decide(fit.target) for fit in fits]
            agreement = np.mean([first == second for first, second in combinations(predictions, 2)])
            return on_source * float(agreement), tie_break

        return score
