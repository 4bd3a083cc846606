"""An order of the columns, rows and classes that depends on the values alone.

Random draws and ties follow it, so a fit doesn't depend on how a file happens to be arranged or its classes named.
"""

import numpy as np
from scipy import sparse

from daframe.arrays import Array, Matrix, column_limits, varying_columns


def column_order(X: Matrix, weights: Array) -> Array:
    """The columns that vary, or all if none does."""
    varies = varying_columns(X)
    weights = weights / weights.sum()
    means = np.where(varies, X.T @ weights, 0)
    # Columns with the same mean, such as indicators, are told apart by the rows in which their values fall.
    marks = np.sin(X @ (np.sqrt(np.abs(means)) / (1 + np.abs(means)) ** 1.5))
    keys = X.T @ (weights * (2 + marks))
    columns = np.flatnonzero(varies)
    return columns[np.argsort(keys[columns], kind="stable")]


def row_keys(X: Matrix, columns: Array) -> Array:
    """A number for each row, which is the same for equal rows up to round-off: a fixed random projection."""
    low, high = column_limits(X)
    columns = columns[high[columns] > low[columns]]
    direction = np.zeros(X.shape[1])
    direction[columns] = np.random.default_rng(0).normal(size=len(columns)) / (high - low)[columns]
    return X @ direction


def class_order(keys: Array, y: Array, weights: Array) -> Array:
    """The classes by their rows' mean key, and then by their size."""
    sizes = np.bincount(y, weights)
    return np.lexsort([sizes, np.bincount(y, weights * keys) / sizes])


def without_gaps(X: Matrix) -> Matrix:
    """Native rows with a number that no scaled value or code has in place of each gap."""
    gap = -np.pi * 100
    if not sparse.issparse(X):
        return np.where(np.isnan(X), gap, X)
    return sparse.csr_matrix((np.where(np.isnan(X.data), gap, X.data), X.indices, X.indptr), X.shape)
