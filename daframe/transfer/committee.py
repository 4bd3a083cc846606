"""What one source says about the target, under each account of how the two differ."""

from dataclasses import dataclass

import numpy as np

from daframe.arrays import Array
from daframe.transfer.alignment import discrepancy, match_covariance, match_moments, remoteness, separation
from daframe.transfer.embedding import sphere
from daframe.transfer.learners import Learners
from daframe.transfer.sample import Sample
from daframe.transfer.shares import estimate_shares, tilt

#: The learners that judge each view of the target.
PANELS = {
    "unaligned": ("plain", "kernel"),
    "moments": ("angular", "smooth"),
    "covariance": ("angular", "kernel"),
}
#: Under a shift, a learner's vote falls by a factor e for this much more error on the source.
TOLERANCE = 0.1
#: The unaligned view's part of the vote where the domains are far apart and where they overlap.
APART, OVERLAPPING = 0.2, 0.7
#: The separation, and the remoteness, halfway between those two.
SEPARATED, REMOTE = 3.3, 3.0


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
    aligned
        The rows on the sphere, after the moments were matched.
    unadapted
        Their probabilities by a logistic regression that knows nothing of the target.
    held_out
        The source's own probabilities, by leave-one-out.
    gamma
        The kernel's sharpness that suits the source.
    """

    probabilities: Array
    weights: Array
    shares: Array
    shifted: bool
    distance: float
    aligned: Array
    unadapted: Array
    held_out: Array
    gamma: float


def vote(
    source: Sample, rows: Array, asked: Array, n_target: int, given: Array | None, align: bool, seed: int
) -> Votes:
    """The votes on the embedded rows `asked`, of which the first `n_target` are a sample of the target.

    Nothing unlabelled can tell a moved measurement, which alignment undoes, from a moved population, where it does
    harm. Both accounts vote. The second assumes that the source covers the target, so it counts as far as they overlap.
    """
    shares, target = source.shares if given is None else given, asked[:n_target]
    views = {"unaligned": asked}
    if n_target:
        shares = estimate_shares(source, rows, target) if given is None else given
        weights = source.weights_for(shares)
        centre = weights @ rows
        rows, asked, target = rows - centre, asked - centre, target - centre
        views = {"unaligned": asked}
        if align:
            views["moments"] = match_moments(rows, weights, target, 1 / source.size + 1 / n_target)(asked)
            views["covariance"] = match_covariance(rows, weights, target)(asked)
    aligned = views.get("moments", asked)
    learners = Learners(source, rows, aligned, seed)

    names = tuple(learners.all)
    unaligned = np.array(learners.predict(asked, names))
    errors = {name: learner.error for name, learner in learners.all.items()}
    least = min(errors.values())
    # Without a shift the source's error is the error, and only its sampling noise excuses a worse learner.
    merits = np.exp((least - np.array(list(errors.values()))) / np.sqrt((least * (1 - least) + 0.01) / source.size))
    merits /= merits.sum()
    held_out = np.tensordot(merits, np.array([learner.held_out for learner in learners.all.values()]), 1)
    unadapted = unaligned[names.index("plain")]

    distance, shifted = 0.0, False
    if n_target:
        features = learners.features(sphere(target))
        kernel = learners.all["kernel"]
        alone = given
        if alone is None:
            alone = estimate_shares(source, kernel.held_out, kernel.predict(features), drifts=False)
        distance, shifted = discrepancy(source, learners.source_features, features, alone)
        if shifted and given is None:
            distance, shifted = discrepancy(source, learners.source_features, features, shares)
        else:
            shares = alone
    ratios = shares / source.shares
    if not shifted:
        return Votes(
            tilt(unaligned, ratios),
            merits,
            shares,
            False,
            distance,
            sphere(asked),
            unadapted,
            held_out,
            learners.features.gamma,
        )

    gap = max(separation(source, rows, target) / SEPARATED, remoteness(rows, target, seed) / REMOTE)
    trust = APART + (OVERLAPPING - APART) / (1 + min(gap, 100) ** 6) if align else 1.0
    probabilities, parts = [], []
    for view, seen in views.items():
        panel = PANELS[view]
        # A moved population changes the shares but not the probabilities, and label shift changes both: halfway.
        factors, part = (ratios**0.5, trust) if view == "unaligned" else (ratios, (1 - trust) / 2)
        merit = np.exp([(least - errors[name]) / TOLERANCE for name in panel])
        probabilities += [tilt(each, factors) for each in learners.predict(seen, panel)]
        parts += list(part * merit / merit.sum())
    return Votes(
        np.array(probabilities),
        np.array(parts),
        shares,
        True,
        distance,
        sphere(aligned),
        unadapted,
        held_out,
        learners.features.gamma,
    )
