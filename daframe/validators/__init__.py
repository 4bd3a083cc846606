"""Ways to choose among a method's settings."""

from daframe.validators.base import NO_ROWS, Candidate, Fitted, Judge, Scores, Validator, folds_of, score_folds
from daframe.validators.cross_validation import Reverse, SourceCV
from daframe.validators.scoring import SCORINGS, Scoring
from daframe.validators.trivial import NoValidation, Oracle

__all__ = [
    "NO_ROWS",
    "SCORINGS",
    "Candidate",
    "Fitted",
    "Judge",
    "NoValidation",
    "Oracle",
    "Reverse",
    "Scores",
    "Scoring",
    "SourceCV",
    "Validator",
    "folds_of",
    "score_folds",
]
