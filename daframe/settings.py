"""Checks of a part's numeric settings."""

from numbers import Integral, Real

from daframe.errors import DaframeError


def check_positive(part: object, *names: str, zero: bool = False) -> None:
    """Each of these attributes is a finite number above 0, or from 0 if `zero`."""
    for name in names:
        _check_positive(part, name, getattr(part, name), zero)


def check_counts(part: object, *names: str, least: int = 1) -> None:
    """Each of these attributes is a whole number of at least `least`."""
    for name in names:
        value = getattr(part, name)
        if not (isinstance(value, Integral) and int(value) >= least):
            raise DaframeError(f"{type(part).__name__}: {name} must be a whole number from {least} up, not {value!r}.")


def check_choices(part: object, *names: str, zero: bool = False) -> None:
    """Each of these attributes is a number as in `check_positive`, or a list of them."""
    for name in names:
        values = getattr(part, name)
        for value in (values or [values]) if isinstance(values, list | tuple) else [values]:
            _check_positive(part, name, value, zero)


def _check_positive(part: object, name: str, value: object, zero: bool) -> None:
    if not (isinstance(value, Real) and (0 < float(value) < float("inf") or (zero and value == 0))):
        wanted = "a number of at least 0" if zero else "a positive number"
        raise DaframeError(f"{type(part).__name__}: {name} must be {wanted}, not {value!r}.")
