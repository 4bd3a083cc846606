"""Running a recipe: every source's vote, then the labelled target rows, then the refiners."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax
from sklearn.base import clone

from daframe.aligners import Aligner
from daframe.arrays import Array, chunks
from daframe.methods.adaptive.embedded_task import EmbeddedTask
from daframe.methods.adaptive.embedding import Embedding
from daframe.methods.adaptive.poll import MAX_COMPARED_SOURCE_ROWS, Poll, poll
from daframe.methods.adaptive.recipe import Recipe
from daframe.methods.adaptive.vote import Views, Vote
from daframe.refiners import Refiner, TargetSample
from daframe.samples import LabelledRows
from daframe.stored import stored
from daframe.task import Prepared

#: Of several sources, this many of the largest also vote on their own.
MAX_SOURCES = 4
#: In the likelihood of a voter, no labelled row counts as less probable than this.
LEAST_PROBABILITY = 0.02
#: The rows that are predicted at a time hold about this many numbers each, beside their classes'.
NUMBERS_A_ROW = 32


@stored("refined_vote")
@dataclass(frozen=True, eq=False)
class RefinedVote:
    """The fitted recipe. It answers for any row on its own, with the classes in the task's order.

    Attributes
    ----------
    aligner
        Gives the coordinates in which the refiners work; None for the embedding's own.
    class_order
        The index among the task's classes of each of the voters' columns.
    """

    embedding: Embedding
    vote: Vote
    unadapted: Vote
    aligner: Aligner | None
    refiners: list[Refiner]
    class_order: Array

    def probabilities(self, rows: Prepared, adapted: bool = True) -> Array:
        if (self, adapted) not in rows.answers:
            # Where its learners vote anyway, the unadapted answer comes at no cost.
            together = adapted and self.unadapted.voter_keys <= self.vote.voter_keys
            self._answer(rows, [True, False] if together else [adapted])
        return rows.answers[self, adapted]

    def _answer(self, rows: Prepared, adaptations: list[bool]) -> None:
        n_rows, n_classes = rows.shape[0], len(self.class_order)
        found = {adapted: np.empty((n_rows, n_classes)) for adapted in adaptations}
        for block in chunks(n_rows, NUMBERS_A_ROW + n_classes):
            views = Views(rows[block], self.embedding)
            for adapted, probabilities in found.items():
                probabilities[block, self.class_order] = self._refined(views) if adapted else self.unadapted(views)
        rows.answers.update({(self, adapted): probabilities for adapted, probabilities in found.items()})

    def _refined(self, views: Views) -> Array:
        probabilities = self.vote(views)
        for refiner in self.refiners:
            probabilities = refiner.refine(probabilities, views.aligned(self.aligner))
        return probabilities


@dataclass(frozen=True)
class Adaptation:
    """A fitted recipe with what it found on the task's target sample. Classes are in the `EmbeddedTask`'s order.

    Attributes
    ----------
    ballots, unadapted
        The probabilities by each voter, and by the source's learners alone.
    voted, refined
        The probabilities before the refiners and after them.
    held_out, shares, shifted
        As in `Poll`.
    """

    model: RefinedVote
    task: EmbeddedTask
    ballots: Array
    unadapted: Array
    voted: Array
    refined: Array
    held_out: LabelledRows
    shares: Array
    shifted: bool


def adapt(task: EmbeddedTask, recipe: Recipe) -> Adaptation:
    sources = [task.source, *_single_sources(task)]
    found = _pooled([poll(source, task, recipe) for source in sources], sources)
    model = RefinedVote(task.embedding, found.vote, found.unadapted, found.aligner, [], task.class_order)
    if not len(task.target.embedded):
        nothing = np.zeros((0, len(task.classes)))
        return Adaptation(model, task, nothing[None], nothing, nothing, nothing, found.held_out, found.shares, False)

    ballots = found.vote.ballots(task.target)
    vote = _reweighted(found.vote, ballots, task.y_labelled)
    voted = vote.count(ballots)
    source = task.source.at_most(MAX_COMPARED_SOURCE_ROWS, task.seed)
    sample = TargetSample(
        task.target.aligned(found.aligner),
        voted,
        task.y_labelled,
        replace(source, X=task.embedded[source.X]),
        found.shares,
        task.shares is not None,
        found.shifted,
        task.seed,
    )
    refiners = []
    for refiner in map(clone, recipe.refiners):
        if refiner.fit(sample):
            refiners.append(refiner)
            sample = replace(sample, probabilities=refiner.refine(sample.probabilities, sample.X))
    shares = found.shares
    if task.shares is None and (found.shifted or len(task.y_labelled)):
        shares = sample.probabilities.mean(axis=0)
    unadapted = found.unadapted(task.target)
    model = replace(model, vote=vote, refiners=refiners)
    return Adaptation(
        model, task, ballots, unadapted, voted, sample.probabilities, found.held_out, shares, found.shifted
    )


def _single_sources(task: EmbeddedTask) -> list[LabelledRows]:
    """Of several sources, the largest that have every class."""
    origins = task.origins[task.source.X]
    names, sizes = np.unique(origins, return_counts=True)
    if len(names) == 1 or not len(task.target.embedded):
        return []
    largest = [task.source.take(origins == name) for name in names[np.argsort(-sizes, kind="stable")[:MAX_SOURCES]]]
    return [source for source in largest if np.bincount(source.y, minlength=len(task.classes)).min() > 1]


def _pooled(polls: list[Poll], sources: list[LabelledRows]) -> Poll:
    """One poll from that of all sources together, which comes first, and each one's own. The nearer count more."""
    weights = np.array([source.size / (each.distance + 1e-3) for each, source in zip(polls, sources, strict=True)])
    weights /= weights.sum()
    voters = [
        replace(voter, weight=weight * voter.weight)
        for weight, each in zip(weights, polls, strict=True)
        for voter in each.vote.voters
    ]
    return replace(
        polls[0],
        vote=replace(polls[0].vote, voters=voters),
        shares=weights @ np.array([each.shares for each in polls]),
        shifted=polls[int(weights.argmax())].shifted,
    )


def _reweighted(vote: Vote, ballots: Array, y_labelled: Array) -> Vote:
    """Bayesian model averaging on the labelled target rows, tempered because no voter is the true model."""
    if not len(y_labelled):
        return vote
    rows = np.arange(-len(y_labelled), 0)
    log_likelihoods = np.log(ballots[:, rows, y_labelled] + LEAST_PROBABILITY).sum(axis=1)
    return vote.with_weights(softmax(np.log(vote.weights + 1e-12) + log_likelihoods / np.sqrt(len(y_labelled))))
