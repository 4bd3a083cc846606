import numpy as np
import pytest

from daframe import DaframeError
from daframe.datasets.gaussians import Gaussians
from daframe.datasets.moons import Moons


@pytest.mark.parametrize(
    ("dataset", "key", "value"),
    [(Moons, "angle", np.inf), (Moons, "noise", np.nan), (Moons, "n", 1), (Gaussians, "sigma", 0)],
)
def test_a_setting_that_gives_no_finite_rows_is_named(dataset, key, value):
    with pytest.raises(DaframeError, match=f"dataset.{key} must be"):
        dataset(**{key: value}).load(0)
