"""What is believed of the target rows' classes, and how much there is to doubt it."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax

from daframe.arrays import Array
from daframe.methods.adaptive.adaptation import Adaptation
from daframe.methods.adaptive.calibration import Calibration
from daframe.methods.adaptive.clusters import Clusters
from daframe.methods.adaptive.expected import angle
from daframe.probabilities import fit_class_weights, fit_sharpness, reweigh

#: A vote that claims certainty is read as giving the other classes this much.
LEAST_PROBABILITY = 1e-4
#: With labelled target rows the refiners bring evidence of their own, and have at least this part of the posterior.
LABELLED_PART = 0.3
#: An assessed classifier's own part. It falls to 1/e of that where it differs from the vote by this total variation.
OWN_PART, FAR_APART = 0.7, 0.3
#: Where only a model's probabilities are known, the doubt for each unit of `Calibration.movement`.
MOVEMENT = 0.6
#: The factor on `Constants.unseen` where the domains differ.
UNDER_SHIFT = 1.5


@dataclass(frozen=True)
class Constants:
    """`python benchmarks/estimate.py` fits these anew. The first five shape the posterior, and the others the doubt.

    Attributes
    ----------
    other_shares
        Under a shift, the part of the posterior that takes the other account of the class shares.
    overruled, mixed, independence
        The refiners' part falls to 1/e at this much of either of the first two measures of `Clusters`, and rises to
        1 − 1/e at this much of the third.
    noise
        The part that knows nothing of a row, for each unit of the voters' dissent.
    unseen
        The doubt without any sign of trouble, as a changed rule leaves no sign.
    ambiguity, change
        The doubt for each unit of the accuracy's dependence on whether the shares changed, and of its change from the
        source's.
    """

    other_shares: float = 0.3
    overruled: float = 0.6
    mixed: float = 0.3
    independence: float = 0.25
    noise: float = 2.0
    unseen: float = 0.065
    ambiguity: float = 0.55
    change: float = 0.5


FITTED = Constants()


@dataclass(frozen=True)
class Posterior:
    """Classes are in the task's order.

    Attributes
    ----------
    probabilities
        Of each row's true class, times the row's weight.
    doubt
        How far the accuracy's interval would reach below it however many rows there were, as an `angle`.
    source_cv, source_size
        The accuracy on held-out rows of the source, and their number.
    size
        The number of rows that has the sampling noise of those and the target's together.
    unadapted
        Each row's class without adapting, if anything was adapted.
    upside
        More doubt on the good side alone, as the refiners may be wholly right.
    shares_doubt
        The part of the doubt that is about the class shares, which some metrics don't depend on.
    """

    probabilities: Array
    doubt: float
    source_cv: float
    source_size: float
    size: float
    unadapted: Array | None = None
    upside: float = 0.0
    shares_doubt: float = 0.0


def from_source(adaptation: Adaptation) -> Posterior:
    """The labels of the held-out source rows, for a model that has no target."""
    held_out, in_order = adaptation.held_out, np.argsort(adaptation.task.class_order)
    labels = (held_out.indicators * held_out.counts[:, None])[:, in_order]
    return Posterior(labels, 0.0, _source_cv(adaptation), held_out.size, held_out.size)


@dataclass(frozen=True)
class Accounts:
    """What the target rows' classes would be under each account of the shift, and the signs that weigh those.

    Attributes
    ----------
    voted, other_shares, refined
        The calibrated vote; the same under the account of the class shares that it didn't take; and after the
        refiners, if any apply. That account is a pure label shift or, if the vote took that, the source's rule.
    final
        Each row's class after the refiners.
    clusters
        The evidence for those classes, if any refiner applies.
    dissent
        Under a shift, the weighted share of the voters' classes that differ from the vote's.
    unaligned
        The part of the vote that takes the rows as they are.
    """

    voted: Array
    other_shares: Array
    refined: Array | None
    final: Array
    clusters: Clusters | None
    unadapted: Array
    dissent: float
    unaligned: float
    shifted: bool
    shares_known: bool
    labelled: bool
    source_cv: float
    source_size: float

    @classmethod
    def of(cls, adaptation: Adaptation) -> "Accounts":
        """For the unlabelled rows of the adaptation's target sample."""
        task, held_out = adaptation.task, adaptation.held_out
        n, in_order = len(task.target_rows), np.argsort(task.class_order)
        # A mean of several learners' probabilities is less confident than it could be.
        sharpness = fit_sharpness(_log(held_out.X), held_out.y, held_out.counts)
        voted, refined = (softmax(sharpness * _log(p[:n]), axis=1) for p in (adaptation.voted, adaptation.refined))
        other_shares, voters = voted, adaptation.model.vote.voters
        unaligned = sum(voter.weight for voter in voters if voter.aligner is None)
        if adaptation.shifted and task.shares is None:
            calibration = Calibration.fit(held_out.X, held_out.indicators * held_out.counts[:, None])
            shares = calibration.label_shift(adaptation.unadapted[:n], voted.mean(axis=0))
            # Where the measurements moved, the classes of the rows as they are say nothing of the shares.
            other_shares = _mixed(voted, held_to(voted, shares), unaligned)
        elif task.shares is None:
            other_shares = softmax(sharpness * _log(adaptation.unadapted[:n]), axis=1)
        ballots, final = adaptation.ballots[:, :n].argmax(axis=2), refined.argmax(axis=1)
        dissent = float(adaptation.model.vote.weights @ (ballots != voted.argmax(axis=1)).mean(axis=1))
        clusters = None
        if adaptation.model.refiners:
            clusters = Clusters.of(task.target.aligned(adaptation.model.aligner)[:n], voted, final, task.seed)
        return cls(
            voted[:, in_order],
            other_shares[:, in_order],
            refined[:, in_order] if adaptation.model.refiners else None,
            task.class_order[final],
            clusters,
            task.class_order[adaptation.unadapted[:n].argmax(axis=1)],
            dissent if adaptation.shifted else 0.0,
            unaligned,
            adaptation.shifted,
            task.shares is not None,
            len(task.y_labelled) > 0,
            _source_cv(adaptation),
            held_out.size,
        )

    def posterior(self, constants: Constants = FITTED) -> Posterior:
        believed = _mixed(self.voted, self.other_shares, constants.other_shares * self.shifted)
        believed = _mixed(believed, believed.mean(axis=0), 1 - np.exp(-constants.noise * self.dissent))
        upside = 0.0
        if self.refined is not None:
            part = self._refiners_part(constants)
            believed = _mixed(believed, self.refined, part)
            upside = part * _gap(believed, self.refined, self.final)
        shares_doubt = constants.ambiguity * _gap(self.voted, self.other_shares, self.final)
        doubt = (
            constants.unseen * (UNDER_SHIFT if self.shifted else 1)
            + shares_doubt
            + constants.change * abs(angle(accuracy(believed, self.final)) - angle(self.source_cv))
        )
        size = _joint_size(self.source_size, len(believed))
        return Posterior(
            believed, float(doubt), self.source_cv, self.source_size, size, self.unadapted, upside, shares_doubt
        )

    def _refiners_part(self, constants: Constants) -> float:
        assert self.clusters is not None
        against = np.hypot(self.clusters.overruled / constants.overruled, self.clusters.mixed / constants.mixed)
        independent = 1 - np.exp(-((self.clusters.independence / constants.independence) ** 2))
        return max(float(independent * np.exp(-(against**2))), LABELLED_PART * self.labelled)

    def combined(self, own: Posterior, constants: Constants = FITTED) -> Posterior:
        """A classifier's own posterior, averaged with that of a vote that was fitted to its held-out rows.

        The classifier learnt from more rows, and the vote knows of the shift. As far as the vote holds that the
        measurements moved, or the two are far apart, the classifier's probabilities say nothing.
        """
        # These voters learnt from few rows, so their dissent is a doubt but no error of the classifier's.
        voted, believed = self.posterior(replace(constants, noise=0)), own.probabilities
        if self.shares_known or not self.shifted:
            believed = held_to(believed, voted.probabilities.mean(axis=0))
        apart = np.abs(believed - voted.probabilities).sum(axis=1).mean() / 2
        own_part = OWN_PART * self.unaligned * np.exp(-((apart / FAR_APART) ** 2))
        believed = _mixed(voted.probabilities, believed, own_part)
        return replace(
            own, probabilities=believed, doubt=self.posterior(constants).doubt, shares_doubt=voted.shares_doubt
        )


def from_scores(
    calibration: Calibration,
    probabilities: Array,
    source_cv: float,
    source_size: float,
    shifted: bool = True,
    constants: Constants = FITTED,
) -> Posterior:
    """From a model's probabilities alone. `shifted` is false if the rows are known to be like the calibration's."""
    believed, doubt, shares_doubt = calibration(probabilities), 0.0, 0.0
    if shifted:
        other_shares = held_to(believed, calibration.label_shift(probabilities, believed.mean(axis=0)))
        shares_doubt = constants.ambiguity * _gap(believed, other_shares, believed.argmax(axis=1))
        doubt = UNDER_SHIFT * constants.unseen + shares_doubt + MOVEMENT * calibration.movement(probabilities)
        believed = _mixed(believed, other_shares, constants.other_shares)
    size = _joint_size(source_size, len(believed))
    return Posterior(believed, doubt, source_cv, source_size, size, shares_doubt=shares_doubt)


def accuracy(believed: Array, classes: Array) -> float:
    return float(believed[np.arange(len(classes)), classes].mean())


def held_to(probabilities: Array, shares: Array) -> Array:
    return reweigh(probabilities, fit_class_weights(probabilities, shares))


def _log(probabilities: Array) -> Array:
    return np.log(probabilities + LEAST_PROBABILITY)


def _mixed(first: Array, second: Array, part: float) -> Array:
    return (1 - part) * first + part * second


def _gap(first: Array, second: Array, classes: Array) -> float:
    return float(abs(angle(accuracy(first, classes)) - angle(accuracy(second, classes))))


def _joint_size(source_size: float, target_size: int) -> float:
    return 1 / (1 / source_size + 1 / target_size)


def _source_cv(adaptation: Adaptation) -> float:
    held_out = adaptation.held_out
    return float(held_out.mean(held_out.X.argmax(axis=1) == held_out.y))
