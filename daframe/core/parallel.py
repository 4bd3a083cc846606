"""Independent pieces of work on several cores."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from numbers import Integral
from typing import TypeVar

from joblib import cpu_count

from daframe.errors import DaframeError
from daframe.progress import track
from daframe.threads import one_blas_thread

Item = TypeVar("Item")
Value = TypeVar("Value")


def map_threads(
    function: Callable[[Item], Value], items: Sequence[Item], n_jobs: int | None, what: str | None = None
) -> list[Value]:
    """`function` of each item, in order, with progress shown as `what`.

    Threads suffice, as the solvers and BLAS release the interpreter's lock.
    """

    def collect(values: Iterable[Value]) -> list[Value]:
        return list(track(values, what, len(items)) if what else values)

    if len(items) <= 1:
        return list(map(function, items))
    # One BLAS thread whatever n_jobs is: no core is oversubscribed, and rounding doesn't depend on n_jobs.
    with one_blas_thread():
        if (workers := min(count_workers(n_jobs), len(items))) == 1:
            return collect(map(function, items))
        pool = ThreadPoolExecutor(workers)
        try:
            return collect(pool.map(function, items))
        finally:
            pool.shutdown(cancel_futures=True)


def count_workers(n_jobs: int | None) -> int:
    """scikit-learn's meaning of n_jobs: None is 1, and −1 is all cores."""
    if n_jobs == 0 or not isinstance(n_jobs, Integral | None):
        raise DaframeError(f"n_jobs must be a positive whole number, or −1 for all cores, not {n_jobs!r}.")
    if n_jobs is None:
        return 1
    return n_jobs if n_jobs > 0 else max(1, cpu_count() + 1 + n_jobs)
