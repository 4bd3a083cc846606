"""What one source says about the target: its learners vote under each account of how the two differ."""

from dataclasses import dataclass, replace

import numpy as np
from sklearn.base import clone

from daframe.aligners import Aligner, Identity
from daframe.arrays import Array
from daframe.errors import DaframeError
from daframe.methods.adaptive.embedded_task import EmbeddedTask
from daframe.methods.adaptive.label_shift import LabelShift
from daframe.methods.adaptive.panel import Panel, Trainer
from daframe.methods.adaptive.recipe import Recipe
from daframe.methods.adaptive.vote import Vote, Voter
from daframe.probabilities import fit_class_weights, reweigh
from daframe.registry import name_of
from daframe.samples import DomainPair, LabelledRows

#: With fewer rows than this in a domain, nothing is inferred about a shift.
MIN_ROWS = 10
MAX_COMPARED_SOURCE_ROWS = 4000
#: An aligner with less of the vote than this is left out, which spares fitting and asking learners for it.
LEAST_PART = 0.1
#: From this R² up, a change of the class shares that explains the whole shift is corrected for in full.
SUFFICIENT_SKILL = 0.4
#: From this R² up, so is one that explains only how the probabilities shifted.
AMPLE_SKILL = 0.6
#: Learners disagree widely if this share of the rows lies between the class shares that they expect.
WIDE_GAP = 0.2


@dataclass(frozen=True)
class Poll:
    """One source's answer.

    Attributes
    ----------
    vote, unadapted
        The voters for the target, and those that would do for new rows of the source.
    held_out
        The unadapted vote's probabilities of held-out source rows, in place of those rows.
    shares
        The target's class shares, as given or estimated.
    shifted, distance
        Whether the domains differ by more than their class shares, and the squared maximum mean discrepancy left.
    aligner
        The best-supported map of the target onto the source, if any, whether or not it votes.
    """

    vote: Vote
    unadapted: Vote
    held_out: LabelledRows
    shares: Array
    shifted: bool = False
    distance: float = 0.0
    aligner: Aligner | None = None


def poll(source: LabelledRows, task: EmbeddedTask, recipe: Recipe) -> Poll:
    """`source.X` holds indices into the task's labelled rows."""
    compared = source.at_most(MAX_COMPARED_SOURCE_ROWS, task.seed)
    compared = replace(compared, X=task.embedded[compared.X])
    pair = DomainPair(compared, task.target.embedded, task.seed, task.embedding.projects)
    comparable = min(len(pair.target), source.size) >= MIN_ROWS
    trainer = Trainer(source, task, recipe, pair.apartness if comparable else 0.0)
    panel = trainer.panel()
    if not panel.members:
        names = ", ".join(map(name_of, recipe.learners))
        raise DaframeError(f"No learner could use these {len(source.y):,} rows: {names} abstained. Add `logistic`.")
    stacked = panel.stacked()
    unadapted = Vote([Voter(each.learner, each.form) for each in panel.members]).with_weights(stacked)
    held_out = replace(panel.checked, X=panel.held_out(stacked))
    if not comparable:
        shares = source.shares if task.shares is None else task.shares
        return Poll(_corrected(unadapted, shares / source.shares), unadapted, held_out, shares)

    ballots = unadapted.ballots(task.target)
    probabilities = DomainPair(held_out, unadapted.count(ballots), task.seed)
    shares = _estimated_shares(recipe, pair, probabilities) if task.shares is None else task.shares
    distance, shifted = pair.discrepancy(shares)
    # To a weak classifier, any move of the population looks like a large change of the shares.
    trust = recipe.share_trust * held_out.skill(held_out.X) if task.shares is None else np.inf
    if not shifted:
        part = min(1, trust / SUFFICIENT_SKILL) ** 2
        if task.shares is None:
            part *= LabelShift.fit(probabilities).unrefuted()
        vote = _corrected(unadapted, (shares / source.shares) ** part)
        shares = shares if part == 1 else vote(task.target).mean(axis=0)
        return Poll(vote, unadapted, held_out, shares, False, distance)

    # If the population moved, the source's rule holds.
    pair = replace(pair, source=pair.source.with_shares(shares))
    unadapted = unadapted.with_weights(_weights_under_shift(panel, recipe))
    population = _extrapolating(unadapted, ballots, recipe.extrapolation * (1 - pair.apartness))
    predicted = population.count(ballots).mean(axis=0)
    # An estimate that falls short of the change which the rule predicts has only put that change down to drift.
    goes_further = (shares - predicted) * (predicted - source.shares) > 0
    correction = np.where(goes_further, shares / predicted, 1) ** min(1, trust)
    if task.shares is None and trust >= SUFFICIENT_SKILL:
        # The shares may have changed beside a shift that the classes don't depend on, such as a text's subject.
        label_shift = LabelShift.fit(probabilities)
        part = label_shift.established() * np.interp(trust, (SUFFICIENT_SKILL, AMPLE_SKILL), (0, 1))
        correction = correction ** (1 - part) * (label_shift.shares / source.shares) ** part
    population = _corrected(population, correction)

    # If the measurements moved, each aligner undoes that in its own way.
    aligners, parts = _weighed_aligners(recipe, pair)
    voters: list[Voter] = []
    for aligner, part in zip(aligners, parts, strict=True):
        if part < min(LEAST_PART, parts.max()):
            continue
        if isinstance(aligner, Identity):
            voters += [replace(voter, weight=part * voter.weight) for voter in population.voters]
        elif (aligned := trainer.panel(aligned=True)).members:
            for member, weight in zip(aligned.members, _weights_under_shift(aligned, recipe), strict=True):
                voters.append(Voter(member.learner, member.form, aligner, shares / source.shares, part * weight))
    vote = Vote(voters or population.voters)
    vote = vote.with_weights(vote.weights)
    if task.shares is not None:
        vote = _held_to_shares(vote, task)
    else:
        moved = sum(voter.weight for voter in vote.voters if voter.aligner is None)
        shares = moved * population(task.target).mean(axis=0) + (1 - moved) * shares
    ranked = (aligners[index] for index in np.argsort(-parts, kind="stable") if parts[index] > 0)
    best = next((aligner for aligner in ranked if not isinstance(aligner, Identity)), None)
    return Poll(vote, unadapted, held_out, shares, True, distance, best)


def _estimated_shares(recipe: Recipe, rows: DomainPair, probabilities: DomainPair) -> Array:
    shares = np.asarray(recipe.quantifier.estimate(rows, probabilities), dtype=float)
    if shares.shape != (rows.source.n_classes,) or not (shares.min() >= 0 and abs(shares.sum() - 1) < 1e-6):
        raise DaframeError(f"{name_of(recipe.quantifier)} must give one share a class, summing to 1, not {shares}.")
    return reweigh(shares)


def _weights_under_shift(panel: Panel, recipe: Recipe) -> Array:
    """What is best on the source needn't be on the target, so every capable learner keeps a part."""
    return (1 - recipe.hedging) * panel.stacked() + recipe.hedging * panel.hedged(recipe.tolerance)


def _extrapolating(vote: Vote, ballots: Array, part: float) -> Vote:
    """Up to `part` of the vote goes to the learners that extrapolate, as far as they expect other class shares.

    The target then lies beyond the source in a direction that matters, where the source's held-out rows can't judge.
    """
    weights = vote.weights * [voter.learner.extrapolates for voter in vote.voters]
    if not weights.any():
        return vote
    weights /= weights.sum()
    gap = np.abs((weights - vote.weights) @ ballots.mean(axis=1)).sum() / 2
    part *= min(1, gap / WIDE_GAP)
    return vote.with_weights((1 - part) * vote.weights + part * weights)


def _weighed_aligners(recipe: Recipe, pair: DomainPair) -> tuple[list[Aligner], Array]:
    """The fitted aligners, and each one's part of the vote."""
    aligners, odds = [clone(aligner) for aligner in recipe.aligners], []
    for aligner in aligners:
        aligner.fit(pair)
        if not 0 <= (evidence := aligner.evidence(pair)) <= 1:
            raise DaframeError(f"{name_of(aligner)} must give evidence from 0 to 1, not {evidence!r}.")
        odds.append(aligner.weight * evidence)
    if not sum(odds):
        return [Identity()], np.ones(1)
    return aligners, np.array(odds) / sum(odds)


def _corrected(vote: Vote, class_weights: Array) -> Vote:
    return replace(vote, voters=[replace(voter, class_weights=class_weights) for voter in vote.voters])


def _held_to_shares(vote: Vote, task: EmbeddedTask) -> Vote:
    """Each voter with the prior correction that makes its probabilities average to the known shares."""
    assert task.shares is not None
    voters = [
        replace(voter, class_weights=voter.class_weights * fit_class_weights(ballot, task.shares))
        for voter, ballot in zip(vote.voters, vote.ballots(task.target), strict=True)
    ]
    return replace(vote, voters=voters)
