"""Independent pieces of work on several cores."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

from joblib import effective_n_jobs
from threadpoolctl import ThreadpoolController

from daframe.progress import track

Item = TypeVar("Item")
Value = TypeVar("Value")


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def map_threads(function: Callable[[Item], Value], items: Sequence[Item], n_jobs: int | None, what: str) -> list[Value]:
    """`function` of each item, in order. Threads suffice, as the solvers and BLAS release the interpreter's lock."""
    if len(items) == 1:
        return [function(items[0])]
    # One BLAS thread whatever n_jobs is: no core is oversubscribed, and rounding doesn't depend on n_jobs.
    with _thread_pools().limit(limits=1, user_api="blas"):
        workers = min(effective_n_jobs(n_jobs), len(items))
        if workers <= 1:
            return list(track(map(function, items), what, len(items)))
        pool = ThreadPoolExecutor(workers)
        try:
            return list(track(pool.map(function, items), what, len(items)))
        finally:
            pool.shutdown(cancel_futures=True)
