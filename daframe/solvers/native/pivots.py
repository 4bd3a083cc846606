"""The loop of the simplex method, compiled by numba. `simplex.py` explains the method, and `state.py` its arrays."""

from daframe.arrays import Array
from daframe.solvers.native.compiling import compiled
from daframe.solvers.native.state import Basis, Costs, new_workspace
from daframe.solvers.native.steps import (
    MAX_DRIFT,
    evaluate_forms,
    exchange,
    find_direction,
    find_rates,
    find_stop,
    move,
    steepest_edge,
    update_edges,
)
from daframe.solvers.native.vertex import compute_prices, count_violations, locate, remove_perturbation

OPTIMAL, UNFINISHED, INACCURATE = range(3)
#: Pivots between two recomputations of the updated values and multipliers.
REFRESH_PERIOD = 200


@compiled
def pivot(costs: Costs, basis: Basis, k: int, limit: int, coef: Array, dual: Array) -> tuple[int, int, int, int]:
    """Pivot at most `limit` times from a basis of size k, and fill `coef` and `dual`.

    Returns the status, the basis's new size, the pivots made and how many edges still descend.
    """
    n, work = len(dual), new_workspace(costs, basis, k)
    # `age` counts the pivots since the last recomputation. Nothing is concluded from aged values.
    status, pivots, age = UNFINISHED, 0, REFRESH_PERIOD
    while True:
        if age >= REFRESH_PERIOD:
            age, error = 0, locate(costs.perturbed, basis, k, work)
            compute_prices(costs, basis, k, work, dual)
            if not error < 1e-7:
                status = INACCURATE
                break

        edge = steepest_edge(costs, basis, k, work)
        if edge.entering < 0 or pivots >= limit:
            if age:
                age = REFRESH_PERIOD
                continue
            status = OPTIMAL if edge.entering < 0 else UNFINISHED
            break

        find_direction(costs, basis, k, work, edge)
        length, drift, refinements = find_rates(basis, k, work, edge, pivots == 0)
        if drift > MAX_DRIFT:
            status = INACCURATE
            break
        if pivots:
            age += refinements * (REFRESH_PERIOD // 4)

        passed, stop = find_stop(basis, k, work, edge, length)
        if passed < 0:
            if age:
                age = REFRESH_PERIOD
                continue
            status = INACCURATE
            break

        descent = move(costs, basis, work, edge, passed)
        evaluate_forms(costs, basis, k, work, edge, stop)
        update_edges(basis, k, work, edge, stop, length, descent)
        k = exchange(costs, basis, k, work, edge, stop, length, descent)
        pivots += 1
        age += 1

    remove_perturbation(costs, basis, k, work, dual)
    for j in range(len(coef)):
        coef[j] = 0.0
    for s in range(k):
        coef[basis.support[s]] = work.values[n + s]
    return status, k, pivots, count_violations(costs, basis, k, work)
