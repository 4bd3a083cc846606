"""Tests and intervals on paired values. Nothing here knows of runs or tables."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import stats

from daframe.arrays import Array

LEVEL = 0.05
#: Values are rounded to this many decimals, so that floating-point error breaks no tie.
DECIMALS = 12


@dataclass(frozen=True)
class Difference:
    """A setting against the baseline. What the pairs can't give is NaN.

    Attributes
    ----------
    mean, low, high
        The mean difference, and its confidence interval.
    counts
        The pairs that are higher, tied and lower.
    p
        Two-sided, without correction.
    higher
        Whether the test points up. Signed ranks can point against the mean.
    """

    mean: float
    low: float
    high: float
    counts: tuple[int, int, int]
    p: float
    higher: bool


@dataclass(frozen=True)
class Friedman:
    """Friedman's test, and the gap between two mean ranks that Nemenyi's test finds significant."""

    statistic: float
    p: float
    critical_difference: float


def holm(p_values: Array) -> Array:
    """Holm's step-down adjustment, which holds the chance of any false finding at the chosen level."""
    order = np.argsort(p_values)
    adjusted = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(1, adjusted)[np.argsort(order)]


def least_p(pairs: int, tests: int) -> float:
    """The smallest p that a two-sided signed-rank test can have after Holm's correction: that of a clean sweep."""
    return min(1.0, tests * 2.0 ** (1 - pairs))


def pairs_needed(tests: int) -> int:
    """The fewest pairs at which `least_p` reaches the level."""
    return math.ceil(1 + math.log2(tests / LEVEL))


def signed_rank(gains: Array) -> Difference:
    """Wilcoxon's test of independent pairs, with Student's interval for their mean."""
    gains = gains.round(DECIMALS)
    untied = gains[gains != 0]
    p = stats.wilcoxon(untied).pvalue if len(untied) > 1 else 1.0
    margin = _margin(_standard_error(gains, 0), len(gains))
    mean, higher = gains.mean(), np.sign(untied) @ stats.rankdata(np.abs(untied)) > 0
    return Difference(mean, mean - margin, mean + margin, _counts(gains), p, bool(higher))


def resampled_t(gains: Array, overlaps: Array) -> Difference:
    """The corrected resampled t-test, for draws that each hold this share of one set of rows.

    A draw that has a whole domain adds to the mean, but says nothing of the spread. Draws that all give the same
    difference are one result, repeated.
    """
    gains = gains.round(DECIMALS)
    resamples = overlaps < 1
    error = _standard_error(gains[resamples], overlaps[resamples].max(initial=0))
    mean, margin = gains.mean(), _margin(error, resamples.sum())
    if math.isnan(error):
        return Difference(mean, math.nan, math.nan, _counts(np.array([mean])), math.nan, bool(mean > 0))
    p = 2 * stats.t.sf(abs(mean) / error, resamples.sum() - 1)
    return Difference(mean, mean - margin, mean + margin, _counts(gains), p, bool(mean > 0))


def friedman(values: Array) -> Friedman:
    """Of a row for each independent unit, and a column for each of three settings or more."""
    values = values.round(DECIMALS)
    units, settings = values.shape
    all_tied = not np.ptp(values, axis=1).any()
    statistic, p = (0.0, 1.0) if all_tied else stats.friedmanchisquare(*values.T)
    quantile = stats.studentized_range.ppf(1 - LEVEL, settings, np.inf) / math.sqrt(2)
    return Friedman(statistic, p, quantile * math.sqrt(settings * (settings + 1) / (6 * units)))


def _standard_error(gains: Array, overlap: float) -> float:
    """Of the mean. NaN where the values don't vary, as their spread is then unknown and not 0.

    A statistic of a random share f of the rows varies between draws (1 − f) / f times as much as that of all rows
    varies between datasets, and more draws don't reduce the latter. For held-out rows, f / (1 − f) is Nadeau and
    Bengio's n_test / n_train.
    """
    if len(np.unique(gains)) < 2:
        return math.nan
    return math.sqrt(gains.var(ddof=1) * (1 / len(gains) + overlap / (1 - overlap)))


def _margin(error: float, count: int) -> float:
    return error * stats.t.ppf(1 - LEVEL / 2, count - 1)


def _counts(gains: Array) -> tuple[int, int, int]:
    return int((gains > 0).sum()), int((gains == 0).sum()), int((gains < 0).sum())
