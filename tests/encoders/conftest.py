import numpy as np
import pandas as pd
import pytest
from PIL import Image


@pytest.fixture(autouse=True)
def isolated(own_folder):
    """Every test here starts without encoded rows."""


@pytest.fixture
def reviews():
    """Made-up reviews of one thing, whose adjective gives the sentiment."""

    def reviews(thing, n=60, seed=0):
        rng = np.random.default_rng(seed)
        adjectives = {"good": ["wonderful", "excellent", "superb"], "bad": ["terrible", "awful", "useless"]}
        labels = np.resize(["good", "bad"], n)
        texts = [
            f"I have had this {thing} for {rng.integers(2, 900)} days and it is {rng.choice(adjectives[label])}"
            for label in labels
        ]
        return pd.DataFrame({"review": texts, "sentiment": labels})

    return reviews


@pytest.fixture
def photos(tmp_path):
    """A folder with noisy red and blue images, in a subfolder each."""

    def photos(name, n=12, seed=0):
        rng = np.random.default_rng(seed)
        for colour, rgb in {"red": (200, 30, 30), "blue": (30, 30, 200)}.items():
            (folder := tmp_path / name / colour).mkdir(parents=True)
            for index in range(n):
                pixels = rng.normal(rgb, 25, (24, 32, 3)).clip(0, 255).astype(np.uint8)
                Image.fromarray(pixels).save(folder / f"{index:02d}.png")
        return tmp_path / name

    return photos
