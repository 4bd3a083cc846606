import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from daframe.datasets.files import Files


@pytest.fixture(autouse=True)
def isolated(own_folder):
    """Every test here writes files."""


@pytest.fixture
def table():
    """Forty rows with a column of each common kind."""
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "id": [f"{i:03d}" for i in rng.permutation(40)],
            "size": rng.normal(size=40).round(3),
            "mass": rng.normal(0, 3000, 40).round(2),
            "colour": rng.choice(["red", "grün", "dark blue"], 40),
            "day": (pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 300, 40), "D")).strftime("%Y-%m-%d"),
            "label": rng.choice(["yes", "no"], 40),
        }
    )


@pytest.fixture
def load():
    """Load files; the result's `preprocessor` is fitted as an experiment fits it."""

    def load(*arguments, **settings):
        data = Files(*arguments, **settings).load(0)
        vars(data)["preprocessor"] = clone(data.preprocessor).fit_domains(
            data.X, data.y, data.X_target, data.X_labelled
        )
        return data

    return load
