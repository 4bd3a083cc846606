"""Goodness, worst margin, divergences and bounds: plain functions of arrays."""

from daframe.theory.bounds import Bound, lemma1_chi2, lemma1_l1, theorem2
from daframe.theory.densities import Densities, Rotated
from daframe.theory.good import (
    GAMMAS,
    goodness,
    goodness_curve,
    hinge,
    landmark_count_01,
    landmark_count_hinge,
    landmark_distribution,
    signed_margins,
)
from daframe.theory.shift import Shift, finite_shift, shift_from_ratio
from daframe.theory.worst import fit_tail, rademacher, simple_worst_margin, theorem3, worst_margin

__all__ = [
    "GAMMAS",
    "Bound",
    "Densities",
    "Rotated",
    "Shift",
    "finite_shift",
    "fit_tail",
    "goodness",
    "goodness_curve",
    "hinge",
    "landmark_count_01",
    "landmark_count_hinge",
    "landmark_distribution",
    "lemma1_chi2",
    "lemma1_l1",
    "rademacher",
    "shift_from_ratio",
    "signed_margins",
    "simple_worst_margin",
    "theorem2",
    "theorem3",
    "worst_margin",
]
