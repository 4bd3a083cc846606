"""A vertex's values and multipliers, computed afresh from its basis."""

import numpy as np

from daframe.arrays import Array
from daframe.solvers.native.compiling import compiled_loop
from daframe.solvers.native.loops import add_rows, along_column_edges, along_row_edges
from daframe.solvers.native.state import Basis, Costs, Workspace


@compiled_loop
def locate(targets: Array, basis: Basis, k: int, work: Workspace) -> float:
    """Put `values` on the vertex by iterative refinement. Returns the margin rows' remaining error."""
    n, margin, values, factors = len(targets), basis.margin, work.values, work.factors
    coef = values[n:]
    for sweep in range(3):
        if sweep:
            for r in range(k):
                factors[r] = -values[margin[r]]
            add_rows(coef, k, basis.edges, work.slots, factors, k)
        for i in range(n):
            values[i] = targets[i]
        for s in range(k):
            factors[s] = -coef[s]
        add_rows(values, n, basis.columns, work.slots, factors, k)
    error = 0.0
    for r in range(k):
        error += abs(values[margin[r]])
    return error


@compiled_loop
def compute_prices(costs: Costs, basis: Basis, k: int, work: Workspace, dual: Array) -> None:
    """Set the sides from the values, and from them `dual` and the prices."""
    n, m = costs.matrix.shape
    support, margin, sides, forms = basis.support, basis.margin, work.sides, work.forms
    gradient = forms[0]
    for j in range(m):
        forms[0, j] = forms[1, j] = forms[2, j] = 0.0
    count = np.int64(0)
    for i in range(n + k):
        if sides[i] * work.values[i] < -1e-11:
            sides[i] = -sides[i]
        variable = m + i if i < n else support[i - n]
        slope = costs.high[variable] if sides[i] > 0 else costs.low[variable] if sides[i] < 0 else 0.0
        if i >= n:
            gradient[variable] = -slope
            continue
        dual[i] = slope
        if slope != 0:
            work.order[count], work.factors[count] = i, slope
            count += 1
    add_rows(gradient, m, costs.matrix, work.order, work.factors, count)
    # The second pass refines the first.
    for _ in range(2):
        along_row_edges(forms, basis.edges, support, k, k, work.packed, work.by_row)
        along_column_edges(forms, costs.matrix, margin, k, work.by_row)
        for r in range(k):
            dual[margin[r]] += work.by_row[0, r]
            work.row_prices[r] = dual[margin[r]]
    for j in range(m):
        work.prices[j] = gradient[j]
    for s in range(k):
        work.prices[support[s]] = 0.0


@compiled_loop
def remove_perturbation(costs: Costs, basis: Basis, k: int, work: Workspace, dual: Array) -> None:
    """Move the values to the true targets' vertex."""
    n = len(costs.targets)
    locate(costs.targets, basis, k, work)
    # In an ill-conditioned basis even the perturbation moves variables across their kinks. Then it has to stay.
    crossed = objective = 0.0
    for i in range(n + k):
        crossed += work.jumps[i] * max(-work.sides[i] * work.values[i], 0.0)
        objective += dual[i] * costs.targets[i] if i < n else 0.0
    if crossed > 1e-7 * max(objective, 1.0):
        locate(costs.perturbed, basis, k, work)


@compiled_loop
def count_violations(costs: Costs, basis: Basis, k: int, work: Workspace) -> int:
    """How many prices lie outside their slopes. At the optimum none does."""
    m, low, high, tolerance = costs.matrix.shape[1], costs.low, costs.high, costs.tolerance
    violations = 0
    for j in range(m):
        violations += not low[j] - tolerance <= work.prices[j] <= high[j] + tolerance
    for r in range(k):
        j = m + basis.margin[r]
        violations += not low[j] - tolerance <= work.row_prices[r] <= high[j] + tolerance
    return violations
