"""The pivots of the simplex method, compiled by numba. `simplex.py` explains the method and names its state."""

import numpy as np

from daframe.arrays import Array
from daframe.solvers.native.loops import add_rows, along_column_edges, along_row_edges, compiled, line_search

OPTIMAL, UNFINISHED, INACCURATE = range(3)
#: Pivots between two recomputations of the updated values and multipliers.
REFRESH_PERIOD = 200


@compiled
def locate(
    targets: Array, k: int, margin: Array, edges: Array, columns: Array, values: Array, slots: Array, factors: Array
) -> float:
    """Put `values` on the vertex by iterative refinement. Returns the margin rows' remaining error."""
    n = len(targets)
    coef = values[n:]
    for sweep in range(3):
        if sweep:
            for r in range(k):
                factors[r] = -values[margin[r]]
            add_rows(coef, k, edges, slots, factors, k)
        for i in range(n):
            values[i] = targets[i]
        for s in range(k):
            factors[s] = -coef[s]
        add_rows(values, n, columns, slots, factors, k)
    error = 0.0
    for r in range(k):
        error += abs(values[margin[r]])
    return error


@compiled
def pivot(
    matrix: Array, targets: Array, perturbed: Array, low: Array, high: Array, tolerance: float, limit: int,
    k: int, support: Array, margin: Array, edges: Array, columns: Array, norms: Array, coef: Array, dual: Array,
) -> tuple[int, int, int, int]:  # fmt: skip
    """Pivot at most `limit` times from the given basis. Returns the status, the basis's size and the pivots made."""
    n, m = matrix.shape
    room = max(n + len(support), m)
    vectors, integers = np.zeros((9, room)), np.zeros((2, room), np.int64)
    forms, small = np.zeros((3, m)), np.zeros((6, len(support)))
    values, rates, sides, jumps, factors = vectors[0], vectors[1], vectors[2], vectors[3], vectors[4]
    nearness, prices, row_prices, row_norms = vectors[5], vectors[6], vectors[7], vectors[8]
    slots, order = integers[0], integers[1]
    direction = rates[n:]
    shift, pivot_row, overlap = forms[0], forms[1], forms[2]
    packed, by_row = small[:3], small[3:]
    for i in range(len(slots)):
        slots[i] = i
    for i in range(n):
        sides[i], jumps[i] = 1.0, high[m + i] - low[m + i]
    for s in range(k):
        sides[margin[s]], sides[n + s], jumps[n + s] = 0.0, 1.0, high[support[s]] - low[support[s]]
        row_norms[s] = 0.0
        for t in range(k):
            row_norms[s] += edges[s, t] ** 2

    status, pivots, age = UNFINISHED, 0, REFRESH_PERIOD
    while True:
        if age >= REFRESH_PERIOD:
            age = 0
            error = locate(perturbed, k, margin, edges, columns, values, slots, factors)
            for j in range(m):
                shift[j] = pivot_row[j] = overlap[j] = 0.0
            count = np.int64(0)
            for i in range(n + k):
                if sides[i] * values[i] < -1e-11:
                    sides[i] = -sides[i]
                variable = m + i if i < n else support[i - n]
                slope = high[variable] if sides[i] > 0 else low[variable] if sides[i] < 0 else 0.0
                if i >= n:
                    shift[variable] = -slope
                    continue
                dual[i] = slope
                if slope != 0:
                    order[count], factors[count] = i, slope
                    count += 1
            add_rows(shift, m, matrix, order, factors, count)
            for _ in range(2):
                along_row_edges(forms, edges, support, k, k, packed, by_row)
                along_column_edges(forms, matrix, margin, k, by_row)
                for r in range(k):
                    dual[margin[r]] += by_row[0, r]
                    row_prices[r] = dual[margin[r]]
            for j in range(m):
                prices[j] = shift[j]
            for s in range(k):
                prices[support[s]] = 0.0
            if not error < 1e-7:
                status = INACCURATE
                break

        # Steepest edge: the largest descent for each unit that α moves.
        best, entering, descent, price = 0.0, -1, 0.0, 0.0
        for j in range(m):
            excess = max(max(prices[j] - high[j], low[j] - prices[j]) - tolerance, 0.0)
            if excess * excess > best * norms[j]:
                best, entering, descent, price = excess * excess / norms[j], j, excess, prices[j]
        released = -1
        for r in range(k):
            j = m + margin[r]
            excess = max(max(row_prices[r] - high[j], low[j] - row_prices[r]) - tolerance, 0.0)
            if excess * excess > best * row_norms[r]:
                best, entering, descent, price, released = excess * excess / row_norms[r], j, excess, row_prices[r], r
        if entering < 0 or pivots >= limit:
            if age:
                age = REFRESH_PERIOD
                continue
            status = OPTIMAL if entering < 0 else UNFINISHED
            break
        sign = 1.0 if price > high[entering] else -1.0

        width = k
        if released >= 0:
            for s in range(k):
                direction[s] = sign * edges[released, s]
        else:
            for r in range(k):
                direction[r], edges[r, k], factors[r] = 0.0, 0.0, sign * matrix[margin[r], entering]
            add_rows(direction, k, edges, slots, factors, k)
            for i in range(n):
                columns[k, i] = matrix[i, entering]
            support[k], direction[k], width = entering, sign, k + 1
            values[n + k], sides[n + k], jumps[n + k] = 0.0, sign, high[entering] - low[entering]
        for sweep in range(3):
            length = drift = 0.0
            for s in range(width):
                factors[s] = -direction[s]
                length += direction[s] ** 2
            for i in range(n):
                rates[i] = 0.0
            add_rows(rates, n, columns, slots, factors, width)
            # The other margin rows must stay put. In an ill-conditioned basis they drift, which refinement undoes.
            for r in range(k):
                factors[r] = (sign if r == released else 0.0) - rates[margin[r]]
                drift += abs(factors[r])
            if drift < 1e-8 or sweep == 2 or (drift > 1e-4 and pivots):
                break
            add_rows(direction, k, edges, slots, factors, k)
            age += REFRESH_PERIOD // 4 * min(pivots, 1)
        if drift > 1e-4:
            status = INACCURATE
            break

        passed = line_search(values, rates, sides, jumps, n + k, descent, 1e-13 * length**0.5, nearness, order)
        if passed < 0:
            if age:
                age = REFRESH_PERIOD
                continue
            status = INACCURATE
            break
        stop = order[passed]
        leaving = m + stop if stop < n else support[stop - n]
        rate = rates[stop]
        step = max(-values[stop] / rate, 0.0)
        for i in range(n + width):
            values[i] += step * rates[i]

        # Three linear forms of α: the change of the gradient, the leaving variable, and the overlap with this edge.
        for j in range(m):
            shift[j] = pivot_row[j] = overlap[j] = 0.0
        descent += tolerance
        count = np.int64(0)
        for position in range(passed):
            i = order[position]
            descent -= jumps[i] * abs(rates[i])
            sides[i] = -sides[i]
            if i < n:
                order[count], factors[count] = i, sides[i] * jumps[i]
                count += 1
            else:
                shift[support[i - n]] = -sides[i] * jumps[i]
        add_rows(shift, m, matrix, order, factors, count)
        if stop < n:
            for j in range(m):
                pivot_row[j] = -matrix[stop, j]
        else:
            pivot_row[leaving] = 1.0
        for s in range(width):
            overlap[support[s]] = direction[s]
        along_row_edges(forms, edges, support, k, k, packed, by_row)
        along_column_edges(forms, matrix, margin, k, by_row)

        # Every other edge sheds the multiple of this one that would move the leaving variable.
        inverse = 1 / rate
        for j in range(m):
            ratio = pivot_row[j] * inverse
            prices[j] += shift[j] - ratio * descent
            norm, least = norms[j] + ratio * (ratio * length - 2 * overlap[j]), 1.0
            norms[j] = norm if norm > least else least
        for r in range(k):
            ratio, norm, edge = by_row[1, r] * inverse, 0.0, edges[r]
            row_prices[r] += by_row[0, r] - ratio * descent
            for s in range(width):
                edge[s] -= ratio * direction[s]
                norm += edge[s] * edge[s]
            row_norms[r] = norm
        for s in range(width):
            prices[support[s]] = 0.0

        price = (high[leaving] if sides[stop] > 0 else low[leaving]) + descent * inverse
        if released >= 0:
            values[entering - m], sides[entering - m] = sign * step, sign
        if stop < n:
            r = released if released >= 0 else k
            margin[r], row_prices[r], row_norms[r], sides[stop] = stop, price, length * inverse**2, 0.0
            for s in range(width):
                edges[r, s] = direction[s] * inverse
            k = width
        else:
            prices[leaving], norms[leaving] = price, length * inverse**2
            s, k = stop - n, width - 1
            if released >= 0:
                margin[released], row_prices[released], row_norms[released] = margin[k], row_prices[k], row_norms[k]
                for t in range(width):
                    edges[released, t] = edges[k, t]
            support[s], values[stop], sides[stop], jumps[stop] = support[k], values[n + k], sides[n + k], jumps[n + k]
            for r in range(k):
                edges[r, s] = edges[r, k]
            for i in range(n):
                columns[s, i] = columns[k, i]
        pivots += 1
        age += 1

    locate(targets, k, margin, edges, columns, values, slots, factors)
    # In an ill-conditioned basis even the perturbation moves variables across their kinks. Then it has to stay.
    crossed = objective = 0.0
    for i in range(n + k):
        crossed += jumps[i] * max(-sides[i] * values[i], 0.0)
        objective += dual[i] * targets[i] if i < n else 0.0
    if crossed > 1e-7 * max(objective, 1.0):
        locate(perturbed, k, margin, edges, columns, values, slots, factors)
    violations = 0
    for j in range(m):
        coef[j] = 0.0
        violations += not low[j] - tolerance <= prices[j] <= high[j] + tolerance
    for s in range(k):
        coef[support[s]] = values[n + s]
        j = m + margin[s]
        violations += not low[j] - tolerance <= row_prices[s] <= high[j] + tolerance
    return status, k, pivots, violations
