"""Candidates with their scores."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from daframe.arrays import Array
from daframe.errors import DaframeError
from daframe.validators import Candidate, Judge, Scores

#: Scores are compared at this many decimals, so that round-off decides nothing.
DECIMALS = 6
#: The name of the only judge of an ordinary fit.
CHOOSER = "validator"

Judges = Mapping[str, Judge]


@dataclass(frozen=True)
class Trial:
    """A candidate, and what each judge made of it.

    Attributes
    ----------
    settings
        What sets it apart, for tables.
    scores, errors
        By judge: its score, whose later values break ties, or why it has none.
    held_out
        Source rows, and their decision values from fits that didn't see their labels.
    choice
        What a method that tunes itself chose within its own grids.
    values
        The constructor's parameters that held a grid, each with one value.
    """

    settings: dict[str, Any]
    scores: dict[str, tuple[float, ...]]
    held_out: tuple[Array, Array] | None = None
    choice: Any = None
    values: dict[str, Any] = field(default_factory=dict)
    errors: dict[str, str] = field(default_factory=dict)

    def record(self, judge: str, selected: bool) -> dict[str, Any]:
        """A row of the validation table."""
        scores = dict(zip(("score", "tie_break"), self.scores.get(judge, (np.nan,)), strict=False))
        failure = {"error": self.errors[judge]} if judge in self.errors else {}
        return self.settings | scores | {"selected": selected} | failure


def score_of(judge: Judge, candidate: Candidate) -> tuple[float, ...]:
    score = np.round(np.ravel(judge(candidate)).astype(float), DECIMALS)
    if np.isnan(score).any():
        raise DaframeError("The validator gave NaN for a candidate.")
    return tuple(score.tolist())


def best_of(trials: Sequence[Trial], judge: str) -> Trial:
    """Of trials that tie, the first."""
    scored = [trial for trial in trials if judge in trial.scores]
    if not scored:
        raise DaframeError(f"No candidate could be scored. The first: {trials[0].errors[judge]}")
    return max(scored, key=lambda trial: trial.scores[judge])


def held_out_of(folds: Sequence[Array], fits: Sequence[Scores]) -> tuple[Array, Array] | None:
    rows = np.concatenate(folds)
    if not rows.size:
        return None
    return rows, np.concatenate([fit.source[fold] for fit, fold in zip(fits, folds, strict=True)])
