"""How many threads the numerical libraries get.

Their threads wait for each other by spinning. On small arrays that costs more than it gains, and where another program
has one of the cores it can make a solve a hundred times slower.
"""

from contextlib import AbstractContextManager, nullcontext
from functools import cache

from threadpoolctl import ThreadpoolController

#: From this many numbers in the data, BLAS keeps the threads that it has.
CELLS_FOR_THREADS = 4_000_000


@cache
def _pools(api: str) -> ThreadpoolController:
    """Finding the loaded libraries takes longer than a small solve."""
    return ThreadpoolController().select(user_api=api)


def one_blas_thread() -> AbstractContextManager[object]:
    """A context that limits the whole process. Of threads that enter it at once, threadpoolctl obeys only the first."""
    return _pools("blas").limit(limits=1)


def blas_threads_for(cells: int) -> AbstractContextManager[object]:
    """A context for work on data of this many numbers."""
    return one_blas_thread() if cells < CELLS_FOR_THREADS else nullcontext()


def one_openmp_thread() -> AbstractContextManager[object]:
    """A context for scikit-learn's compiled loops on a small sample. It concerns only the calling thread."""
    return _pools("openmp").limit(limits=1)
