"""The fitted vote: learners' probabilities of aligned rows, corrected for the class shares, and averaged."""

from dataclasses import dataclass, replace

import numpy as np

from daframe.aligners import Aligner
from daframe.arrays import Array, Matrix
from daframe.learners import Learner
from daframe.methods.adaptive.embedding import Embedding
from daframe.probabilities import reweigh
from daframe.stored import stored
from daframe.task import Prepared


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


@stored("vote")
@dataclass(frozen=True)
class Vote:
    """Voters whose weights sum to 1."""

    embedding: Embedding
    voters: list[Voter]

    def ballots(self, rows: Prepared) -> Array:
        """Each voter's probabilities: voters × rows × classes."""
        forms = {form: in_form(rows, form, self.embedding) for form in {voter.form for voter in self.voters}}
        found = []
        for voter in self.voters:
            X = forms[voter.form] if voter.aligner is None else voter.aligner.transform(forms[voter.form])
            found.append(reweigh(voter.learner.predict_proba(X), voter.class_weights))
        return np.array(found)

    def count(self, ballots: Array) -> Array:
        return np.tensordot(self.weights, ballots, 1)

    @property
    def weights(self) -> Array:
        return np.array([voter.weight for voter in self.voters])

    def with_weights(self, weights: Array) -> "Vote":
        weights = weights / weights.sum()
        voters = [replace(voter, weight=float(weight)) for voter, weight in zip(self.voters, weights, strict=True)]
        return replace(self, voters=voters)


def in_form(rows: Prepared, form: str, embedding: Embedding) -> Matrix:
    if form == "native":
        return rows.native
    return embedding(rows.numbers) if form == "embedded" else embedding.columns(rows.numbers)
