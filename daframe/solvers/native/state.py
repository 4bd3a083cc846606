"""The arrays that the simplex method's compiled steps share, for n rows, m columns and a basis of size k.

A *variable* is a column's coefficient or a row's residual. Its cost is linear on each side of a kink at zero. `low` and
`high` list the columns first; the workspace lists the n rows first, and then the support's k columns.
"""

from typing import NamedTuple

import numpy as np

from daframe.arrays import Array
from daframe.solvers.native.compiling import compiled


class Costs(NamedTuple):
    """A `Program` as numba takes it, with the perturbed targets that the pivots work on."""

    matrix: Array
    targets: Array
    perturbed: Array
    low: Array
    high: Array
    tolerance: float


class Basis(NamedTuple):
    """A vertex. The arrays have room for the largest basis, and their first k entries count."""

    support: Array
    margin: Array
    #: edges[r] is the move of the support's coefficients that raises margin row r's residual alone, by 1.
    edges: Array
    #: The support's columns, each stored contiguously.
    columns: Array
    #: The squared length of each column's edge.
    norms: Array


class Workspace(NamedTuple):
    """What the pivots keep up to date, and what one step leaves for the next."""

    #: Each variable's value, and its change along the chosen edge.
    values: Array
    rates: Array
    #: The side of its kink that a variable is on (0 for a margin row), and by how much its slope jumps there.
    sides: Array
    jumps: Array
    #: The multipliers of the columns and of the margin rows, and the squared lengths of the margin rows' edges.
    prices: Array
    row_prices: Array
    row_norms: Array
    #: Three linear forms of α: the change of the gradient, the leaving variable, and the overlap with the chosen edge.
    #: `forms` has their values along the columns' edges, and `by_row` along the margin rows'.
    forms: Array
    by_row: Array
    #: The variables in the order in which the line search reaches their kinks.
    order: Array
    #: 0, 1, 2, …, for `add_rows` to take a matrix's first rows.
    slots: Array
    #: Scratch space.
    factors: Array
    nearness: Array
    packed: Array


@compiled
def new_workspace(costs: Costs, basis: Basis, k: int) -> Workspace:
    n, m = costs.matrix.shape
    support, low, high = basis.support, costs.low, costs.high
    room = max(n + len(support), m)
    vectors, integers, small = np.zeros((9, room)), np.zeros((2, room), np.int64), np.zeros((6, len(support)))
    work = Workspace(
        values=vectors[0],
        rates=vectors[1],
        sides=vectors[2],
        jumps=vectors[3],
        prices=vectors[4],
        row_prices=vectors[5],
        row_norms=vectors[6],
        forms=np.zeros((3, m)),
        by_row=small[:3],
        order=integers[0],
        slots=integers[1],
        factors=vectors[7],
        nearness=vectors[8],
        packed=small[3:],
    )
    for i in range(room):
        work.slots[i] = i
    for i in range(n):
        work.sides[i], work.jumps[i] = 1.0, high[m + i] - low[m + i]
    for s in range(k):
        work.sides[basis.margin[s]] = 0.0
        work.sides[n + s], work.jumps[n + s] = 1.0, high[support[s]] - low[support[s]]
        for t in range(k):
            work.row_norms[s] += basis.edges[s, t] ** 2
    return work
