"""Pivot while the support is small, and take the interior point method's short cut once it proves large."""

import numpy as np

from daframe.arrays import Array, require_memory
from daframe.solvers.native.interior import guess_basis
from daframe.solvers.native.program import Program
from daframe.solvers.native.simplex import Guess, Simplex

#: Pivots before the first look at the support's size. The next looks come after twice as many each.
FIRST_LOOK = 100
#: The support is expected to grow by this part of what it grew since the last look.
GROWTH_TO_COME = 0.75


def minimise(program: Program, start: Array | None, near: bool) -> tuple[Array, Array]:
    """The optimal α and the rows' multipliers. `near` says that few pivots should separate `start` from them.

    Work is counted, in matrix entries that pivots read, and never timed: the same input takes the same route.
    """
    n, m = program.matrix.shape
    require_memory(3 * n * m, f"A linear program of {n:,} rows and {m:,} landmarks", "Lower max_landmarks.")
    rows = int(np.count_nonzero(program.high[m:] > program.low[m:]))
    # The constants are fitted to timings from 300 to 2,000 rows. Near the break-even point either route will do.
    interior_work = 0.7 * (rows * m * (min(rows, m) + 400) + 1e7)

    def pivot_work(size: float) -> float:
        return (size + 25) * (n + m + 2 * size)

    def too_large(size: float) -> bool:
        size = min(size, rows, m)
        return 0.19 * (rows + m) ** 0.5 * size * pivot_work(size) > interior_work

    if start is None or near or not too_large(int(np.count_nonzero(start))):
        simplex = Simplex(program, None if start is None else Guess.near(program, start))
        earlier, work = simplex.size, 0.0
        while simplex.unfinished and work < interior_work:
            batch = max(FIRST_LOOK, simplex.pivots)
            batch = min(batch, 1 + int(interior_work / 3 / pivot_work(simplex.size)))
            simplex.run(batch)
            work += batch * pivot_work(simplex.size)
            growth = simplex.size - (earlier or simplex.size / 2)
            if too_large(simplex.size + GROWTH_TO_COME * growth) and simplex.violations > simplex.size and not near:
                break
            earlier = simplex.size
        if simplex.optimal:
            return simplex.coef, simplex.dual
    simplex = Simplex(program, guess_basis(program, start))
    simplex.run(5 * (rows + m))
    return simplex.coef, simplex.dual
