"""Telling a column in other units from one in which the population moved."""

from collections.abc import Collection

import numpy as np

from daframe.arrays import Array
from daframe.preparation.samples import MIN_ROWS, ColumnValues, Correlations, Others, Samples

Conversion = tuple[float, float]

#: Inch and cm, pound and kg, foot and m, inch and m, foot and cm, ounce and g; and units of time. Smaller factors, such
#: as that of mile and km, leave the domains overlapping, and can't be told from a real shift.
_FACTORS = (2.54, 2.20462, 3.28084, 39.3701, 30.48, 28.3495, 12, 60, 365.25, 3600)
_TEMPERATURES = ((1.8, 32), (1, 273.15))
_ONE_WAY = (*((factor, 0) for factor in (*_FACTORS, *10.0 ** np.arange(1, 10))), *_TEMPERATURES)
#: Common conversions, as a factor and a shift.
CONVERSIONS = np.array([*_ONE_WAY, *((1 / factor, -shift / factor) for factor, shift in _ONE_WAY)])
#: Spreads that differ by the first ratio are worth a look. Populations hardly differ by the second.
LARGE_RATIO, EXTREME_RATIO = 7, 50
#: How far, in spreads, two samples of one quantity may differ in shape and in median, beyond sampling noise.
SHAPE_TOLERANCE, MEDIAN_TOLERANCE = 0.04, 0.2
#: By what factor their spreads may differ, and by what share their correlations with other columns.
SPREAD_TOLERANCE, CORRELATION_TOLERANCE = 1.25, 0.3
#: How many times wider the tolerances are at an extreme ratio.
LENIENCE = 6
#: The share of a column's move that the other columns follow if the population moved.
FOLLOWED = 0.25
#: A column is often zero if it is so in this share of the rows.
OFTEN_ZERO = 0.1
MIN_DISTINCT = 5
_LEVELS = np.linspace(0.05, 0.95, 19)


def find_conversions(samples: Samples, excluded: Collection[str]) -> dict[str, Conversion]:
    """For each column in other units, the factor and shift that take the target's values to the source's."""
    source, target = samples.source, samples.target
    numbers = [name for name in samples.measured if name not in excluded and samples.kinds[name] != "date"]
    suspects = [name for name in numbers if _is_suspect(source[name], target[name])]
    suspects = [name for name in suspects if not _is_like_a_class(source[name], target[name], samples.y)]
    if not suspects:
        return {}
    others = samples.others({*suspects, *excluded})
    found = {name: conversion for name in suspects if (conversion := _conversion(source[name], target[name], others))}
    # A column moved for real if one that measures much the same moved for another reason than its units.
    twins = samples.twins(suspects, suspects)
    while moved := [name for name in found if not twins[name] <= found.keys()]:
        found = {name: conversion for name, conversion in found.items() if name not in moved}
    return found


def _is_suspect(source: ColumnValues, target: ColumnValues) -> bool:
    """The two differ so much in place or in spread that units may be the cause."""
    source, target = _without_zeros(source, target)
    if not (_has_shape(source) and _has_shape(target)):
        return False
    # Counts with a longer tail in one domain still start at the same 1, which other units would have moved.
    if source.quantile(0.1) == target.quantile(0.1) != 0:
        return False
    return (
        _ratio(source, target) >= LARGE_RATIO
        or max(source.share_outside(*target.bulk), target.share_outside(*source.bulk)) > 0.5
    )


def _has_shape(values: ColumnValues) -> bool:
    return len(values) >= MIN_ROWS and values.n_distinct >= MIN_DISTINCT and values.spread > 0


def _is_like_a_class(source: ColumnValues, target: ColumnValues, y: Array | None) -> bool:
    """A target that mostly has one class may be far from the source as a whole, in the same units."""
    classes = [] if y is None else [ColumnValues(source.rows[y == label]) for label in np.unique(y)]
    return any(all(map(_has_shape, _without_zeros(own, target))) and not _is_suspect(own, target) for own in classes)


def _conversion(source: ColumnValues, target: ColumnValues, others: Others) -> Conversion | None:
    """Other units keep a column's shape and its correlations, and move no other column.

    A population that moved, or was split by the column, changes at least one of these.
    """
    correlations = Correlations(source, target, others)
    move = (target.median - source.median) / (source.trimmed().std() or source.spread)
    source, target = _without_zeros(source, target)
    ratio, noise = _ratio(source, target), _noise(source, target)
    common = _common_conversion(source, target, noise)
    if ratio >= EXTREME_RATIO:
        is_converted = have_one_shape(source, target, LENIENCE * SHAPE_TOLERANCE)
        return (common or _matching_conversion(source, target)) if is_converted else None
    if not have_one_shape(source, target):
        return None
    if correlations.exist:
        others_followed = abs(move) > 1 and correlations.implied_move / move > FOLLOWED
        if others_followed or abs(correlations.kept - 1) > CORRELATION_TOLERANCE + 3 * noise:
            return None
    if common:
        return common
    distance = max(source.bulk[0] - target.bulk[1], target.bulk[0] - source.bulk[1])
    if ratio >= LARGE_RATIO:
        is_converted = correlations.exist or distance > 0
    else:
        # Years and codes also lie apart with one shape, but they are whole numbers.
        is_converted = distance > max(source.spread, target.spread) and not (source.is_whole and target.is_whole)
    return _matching_conversion(source, target) if is_converted else None


def _without_zeros(source: ColumnValues, target: ColumnValues) -> tuple[ColumnValues, ColumnValues]:
    """Where both are often zero, as amounts are in any unit, the other values tell the units."""
    if all(len(own) and np.mean(own.present == 0) > OFTEN_ZERO for own in (source, target)):
        return ColumnValues(source.present[source.present != 0]), ColumnValues(target.present[target.present != 0])
    return source, target


def _ratio(source: ColumnValues, target: ColumnValues) -> float:
    return max(source.spread / target.spread, target.spread / source.spread)


def _noise(source: ColumnValues, target: ColumnValues) -> float:
    return float(1 / np.sqrt(min(len(source), len(target))))


def have_one_shape(source: ColumnValues, target: ColumnValues, tolerance: float = SHAPE_TOLERANCE) -> bool:
    """By the root mean square difference of the standardised quantiles."""
    if not source.spread or not target.spread:
        return False
    own, other = ((values.quantile(_LEVELS) - values.median) / values.spread for values in (source, target))
    return bool(np.sqrt(np.mean((own - other) ** 2)) < tolerance + _noise(source, target))


def _common_conversion(source: ColumnValues, target: ColumnValues, noise: float) -> Conversion | None:
    """The one that fits best, if any fits. Unlike a match of medians, it keeps a real shift between the domains."""
    factors, shifts = CONVERSIONS.T
    median_errors = (
        np.abs(factors * target.median + shifts - source.median) / source.spread / (MEDIAN_TOLERANCE + noise)
    )
    spread_errors = np.abs(np.log(factors * target.spread / source.spread)) / (np.log(SPREAD_TOLERANCE) + noise)
    # Large powers of ten are far likelier than the rest, and far enough from each other to allow other spreads.
    is_decimal = np.isin(np.abs(np.log10(factors)).round(6), np.arange(2, 10))
    errors = np.maximum(median_errors, spread_errors / np.where(is_decimal, LENIENCE / 2, 1))
    best = errors.argmin()
    return (float(factors[best]), float(shifts[best])) if errors[best] < 1 else None


def _matching_conversion(source: ColumnValues, target: ColumnValues) -> Conversion:
    """The conversion that gives the target's quantiles the mean and the deviation of the source's."""
    own, other = source.quantile(_LEVELS), target.quantile(_LEVELS)
    factor = own.std() / other.std()
    return float(factor), float(own.mean() - factor * other.mean())
