"""The algorithms behind `solver=auto`. They load on the first solve, since numba is slow to import."""
