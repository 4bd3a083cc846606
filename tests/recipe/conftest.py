import numpy as np
import pytest

from daframe.samples import LabelledRows


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def draw(rng):
    """Two Gaussian classes whose means are 2 apart in the first column."""

    def rows(n, share=0.5, width=10):
        y = (rng.random(n) < share).astype(int)
        return LabelledRows(rng.normal(size=(n, width)) + 2 * np.outer(y, np.eye(width)[0]), y, np.ones(n))

    return rows
