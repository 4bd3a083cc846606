"""How many threads the numerical libraries get.

Their threads wait for each other by spinning. On small arrays that costs more than it gains, and where another program
has one of the cores it can make a solve a hundred times slower.
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from functools import cache
from threading import Lock

from threadpoolctl import ThreadpoolController

#: From this many numbers in the data, BLAS keeps the threads that it has.
CELLS_FOR_THREADS = 4_000_000


@cache
def _pools() -> ThreadpoolController:
    return ThreadpoolController()


class _SharedLimit:
    """BLAS has one setting for the whole process, so only the last thread to leave may restore it."""

    def __init__(self) -> None:
        self._lock, self._users, self._limit = Lock(), 0, ExitStack()

    @contextmanager
    def held(self) -> Iterator[None]:
        with self._lock:
            if not self._users:
                self._limit.enter_context(_pools().select(user_api="blas").limit(limits=1))
            self._users += 1
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                if not self._users:
                    self._limit.close()


one_blas_thread = _SharedLimit().held


def blas_threads_for(cells: int) -> AbstractContextManager[None]:
    """A context for work on data of this many numbers."""
    return one_blas_thread() if cells < CELLS_FOR_THREADS else nullcontext()


def one_openmp_thread() -> AbstractContextManager[object]:
    """A context for scikit-learn's compiled loops on a small sample. It concerns only the calling thread."""
    return _pools().select(user_api="openmp").limit(limits=1)
