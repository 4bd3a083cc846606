"""Format 1's models of images know descriptors, and today's readers give paths."""

from pathlib import Path

import numpy as np
import pandas as pd

from daframe.experiment.model_file import load_model

FOLDER = Path(__file__).parents[1] / "experiment" / "saved_model" / "format1" / "images_adaptive"


def test_a_model_of_descriptors_takes_paths_and_skips_a_damaged_image(tmp_path, monkeypatch):
    monkeypatch.setenv("DAFRAME_CACHE", str(tmp_path))
    (tmp_path / "damaged.png").write_text("no image")
    expected = pd.read_csv(FOLDER / "expected.csv")
    paths = [*(str(FOLDER / "new" / name) for name in expected["file"]), str(tmp_path / "damaged.png")]
    found = load_model(FOLDER).predict(pd.DataFrame({"image": paths})).filter(like="probability_")
    np.testing.assert_allclose(found[:-1], expected.filter(like="probability_"), atol=1e-5)
    assert found.iloc[-1].isna().all()
