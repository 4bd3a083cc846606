"""Validators that score held-out source rows."""

from daframe.arrays import Array
from daframe.registry import register
from daframe.task import Task, decide
from daframe.validators.base import Candidate, Judge, Validator, folds_of, score_folds
from daframe.validators.scoring import Scoring


@register("validator", "source_cv")
class SourceCV(Validator):
    """Cross-validation on the source. Ties go to the lower hinge loss.

    Parameters
    ----------
    folds
        How many parts the source is cut into, from 2 to 100.
    """

    needs_target = False

    def __init__(self, folds: int = 3) -> None:
        self.folds = folds

    def judge(self, task: Task, scoring: Scoring) -> Judge:
        folds, weights = folds_of(task, self.folds), self.weights(task)
        return lambda candidate: score_folds(task, scoring, folds, self.decisions(candidate, folds), weights)

    def weights(self, task: Task) -> Array:
        """How much each source row counts in the score.

        Parameters
        ----------
        task : Task

        Returns
        -------
        array of shape (n,)
        """
        return task.weights

    def decisions(self, candidate: Candidate, folds: list[Array]) -> list[Array]:
        """The decision values that are scored.

        Parameters
        ----------
        candidate, folds
            The setting to fit, and each fold's held-out indices.

        Returns
        -------
        list of array
            For each fold, the values of all source rows.
        """
        return [scores.source for scores in candidate.fit(folds)]


@register("validator", "reverse")
class Reverse(SourceCV):
    """Reverse validation (Appendix A of Morvant et al.). Ties go to the reverse classifier's lower hinge loss.

    For each fold, the candidate labels the target, a reverse classifier learns from those labels, and the fold scores
    that classifier.
    """

    needs_target = True

    def decisions(self, candidate: Candidate, folds: list[Array]) -> list[Array]:
        return candidate.reverse([decide(scores.target) for scores in candidate.fit(folds)])
