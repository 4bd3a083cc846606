"""Checks of numeric settings."""

from numbers import Integral, Real
from typing import Any

from sklearn.utils import check_random_state

from daframe.errors import DaframeError


def as_seed(random_state: Any) -> int:
    """The seed that scikit-learn's `random_state` stands for. None is 0: results repeat by default."""
    if random_state is None or isinstance(random_state, Integral):
        return int(random_state or 0)
    return int(check_random_state(random_state).randint(2**31))


def require_count(name: str, value: object, least: int = 1) -> None:
    """The setting that messages call `name` is a whole number of at least `least`."""
    if not (isinstance(value, Integral) and int(value) >= least):
        raise DaframeError(f"{name} must be a whole number from {least} up, not {value!r}.")


def require_number(name: str, value: object, zero: bool = False) -> None:
    """The setting that messages call `name` is a finite number above 0, or from 0 if `zero`."""
    if not (isinstance(value, Real) and (0 < float(value) < float("inf") or (zero and value == 0))):
        wanted = "a number of at least 0" if zero else "a positive number"
        raise DaframeError(f"{name} must be {wanted}, not {value!r}.")


def check_positive(part: object, *names: str, zero: bool = False) -> None:
    """Each of these attributes is a finite number above 0, or from 0 if `zero`."""
    for name in names:
        require_number(f"{type(part).__name__}: {name}", getattr(part, name), zero)


def check_counts(part: object, *names: str, least: int = 1) -> None:
    """Each of these attributes is a whole number of at least `least`."""
    for name in names:
        require_count(f"{type(part).__name__}: {name}", getattr(part, name), least)


def check_choices(part: object, *names: str, zero: bool = False) -> None:
    """Each of these attributes is a number as in `check_positive`, or a list of them."""
    for name in names:
        given = getattr(part, name)
        # An empty list is refused as a value that is no number.
        values = given if isinstance(given, list | tuple) and given else [given]
        for value in values:
            require_number(f"{type(part).__name__}: {name}", value, zero)
