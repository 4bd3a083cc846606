"""The dense loops of the simplex method, compiled by numba."""

from daframe.arrays import Array
from daframe.solvers.native.compiling import compiled_loop


@compiled_loop
def add_rows(out: Array, width: int, matrix: Array, rows: Array, factors: Array, count: int) -> None:
    """out[:width] += Σ factors[i] · matrix[rows[i], :width], over i < count. Four at a time saves loads and stores."""
    whole = count - count % 4
    for i in range(0, whole, 4):
        a, b, c, d = matrix[rows[i]], matrix[rows[i + 1]], matrix[rows[i + 2]], matrix[rows[i + 3]]
        fa, fb, fc, fd = factors[i], factors[i + 1], factors[i + 2], factors[i + 3]
        for j in range(width):
            out[j] += fa * a[j] + fb * b[j] + fc * c[j] + fd * d[j]
    for i in range(whole, count):
        a, fa = matrix[rows[i]], factors[i]
        for j in range(width):
            out[j] += fa * a[j]


@compiled_loop
def along_row_edges(
    forms: Array, edges: Array, support: Array, height: int, width: int, packed: Array, out: Array
) -> None:
    """out[t, r] = the linear form forms[t] of α along edges[r], for three forms at once."""
    x, y, z = packed[0], packed[1], packed[2]
    for s in range(width):
        j = support[s]
        x[s], y[s], z[s] = forms[0, j], forms[1, j], forms[2, j]
    for r in range(height):
        edge = edges[r]
        a = b = c = 0.0
        for s in range(width):
            a += edge[s] * x[s]
            b += edge[s] * y[s]
            c += edge[s] * z[s]
        out[0, r], out[1, r], out[2, r] = a, b, c


@compiled_loop
def along_column_edges(forms: Array, matrix: Array, margin: Array, height: int, by_row: Array) -> None:
    """Turn three linear forms of α, in place, into their values along each column's edge.

    Column j's edge is e_j + Σ_r matrix[margin[r], j] · edges[r], and `by_row` has the forms along edges[r].
    """
    x, y, z = forms[0], forms[1], forms[2]
    whole = height - height % 4
    for r in range(0, whole, 4):
        a, b, c, d = matrix[margin[r]], matrix[margin[r + 1]], matrix[margin[r + 2]], matrix[margin[r + 3]]
        xa, xb, xc, xd = by_row[0, r], by_row[0, r + 1], by_row[0, r + 2], by_row[0, r + 3]
        ya, yb, yc, yd = by_row[1, r], by_row[1, r + 1], by_row[1, r + 2], by_row[1, r + 3]
        za, zb, zc, zd = by_row[2, r], by_row[2, r + 1], by_row[2, r + 2], by_row[2, r + 3]
        for j in range(len(x)):
            aj, bj, cj, dj = a[j], b[j], c[j], d[j]
            x[j] += xa * aj + xb * bj + xc * cj + xd * dj
            y[j] += ya * aj + yb * bj + yc * cj + yd * dj
            z[j] += za * aj + zb * bj + zc * cj + zd * dj
    for r in range(whole, height):
        a, xa, ya, za = matrix[margin[r]], by_row[0, r], by_row[1, r], by_row[2, r]
        for j in range(len(x)):
            aj = a[j]
            x[j] += xa * aj
            y[j] += ya * aj
            z[j] += za * aj


@compiled_loop
def line_search(
    values: Array, rates: Array, sides: Array, jumps: Array, count: int, descent: float, noise: float,
    nearness: Array, order: Array,
) -> int:  # fmt: skip
    """Find the kink at which a line that descends at the rate `descent` stops doing so.

    Variable i moves at rates[i], and its slope grows by jumps[i] · |rates[i]| as it passes zero. Returns the number
    p of kinks passed, which are order[:p]; order[p] is the stop. Returns −1 if there is no kink ahead.
    """
    total = 0.0
    for i in range(count):
        speed = -sides[i] * rates[i]
        ahead = (speed > noise) & (jumps[i] > 0)
        distance = sides[i] * values[i]
        nearness[i] = speed / (distance if distance > 1e-15 else 1e-15) if ahead else 0.0
        total += nearness[i]
    if not total > 0:
        return -1
    # Most steps pass a handful of kinks: a few vectorised sweeps find a horizon, and spare sorting all the others.
    horizon = total / 16
    for _ in range(24):
        rise = 0.0
        for i in range(count):
            jump = jumps[i] * abs(rates[i])
            rise += jump if nearness[i] > horizon else 0.0
        if rise >= descent:
            break
        horizon /= 4
    else:
        horizon = 0.0
    low = high = 0
    for i in range(count):
        if nearness[i] > horizon:
            order[high] = i
            high += 1
    # A weighted quickselect: order[:low] are passed, and the stop is in order[low:high].
    while high - low > 1:
        middle = (low + high) // 2
        pivot = order[middle]
        order[middle] = order[high - 1]
        split, rise = low, 0.0
        for position in range(low, high - 1):
            i = order[position]
            if nearness[i] > nearness[pivot]:
                order[position], order[split] = order[split], i
                split += 1
                rise += jumps[i] * abs(rates[i])
        order[high - 1], order[split] = order[split], pivot
        own = jumps[pivot] * abs(rates[pivot])
        if rise >= descent:
            high = split
        elif rise + own >= descent or split == high - 1:
            return split
        else:
            descent -= rise + own
            low = split + 1
    return low
