"""What one source says about the target, under each account of how the two differ."""

from dataclasses import dataclass

import numpy as np

from daframe.arrays import Array, Matrix
from daframe.transfer.alignment import (
    ROWS_TO_COMPARE,
    discrepancy,
    match_axes,
    match_covariance,
    match_moments,
    remoteness,
    rotated,
    separation,
)
from daframe.transfer.embedding import Embedding, sphere
from daframe.transfer.learners import EAGER, Learners, unprojected
from daframe.transfer.sample import Sample
from daframe.transfer.shares import estimate_shares, pull, tilt

#: The learners that judge each view of the target.
PANELS = {
    "unaligned": ("plain", "kernel"),
    "moments": ("angular", "smooth"),
    "covariance": ("angular", "kernel"),
    "axes": ("angular", "kernel"),
}
#: A rigid turn is tried where there are this many rows for each entry of its matrix. It votes only if it brings the
#: target this much closer to the source than any other view does, and then it has most of the vote.
ROWS_PER_ANGLE, MUCH_CLOSER = 5, 0.75
#: With fewer rows than this in a domain, nothing is inferred about a shift.
MIN_ROWS = 10
#: Under a shift, a learner's vote falls by a factor e for this much more error on the source.
TOLERANCE = 0.1
#: The unaligned view's part of the vote where the domains are far apart and where they overlap.
APART, OVERLAPPING = 0.2, 0.7
#: The separation, and the remoteness, halfway between those two.
SEPARATED, REMOTE = 2.3, 3.0


@dataclass(frozen=True)
class Votes:
    """Class probabilities by several experts.

    Attributes
    ----------
    probabilities, weights
        One array of rows × classes, and one weight, an expert.
    shares
        The target's class shares, as given or estimated.
    shifted
        Whether the domains differ by more than their class shares.
    distance
        The squared maximum mean discrepancy that the shares leave.
    embedding
        Of target rows: it includes the matching of their moments to the source's.
    unadapted
        The probabilities by a logistic regression that knows nothing of the target.
    held_out
        The source's own probabilities, by leave-one-out.
    gamma
        The kernel's sharpness that suits the source.
    directions
        Where the embedding is a projection, the weights of the logistic regression on all columns.
    """

    probabilities: Array
    weights: Array
    shares: Array
    shifted: bool
    distance: float
    embedding: Embedding
    unadapted: Array
    held_out: Array
    gamma: float
    directions: Array | None


@dataclass(frozen=True)
class Question:
    """The rows X to judge, of which the first `n_target` are a sample of the target, with its `shares` if known."""

    X: Matrix
    embedding: Embedding
    n_target: int
    shares: Array | None
    align: bool
    seed: int


def vote(source: Sample, question: Question) -> Votes:
    """One source's answer.

    Nothing unlabelled can tell a moved measurement, which alignment undoes, from a moved population, where it does
    harm. Both accounts vote. The second assumes that the source covers the target, so it counts as far as they overlap.
    """
    n_target = question.n_target if min(question.n_target, source.size) >= MIN_ROWS else 0
    rows, asked, shares = question.embedding(source.X), question.embedding(question.X), question.shares
    if shares is None:
        shares = estimate_shares(source, rows, asked[:n_target]) if n_target else source.shares
    weights = source.weights_for(shares)
    centre = weights @ rows
    rows, asked = rows - centre, asked - centre
    target, views = asked[:n_target], {"unaligned": asked}
    embedding = aligning = question.embedding.then(np.ones(1), -centre)
    if n_target and question.align:
        factors, offset = match_moments(rows, weights, target, 1 / source.size + 1 / n_target)
        aligning, views["moments"] = embedding.then(factors, offset), asked * factors + offset
        views["covariance"] = match_covariance(rows, weights, target)(asked)
        views |= _turned(rows, weights, views, n_target, question.seed)

    learners = Learners(source, rows, views.get("moments", asked), question.seed)
    distance, shifted = 0.0, False
    if n_target:
        shares, distance, shifted = _test_shift(source, learners, target, shares, known=question.shares is not None)
    if not shifted:
        learners.narrow(*EAGER)
    unaligned, directions = learners.predict(asked), None
    if embedding.basis is not None:
        unaligned["plain"], directions = unprojected(source, embedding.scaling, question.X, question.seed)
    least = min(learner.error for learner in learners.all.values())
    # Without a shift the source's error is the error, and only its sampling noise excuses a worse learner.
    merits = learners.merits(tuple(unaligned), np.sqrt((least * (1 - least) + 0.01) / source.size))
    held_out = np.tensordot(merits, np.array([learner.held_out for learner in learners.all.values()]), 1)

    ratios = shares / source.shares
    if shifted:
        trusts = _trusts(source, rows, target, question.seed) if question.align else {"unaligned": 1.0}
        if "axes" in views:
            trusts = {view: trust / 4 for view, trust in trusts.items()} | {"axes": 3 / 4}
        # A moved population changes the shares but not the probabilities, and label shift changes both: halfway.
        experts = [tilt(unaligned[name], ratios**0.5) for name in PANELS["unaligned"]]
        for view in list(views)[1:]:
            answers = learners.predict(views[view])
            experts += [tilt(answers[name], ratios) for name in PANELS[view]]
        if question.shares is not None:
            experts = [pull(each, shares, firmness=1, steps=50, n_rows=n_target) for each in experts]
        merits = np.concatenate([trusts[view] * learners.merits(PANELS[view], TOLERANCE) for view in views])
    else:
        experts = [tilt(answer, ratios) for answer in unaligned.values()]
    return Votes(
        probabilities=np.array(experts),
        weights=merits,
        shares=shares,
        shifted=shifted,
        distance=distance,
        embedding=aligning if shifted else embedding,
        unadapted=unaligned["plain"],
        held_out=held_out,
        gamma=learners.features.gamma,
        directions=directions,
    )


def _turned(rows: Array, weights: Array, views: dict[str, Array], n_target: int, seed: int) -> dict[str, Array]:
    """The view `axes`, if a rigid turn fits much better than the other views."""
    if rows.shape[1] ** 2 * ROWS_PER_ANGLE > min(n_target, ROWS_TO_COMPARE):
        return {}
    turned = match_axes(rows, weights, views["unaligned"][:n_target], seed)(views["unaligned"])
    own, *others = (remoteness(rows, view[:n_target], seed) for view in (turned, *views.values()))
    return {"axes": turned} if own < MUCH_CLOSER * min(others) else {}


def _test_shift(
    source: Sample, learners: Learners, target: Array, shares: Array, known: bool
) -> tuple[Array, float, bool]:
    """The shares, the discrepancy that they leave, and whether it is significant.

    Pure label shift is tried first, with the shares that a classifier's mean output gives: those are the more precise
    where it holds.
    """
    features, kernel = learners.features(sphere(target)), learners.all["kernel"]
    if not known:
        alone = estimate_shares(source, kernel.held_out, kernel.predict(features), drifts=False)
        distance, shifted = discrepancy(source, learners.source_features, features, alone)
        if not shifted:
            return alone, distance, False
    return shares, *discrepancy(source, learners.source_features, features, shares)


def _trusts(source: Sample, rows: Array, target: Array, seed: int) -> dict[str, float]:
    """Each view's part of the vote."""
    remote = remoteness(rows, target, seed)
    # The more columns there are, the more of them can tell the domains apart without bearing on the class.
    gap = max(separation(source, rows, target) / (SEPARATED * rows.shape[1] ** (1 / 6)), remote / REMOTE)
    least = APART / max(1, remote / REMOTE / 2)  # Far beyond the source, its classifiers only guess.
    unaligned = least + (OVERLAPPING - least) / (1 + min(gap, 100) ** 6)
    # A full linear map has many ways to go wrong, and nothing to mend where the target lies among the source's rows.
    covariance = (1 - unaligned) * (0.8 if rotated(rows, target) else 0.2) * float(np.clip(remote - 1, 0, 1))
    return {"unaligned": unaligned, "moments": 1 - unaligned - covariance, "covariance": covariance}
