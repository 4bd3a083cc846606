import numpy as np
import pytest

from daframe.arrays import smallest


@pytest.mark.parametrize(("width", "k"), [(1, 1), (8, 8), (9, 8), (33, 8), (500, 1), (1013, 8), (1013, 33)])
@pytest.mark.parametrize("levels", [5, 10**9])
def test_smallest_agrees_with_sorting(width, k, levels):
    values = np.random.default_rng(width).integers(levels, size=(40, width)).astype(float)
    found = smallest(values, k)
    assert all(len(set(row)) == k for row in found)
    np.testing.assert_array_equal(np.sort(np.take_along_axis(values, found, axis=1)), np.sort(values)[:, :k])
