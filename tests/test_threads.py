from threading import Event, Thread

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from daframe.registry import make
from daframe.solvers import Penalised, Solver
from daframe.threads import CELLS_FOR_THREADS, blas_threads_for, one_blas_thread


def blas_threads():
    # One of CVXPY's solvers brings an OpenBLAS that has no threads.
    pools = (pool for pool in threadpool_info() if pool.get("threading_layer") != "disabled")
    return {pool["num_threads"] for pool in pools if pool["user_api"] == "blas"}


@pytest.fixture(autouse=True)
def two_threads():
    with threadpool_limits(2, user_api="blas"):
        yield


def test_only_large_work_keeps_the_threads():
    with blas_threads_for(CELLS_FOR_THREADS):
        assert blas_threads() == {2}
    with blas_threads_for(1000):
        assert blas_threads() == {1}
    assert blas_threads() == {2}


def test_overlapping_limits_of_two_threads_restore_the_users_setting():
    entered, may_leave = Event(), Event()

    def other():
        with one_blas_thread():
            entered.set()
            may_leave.wait()

    with one_blas_thread():
        thread = Thread(target=other)
        thread.start()
        entered.wait()
    may_leave.set()
    thread.join()
    assert blas_threads() == {2}


def test_a_solve_has_one_thread():
    seen = []

    class Watching(Solver):
        def _solve(self, problem, start):
            seen.append(blas_threads())
            return make("solver", "highs")._solve(problem, start)

    Watching().solve(Penalised(np.eye(2), np.array([1.0, -1.0]), np.ones(2), np.full(2, 0.5)))
    assert seen == [{1}]
