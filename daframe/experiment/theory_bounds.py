"""The divergences and bounds of Lemma 1: proven where densities are known, and estimated from samples everywhere."""

import numpy as np
import pandas as pd

from daframe import theory
from daframe.arrays import Array
from daframe.core import SparseModel
from daframe.divergences import log_density_ratio
from daframe.errors import DaframeError
from daframe.experiment.context import Run
from daframe.experiment.theory_sample import Margins, TheoryRows, explain
from daframe.similarities import Gaussian, Laplacian, Linear
from daframe.similarities.bilinear import Bilinear
from daframe.similarities.products import ball_factors
from daframe.theory import Bound, Shift

FORMS = ("l1", "chi2")
DIVERGENCES = (*FORMS, "log_chi2")
#: The names under `divergence/` that this module logs, in any run.
DIVERGENCE_NAMES = tuple(
    form + suffix for form in DIVERGENCES for suffix in ("", "_marginal", "_estimate", "_gamma", "_gamma_estimate")
)
BOUNDS = ("bound/l1", "bound/chi2", "bound/l1_estimate", "bound/chi2_estimate")
NO_DENSITIES = "It needs the domains' densities, which this dataset doesn't have: see the estimate."
TOO_FEW = "There are too few rows to estimate a density ratio."
#: The domains overlap too little for χ² if this share of the target lies where the source is RARE times as thin.
OUTSIDE, RARE = 0.1, 20


def divergences(run: Run, sample: TheoryRows) -> Array | None:
    """Log the divergences without the indicator. Return log dT/dS at the sample's target rows, if it can be had."""
    try:
        joint, marginal = _densities(run).shifts()
    except DaframeError as error:
        for pattern in "divergence/{}", "divergence/{}_marginal":
            _absent(run, pattern, str(error))
    else:
        _shift(run, "", joint, "by integration over rows and labels")
        _shift(run, "_marginal", marginal, "by integration over the rows alone, as a method without labels sees it")
    if not sample.comparable:
        _absent(run, "divergence/{}_estimate", TOO_FEW)
        return None
    log_ratio = log_density_ratio(sample.X, sample.X_target, run.task.seed)[1]
    _shift(run, "_estimate", theory.shift_from_ratio(log_ratio), "estimated from the rows alone", _overlap(log_ratio))
    return log_ratio


def bounds(run: Run, model: SparseModel, sample: TheoryRows, margins: Margins, log_ratio: Array | None) -> None:
    """Log the restricted divergences and the bounds, and the table `bound_terms`."""
    found: dict[str, list[Bound]] = {}
    try:
        found |= _proven(run, model)
    except DaframeError as error:
        for pattern in "bound/{}", "divergence/{}_gamma":
            _absent(run, pattern, str(error))
    if log_ratio is None:
        _absent(run, "bound/{}_estimate", TOO_FEW)
    else:
        found |= _estimated(run, margins, log_ratio)
        _restricted_estimates(run, margins, log_ratio[sample.labelled])
    rows = [
        (name, term, value)
        for name, classes in found.items()
        for term, value in pd.DataFrame([bound.terms | bound.inputs for bound in classes]).mean().items()
        if np.isfinite(value)
    ]
    if rows:
        run.result.tables["bound_terms"] = pd.DataFrame(rows, columns=["bound", "term", "value"])


def largest_decision(model: SparseModel) -> float:
    """A proven limit on |h(x)| over all x, for two classes. It is at most 1/γ."""
    similarity, landmarks, coef = model.space.similarities[0], model.space.landmarks, model.coef[0]
    if not similarity.bounded:
        raise DaframeError("It needs a similarity that stays within [−1, 1].")
    # Exact types, since a subclass may compute anything.
    if type(similarity) in (Gaussian, Laplacian):
        return float(max(coef[coef > 0].sum(), -coef[coef < 0].sum()))
    if type(similarity) in (Linear, Bilinear) and coef.size:
        landmarks = similarity.used(landmarks) if isinstance(similarity, Bilinear) else landmarks
        pull = landmarks.T @ (coef * ball_factors(landmarks, similarity.radius_))
        if isinstance(similarity, Bilinear):
            pull = similarity.left_ * (similarity.right_ @ pull)
        return float(np.linalg.norm(pull))
    return float(np.abs(coef).sum())


def _densities(run: Run) -> theory.Densities:
    if run.data.densities is None or run.predictor.preprocessor is not None:
        raise DaframeError(NO_DENSITIES)
    return run.data.densities


def _proven(run: Run, model: SparseModel) -> dict[str, list[Bound]]:
    integrals = _densities(run).integrate(lambda X: model.decision(X)[:, 0], largest_decision(model))
    for domain, loss in ("source", integrals.source_loss), ("target", integrals.target_loss):
        explain(run, f"goodness/{domain}_exact", loss, f"The true mean hinge loss in the {domain}, by integration.")
    _shift(run, "_gamma", integrals.restricted, "by integration over the rows and labels that have a loss")
    found = {"bound/l1": [integrals.l1], "bound/chi2": [integrals.chi2]}
    for name, (bound,) in found.items():
        meaning = "A proven limit on the true mean hinge loss in the target, and so on the error rate there."
        if name == "bound/chi2" and integrals.restricted.log_chi2 > np.log(len(run.task.y)):
            meaning += " The domains overlap too little for the χ² form to be of use."
        too_large = "It is too large for a number, and so vacuous: the domains overlap too little."
        explain(run, name, bound.value, meaning + _vacuous(bound.value), too_large)
    return found


def _estimated(run: Run, margins: Margins, log_ratio: Array) -> dict[str, list[Bound]]:
    """No target label enters, so these mean the same whether or not the run has any."""
    shift = theory.shift_from_ratio(log_ratio)
    losses = theory.hinge(margins.source if margins.held_out is None else margins.held_out)
    epsilons = losses.mean(axis=0)
    in_source = np.maximum(losses.max(axis=0), theory.hinge(margins.source).max(axis=0))
    anywhere = np.maximum(in_source, 1 + np.abs(margins.target_scores).max(axis=0))
    found = {
        "bound/l1_estimate": [theory.lemma1_l1(e, shift, worst) for e, worst in zip(epsilons, anywhere, strict=True)],
        "bound/chi2_estimate": [
            theory.lemma1_chi2(e, shift, worst) for e, worst in zip(epsilons, in_source, strict=True)
        ],
    }
    for name, classes in found.items():
        value = float(np.mean([bound.value for bound in classes]))
        meaning = (
            "An estimate, not a guarantee, of a limit on the target's mean hinge loss"
            f"{', averaged over the classes' if len(classes) > 1 else ''}. It assumes that a given row has the same "
            "label in both domains."
        )
        if margins.held_out is None:
            meaning += " No source rows were held out, so its source loss may be optimistic."
        if name == "bound/chi2_estimate":
            meaning += _overlap(log_ratio)
        if value < (measured := run.result.metrics.get("goodness/target", 0)):
            meaning += f" The measured loss, {measured:.3g}, is above it: an assumption fails, or the sample is small."
        explain(run, name, value, meaning + _vacuous(value))
    return found


def _restricted_estimates(run: Run, margins: Margins, log_ratio: Array) -> None:
    if not log_ratio.size:
        _absent(run, "divergence/{}_gamma_estimate", "Which target rows have a loss is unknown without their labels.")
        return
    # Averaged over the classes, as the losses are.
    ratios = np.broadcast_to(log_ratio[:, None], margins.target.shape)
    shift = theory.shift_from_ratio(ratios, margins.target < 1)
    _shift(run, "_gamma_estimate", shift, "estimated on the labelled target rows that have a loss")


def _shift(run: Run, suffix: str, shift: Shift, how: str, caveat: str = "") -> None:
    meaning = f"The share of the target's mass that is in excess of the source's, from 0 to 1, {how}."
    explain(run, f"divergence/l1{suffix}", shift.l1, meaning)
    meaning = f"The mean squared excess of the target's density over the source's, relative to it, {how}."
    too_large = f"It is too large for a number: about e^{shift.log_chi2:.0f}."
    explain(run, f"divergence/chi2{suffix}", shift.chi2, meaning + caveat, too_large)
    meaning = "The logarithm of the χ² divergence, which is a number also where that overflows."
    explain(run, f"divergence/log_chi2{suffix}", shift.log_chi2, meaning, "The χ² divergence is 0 or infinite.")


def _overlap(log_ratio: Array) -> str:
    outside = np.mean(log_ratio > np.log(RARE))
    if outside < OUTSIDE:
        return ""
    return (
        f" The domains overlap too little for χ²: {outside:.0%} of the target rows lie where the source has almost "
        "none, so the true value may be far larger."
    )


def _vacuous(value: float) -> str:
    return " It is vacuous: from 1 up, it says nothing about the error rate." if value >= 1 else ""


def _absent(run: Run, pattern: str, why: str) -> None:
    forms = DIVERGENCES if pattern.startswith("divergence/") else FORMS
    run.result.absent |= {pattern.format(form): why for form in forms}
