"""The steps of one pivot, in their order. The chosen edge's move of the support's coefficients is `rates[n:]`."""

from typing import NamedTuple

import numpy as np

from daframe.solvers.native.compiling import compiled_step
from daframe.solvers.native.loops import add_rows, along_column_edges, along_row_edges, line_search
from daframe.solvers.native.state import Basis, Costs, Workspace

#: The margin rows' total drift along an edge: below the first it is exact enough, and above the second of no use.
NO_DRIFT, MAX_DRIFT = 1e-8, 1e-4


class Edge(NamedTuple):
    """An edge out of the vertex, along which one variable leaves its kink."""

    #: That variable, as an index of `low` and `high`; −1 if no edge descends.
    entering: int
    #: Its place in the margin if it is a row, else −1.
    released: int
    #: The side that it moves to.
    sign: float
    #: How fast the objective falls, less the tolerance.
    descent: float
    #: How many coefficients move: the support's, and the entering one if it is a column.
    width: int


@compiled_step
def steepest_edge(costs: Costs, basis: Basis, k: int, work: Workspace) -> Edge:
    """The edge with the largest descent for each unit that α moves."""
    m, low, high, tolerance = costs.matrix.shape[1], costs.low, costs.high, costs.tolerance
    prices, norms, row_prices, row_norms = work.prices, basis.norms, work.row_prices, work.row_norms
    best, entering, released, descent, price = 0.0, -1, -1, 0.0, 0.0
    for j in range(m):
        excess = max(max(prices[j] - high[j], low[j] - prices[j]) - tolerance, 0.0)
        if excess * excess > best * norms[j]:
            best, entering, descent, price = excess * excess / norms[j], j, excess, prices[j]
    for r in range(k):
        j = m + basis.margin[r]
        excess = max(max(row_prices[r] - high[j], low[j] - row_prices[r]) - tolerance, 0.0)
        if excess * excess > best * row_norms[r]:
            best, entering, descent, price, released = excess * excess / row_norms[r], j, excess, row_prices[r], r
    sign = 1.0 if price > high[entering] else -1.0
    return Edge(entering, released, sign, descent, k if released >= 0 else k + 1)


@compiled_step
def find_direction(costs: Costs, basis: Basis, k: int, work: Workspace, edge: Edge) -> None:
    """Set the coefficients' rates. An entering column takes the place after the support's last."""
    matrix, edges, columns = costs.matrix, basis.edges, basis.columns
    n, entering = len(matrix), edge.entering
    direction = work.rates[n:]
    if edge.released >= 0:
        for s in range(k):
            direction[s] = edge.sign * edges[edge.released, s]
        return
    for r in range(k):
        direction[r], edges[r, k], work.factors[r] = 0.0, 0.0, edge.sign * matrix[basis.margin[r], entering]
    add_rows(direction, k, edges, work.slots, work.factors, k)
    for i in range(n):
        columns[k, i] = matrix[i, entering]
    basis.support[k], direction[k] = entering, edge.sign
    work.values[n + k], work.sides[n + k] = 0.0, edge.sign
    work.jumps[n + k] = costs.high[entering] - costs.low[entering]


@compiled_step
def find_rates(basis: Basis, k: int, work: Workspace, edge: Edge, is_first: bool) -> tuple[float, float, int]:
    """Set the rows' rates. Returns the edge's squared length, the margin rows' drift and the refinements made.

    The other margin rows must stay put. In an ill-conditioned basis they drift, which refinement undoes. A large drift
    after the first pivot is left: the basis is better inverted anew.
    """
    n, rates, factors = basis.columns.shape[1], work.rates, work.factors
    direction = rates[n:]
    for refinements in range(3):
        length = drift = 0.0
        for s in range(edge.width):
            factors[s] = -direction[s]
            length += direction[s] ** 2
        for i in range(n):
            rates[i] = 0.0
        add_rows(rates, n, basis.columns, work.slots, factors, edge.width)
        for r in range(k):
            factors[r] = (edge.sign if r == edge.released else 0.0) - rates[basis.margin[r]]
            drift += abs(factors[r])
        if drift < NO_DRIFT or refinements == 2 or (drift > MAX_DRIFT and not is_first):
            break
        add_rows(direction, k, basis.edges, work.slots, factors, k)
    return length, drift, refinements


@compiled_step
def find_stop(basis: Basis, k: int, work: Workspace, edge: Edge, length: float) -> tuple[int, int]:
    """How many kinks the edge passes as it descends (−1 if it never stops), and the variable at whose kink it stops."""
    count, noise = basis.columns.shape[1] + k, 1e-13 * length**0.5
    passed = line_search(
        work.values, work.rates, work.sides, work.jumps, count, edge.descent, noise, work.nearness, work.order
    )
    return passed, work.order[passed]


@compiled_step
def move(costs: Costs, basis: Basis, work: Workspace, edge: Edge, passed: int) -> float:
    """Go past the first `passed` kinks of `order`, to the next. Returns the descent that is left just before it.

    The gradient's change from those kinks becomes the first of the `forms`.
    """
    n, m = costs.matrix.shape
    values, rates, sides, jumps, order = work.values, work.rates, work.sides, work.jumps, work.order
    stop, shift = order[passed], work.forms[0]
    step = max(-values[stop] / rates[stop], 0.0)
    for i in range(n + edge.width):
        values[i] += step * rates[i]
    if edge.released >= 0:
        values[edge.entering - m], sides[edge.entering - m] = edge.sign * step, edge.sign
    for j in range(m):
        shift[j] = 0.0
    descent, count = edge.descent + costs.tolerance, np.int64(0)
    for position in range(passed):
        i = order[position]
        descent -= jumps[i] * abs(rates[i])
        sides[i] = -sides[i]
        if i < n:
            order[count], work.factors[count] = i, sides[i] * jumps[i]
            count += 1
        else:
            shift[basis.support[i - n]] = -sides[i] * jumps[i]
    add_rows(shift, m, costs.matrix, order, work.factors, count)
    return descent


@compiled_step
def evaluate_forms(costs: Costs, basis: Basis, k: int, work: Workspace, edge: Edge, stop: int) -> None:
    """Add the leaving variable `stop` and the overlap to the `forms`, and take all three along every edge."""
    matrix, support = costs.matrix, basis.support
    n, m = matrix.shape
    leaving, overlap = work.forms[1], work.forms[2]
    for j in range(m):
        leaving[j] = overlap[j] = 0.0
    if stop < n:
        for j in range(m):
            leaving[j] = -matrix[stop, j]
    else:
        leaving[support[stop - n]] = 1.0
    for s in range(edge.width):
        overlap[support[s]] = work.rates[n + s]
    along_row_edges(work.forms, basis.edges, support, k, k, work.packed, work.by_row)
    along_column_edges(work.forms, matrix, basis.margin, k, work.by_row)


@compiled_step
def update_edges(basis: Basis, k: int, work: Workspace, edge: Edge, stop: int, length: float, descent: float) -> None:
    """Every other edge sheds the multiple of the chosen one that would move the leaving variable."""
    prices, norms, by_row = work.prices, basis.norms, work.by_row
    shift, leaving, overlap = work.forms[0], work.forms[1], work.forms[2]
    direction, inverse = work.rates[basis.columns.shape[1] :], 1 / work.rates[stop]
    for j in range(len(norms)):
        ratio = leaving[j] * inverse
        prices[j] += shift[j] - ratio * descent
        norm, least = norms[j] + ratio * (ratio * length - 2 * overlap[j]), 1.0
        norms[j] = norm if norm > least else least
    for r in range(k):
        ratio, norm, other = by_row[1, r] * inverse, 0.0, basis.edges[r]
        work.row_prices[r] += by_row[0, r] - ratio * descent
        for s in range(edge.width):
            other[s] -= ratio * direction[s]
            norm += other[s] * other[s]
        work.row_norms[r] = norm
    for s in range(edge.width):
        prices[basis.support[s]] = 0.0


@compiled_step
def exchange(
    costs: Costs, basis: Basis, k: int, work: Workspace, edge: Edge, stop: int, length: float, descent: float
) -> int:
    """Hold the variable `stop` at its kink: a row joins the margin, or a column leaves the support. Returns k."""
    n, m = costs.matrix.shape
    support, margin, edges, columns = basis.support, basis.margin, basis.edges, basis.columns
    sides, row_prices, row_norms, released = work.sides, work.row_prices, work.row_norms, edge.released
    leaving, inverse = m + stop if stop < n else support[stop - n], 1 / work.rates[stop]
    price = (costs.high[leaving] if sides[stop] > 0 else costs.low[leaving]) + descent * inverse
    if stop < n:
        r = released if released >= 0 else k
        margin[r], row_prices[r], row_norms[r], sides[stop] = stop, price, length * inverse**2, 0.0
        for s in range(edge.width):
            edges[r, s] = work.rates[n + s] * inverse
        return edge.width
    work.prices[leaving], basis.norms[leaving] = price, length * inverse**2
    # The last margin row and the last column fill the places that fall free.
    s, last = stop - n, edge.width - 1
    if released >= 0:
        margin[released], row_prices[released], row_norms[released] = margin[last], row_prices[last], row_norms[last]
        for t in range(edge.width):
            edges[released, t] = edges[last, t]
    support[s], sides[stop] = support[last], sides[n + last]
    work.values[stop], work.jumps[stop] = work.values[n + last], work.jumps[n + last]
    for r in range(last):
        edges[r, s] = edges[r, last]
    for i in range(n):
        columns[s, i] = columns[last, i]
    return last
