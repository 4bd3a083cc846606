"""How the simplex method is compiled, by numba on first use."""

from collections.abc import Callable
from typing import Any

import numba


def compiled(function: Callable[..., Any], **extra: bool) -> Callable[..., Any]:
    """numba caches the code beside the source or, if that is read-only, in the user's cache.

    It notices an edit only in a function's own file: after editing a step, touch `pivots.py`.
    """
    options: dict[str, Any] = {
        "nogil": True,
        "fastmath": {"reassoc", "contract", "nsz"},
        "error_model": "numpy",
        "no_cfunc_wrapper": True,
        **extra,
    }
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # Neither folder can be written, as in a locked-down container.
        return numba.njit(**options)(function)


def compiled_loop(function: Callable[..., Any], **extra: bool) -> Callable[..., Any]:
    """For a function that allocates nothing and returns no array.

    `_nrt=False` leaves out the counting of references to its arrays, which costs more than a small problem's pivot.
    """
    return compiled(function, _nrt=False, **extra)


def compiled_step(function: Callable[..., Any]) -> Callable[..., Any]:
    """For a step of every pivot. It is inlined, as a call would copy the descriptions of some twenty arrays."""
    return compiled_loop(function, forceinline=True)
