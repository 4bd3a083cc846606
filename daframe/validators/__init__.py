"""Ways to choose among a method's settings."""

from daframe.validators.base import Candidate, Judge, Scores, Validator, folds_of, score_folds
from daframe.validators.scoring import SCORINGS, Scoring

__all__ = ["SCORINGS", "Candidate", "Judge", "Scores", "Scoring", "Validator", "folds_of", "score_folds"]
