"""The errors that a user can act on. The command line prints them without a traceback."""

from collections.abc import Collection, Iterable
from difflib import get_close_matches


class DaframeError(ValueError):
    """Bad data or settings. The message names the cause and, where there is one, the fix."""


class SolverError(DaframeError):
    """A solve whose duality gap doesn't certify it."""


def unknown(what: str, name: object, valid: Iterable[object]) -> DaframeError:
    """The error for a name that isn't among the valid ones, with the nearest of them."""
    names = [str(option) for option in valid]
    nearest = get_close_matches(str(name), names, n=3, cutoff=0.5)
    advice = f" Did you mean {' or '.join(map(repr, nearest))}?" if nearest else ""
    listed = ", ".join(names[:40]) + (", …" if len(names) > 40 else "")
    return DaframeError(f"Unknown {what} {name!r}.{advice} Valid: {listed or 'none'}.")


def require_known(what: str, names: Iterable[str], valid: Collection[str]) -> None:
    """Raise `unknown` for the first of the names that isn't valid."""
    for name in names:
        if name not in valid:
            raise unknown(what, name, valid)
