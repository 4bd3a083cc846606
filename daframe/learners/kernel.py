"""Kernel ridge regression of the class indicators."""

from dataclasses import replace

import numpy as np
from scipy.special import softmax

from daframe.arrays import Array, Matrix, chunks, sample_rows
from daframe.learners.base import Learner, Training
from daframe.probabilities import fit_sharpness
from daframe.registry import register
from daframe.samples import LabelledRows
from daframe.samples.kernels import Nystroem, Ridge, RidgeFit, gaussian, sphere
from daframe.settings import check_counts, check_positive

PENALTIES = (0.01, 0.1, 1.0, 10.0)
GAMMAS = (1.0, 4.0, 16.0, 64.0, 256.0)
#: Beside other learners, it abstains from a source of which it would see less than this part.
LEAST_SHARE = 0.08
#: The width is chosen on this many rows and centres.
ROWS_FOR_WIDTH, CENTRES_FOR_WIDTH = 1000, 200


@register("learner", "kernel")
class Kernel(Learner):
    """A Gaussian kernel ridge regression on the unit sphere, tuned and calibrated by leave-one-out.

    Parameters
    ----------
    centres
        The rows of both domains that the kernel is approximated from (Nyström).
    max_rows
        The source rows that it learns from at most.
    gain
        The part of the loss that a narrower kernel must save to be chosen, as it suffers more from a shift.
    penalty_apart
        The least ridge penalty where the domains lie apart. Away from the source's rows, a close fit to them misleads.
    weight
        Its part of the vote, relative to the other learners, where the source says little about the target.
    """

    def __init__(
        self,
        centres: int = 500,
        max_rows: int = 4000,
        gain: float = 0.1,
        penalty_apart: float = 3.0,
        weight: float = 0.25,
    ) -> None:
        self.centres = centres
        self.max_rows = max_rows
        self.gain = gain
        self.penalty_apart = penalty_apart
        self.weight = weight

    def check(self) -> None:
        check_counts(self, "centres", "max_rows")
        check_positive(self, "gain", "penalty_apart", zero=True)

    def fit(self, training: Training) -> None:
        self._fit(training, training.source.draw(self.max_rows, training.seed))

    def fit_held_out(self, training: Training) -> Array | None:
        source, wanted = training.source, training.held_out_rows
        if training.best_skill > 0 and self.max_rows < LEAST_SHARE * len(source.y):
            return None
        drawn = source.draw(self.max_rows, training.seed)
        left_out = self._fit(training, drawn)
        seen, held_out = np.isin(wanted, drawn), np.empty((len(wanted), source.n_classes))
        held_out[seen] = left_out[np.searchsorted(drawn, wanted[seen])]
        held_out[~seen] = self.predict_proba(source.X[wanted[~seen]])
        return held_out

    def _fit(self, training: Training, drawn: Array) -> Array:
        """Fit to the `drawn` source rows, and return their leave-one-out probabilities."""
        source, seed = training.source, training.seed
        rows = source.take(drawn).with_shares(source.shares)
        rows = replace(rows, X=sphere(rows.X))
        candidates = np.concatenate([rows.X, sphere(training.X_target)])
        penalties = np.unique(np.maximum(PENALTIES, self.penalty_apart * training.apartness)).tolist()
        few, few_centres = rows.at_most(ROWS_FOR_WIDTH, seed), sample_rows(candidates, CENTRES_FOR_WIDTH, seed)
        self.gamma_ = self._width(few, few_centres, penalties)
        features = Nystroem(sample_rows(candidates, self.centres, seed), self.gamma_)
        fit = _ridge(rows, features, penalties)
        sharpness = fit_sharpness(fit.held_out, rows.y, rows.counts)
        self.centres_ = features.centres
        self.coef_, self.intercept_ = sharpness * features.dual(fit.coef), sharpness * fit.intercept
        return softmax(sharpness * fit.held_out, axis=1)

    def predict_proba(self, X: Matrix) -> Array:
        scores = np.empty((len(X), len(self.intercept_)))
        for rows in chunks(len(X), len(self.centres_)):
            scores[rows] = gaussian(sphere(X[rows]), self.centres_, self.gamma_) @ self.coef_
        return softmax(scores + self.intercept_, axis=1)

    def _width(self, rows: LabelledRows, centres: Array, penalties: list[float]) -> float:
        """The first γ that the next doesn't improve on by `gain`."""
        chosen, least = GAMMAS[0], np.inf
        for gamma in GAMMAS:
            loss = _ridge(rows, Nystroem(centres, gamma), penalties).loss
            # The margin keeps a loss that is already near zero from buying a narrower kernel.
            if loss + self.gain / 20 > (1 - self.gain) * least:
                break
            chosen, least = gamma, loss
        return chosen


def _ridge(rows: LabelledRows, features: Nystroem, penalties: list[float]) -> RidgeFit:
    return Ridge(replace(rows, X=features(rows.X))).fit(penalties)
