"""The fitted vote: learners' probabilities of aligned rows, corrected for the class shares, and averaged."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from daframe.aligners import Aligner
from daframe.arrays import Array, Matrix
from daframe.learners import Learner
from daframe.methods.adaptive.embedding import Embedding
from daframe.probabilities import reweigh
from daframe.stored import stored
from daframe.task import Prepared

#: What a voter's probabilities depend on before its prior correction.
VoterKey = tuple[Learner, Aligner | None]


@stored("voter")
@dataclass(frozen=True)
class Voter:
    """A fitted learner with its view of the target.

    Attributes
    ----------
    form
        The rows that the learner was fitted on: `embedded`, `columns` or `native`.
    aligner
        None for the rows as they are. Otherwise the form is `embedded`.
    class_weights
        The prior correction of its probabilities.
    weight
        Its part of the vote.
    """

    learner: Learner
    form: str
    aligner: Aligner | None = None
    class_weights: Array | float = 1.0
    weight: float = 1.0

    @property
    def key(self) -> VoterKey:
        return self.learner, self.aligner


@stored("vote")
@dataclass(frozen=True)
class Vote:
    """Voters whose weights sum to 1."""

    voters: list[Voter]

    def __call__(self, views: "Views") -> Array:
        """The rows' class probabilities."""
        return self.count(self.ballots(views))

    def ballots(self, views: "Views") -> Array:
        """Each voter's probabilities: voters × rows × classes."""
        return np.array([reweigh(views.probabilities(voter), voter.class_weights) for voter in self.voters])

    def count(self, ballots: Array) -> Array:
        return np.tensordot(self.weights, ballots, 1)

    @property
    def weights(self) -> Array:
        return np.array([voter.weight for voter in self.voters])

    @property
    def voter_keys(self) -> set[VoterKey]:
        return {voter.key for voter in self.voters}

    def with_weights(self, weights: Array) -> "Vote":
        weights = weights / weights.sum()
        voters = [replace(voter, weight=float(weight)) for voter, weight in zip(self.voters, weights, strict=True)]
        return replace(self, voters=voters)


class Views:
    """Some rows in each form, and each voter's uncorrected probabilities of them. Each is computed once."""

    def __init__(self, rows: Prepared, embedding: Embedding) -> None:
        self.rows, self.embedding = rows, embedding
        self._probabilities: dict[VoterKey, Array] = {}

    @cached_property
    def embedded(self) -> Array:
        return self.embedding(self.rows.numbers)

    def in_form(self, form: str) -> Matrix:
        if form == "native":
            return self.rows.native
        return self.embedded if form == "embedded" else self.embedding.columns(self.rows.numbers)

    def aligned(self, aligner: Aligner | None) -> Array:
        return self.embedded if aligner is None else aligner.transform(self.embedded)

    def probabilities(self, voter: Voter) -> Array:
        if voter.key not in self._probabilities:
            X = self.in_form(voter.form) if voter.aligner is None else self.aligned(voter.aligner)
            self._probabilities[voter.key] = voter.learner.predict_proba(X)
        return self._probabilities[voter.key]
