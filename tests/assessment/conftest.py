import numpy as np
import pandas as pd
import pytest
from scipy.special import expit


@pytest.fixture(scope="session")
def loans():
    """Draws rows, their labels, and each one's true probability of being bad."""

    def draw(n, seed, move=0.0):
        rng = np.random.default_rng(seed)
        rows = pd.DataFrame(
            {"debt": rng.normal(move, 1, n), "age": rng.normal(40, 9, n), "use": rng.choice(["car", "home"], n)}
        )
        risk = expit(2 * rows["debt"].to_numpy() - 1.5)
        return rows, np.where(rng.random(n) < risk, "bad", "good"), risk

    return draw
