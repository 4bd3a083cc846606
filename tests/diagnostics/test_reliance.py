import numpy as np
import pytest
from scipy import sparse

from daframe.arrays import dense
from daframe.diagnostics.reliance import prepared_reliance, raw_reliance
from daframe.task import Layout, Prepared

X = np.random.default_rng(0).random((500, 4))


def second_column(rows):
    chance = dense(rows)[:, 1]
    return np.column_stack([1 - chance, chance])


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
def test_reliance_is_the_mean_distance_between_two_draws_of_what_the_column_decides(form):
    """For two uniform numbers that is a third."""
    assert raw_reliance(second_column, form(X)).tolist() == pytest.approx([0, 1 / 3, 0, 0], abs=0.03)

    layout, native = Layout(["a", "b", "b", "c"], ["number"] * 4), Layout(["b", "c", "a", "a"], ["number"] * 4)
    rows = Prepared(form(X), form(X))
    for part, expected in (("numbers", [0, 1 / 3, 0]), ("native", [0, 0, 1 / 3])):
        found = prepared_reliance(lambda rows, part=part: second_column(getattr(rows, part)), rows, layout, native)
        assert found[["a", "b", "c"]].tolist() == pytest.approx(expected, abs=0.03)
