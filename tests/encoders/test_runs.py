"""Raw texts and images through whole runs, with the light encoders."""

import base64
import shlex
import tomllib
from io import BytesIO
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import daframe
from daframe.datasets.files import Files
from daframe.datasets.new_rows import read_new_rows
from daframe.encoders.pretrained import INSTALL
from daframe.experiment import encoded
from daframe.reporting.headline import summary


def run(source, target, *overrides):
    return daframe.run(["dataset=files", f"dataset.source={source}", f"dataset.target={target}", *overrides])


def page(result):
    return Path(result.folder, "report.html").read_text(encoding="utf-8")


def test_a_run_on_folders_with_damaged_images(photos, monkeypatch):
    monkeypatch.setattr(encoded, "is_installed", lambda: False)
    photos("old"), photos("new", seed=1)
    Path("old/red/bad.jpg").write_bytes(b"no image")
    Path("new/blue/00.png").write_bytes(Path("new/blue/00.png").read_bytes()[:300])
    result = run("old", "new")
    predictions = result.predictions.set_index("file")["prediction"]
    assert predictions.fillna("none").tolist() == ["none"] + ["blue"] * 11 + ["red"] * 12
    assert result.metrics["accuracy/target"] == 1
    assert "source are missing or damaged: 'red/bad.jpg'" in result.notes[-2]
    assert "target are missing or damaged: 'blue/00.png'" in result.notes[-1]
    assert INSTALL in summary(result).split("Verdict")[1] and "colour_" not in page(result)

    examples = result.tables["examples"]
    assert {"landmarks", "surest", "unfamiliar"} <= set(examples["group"])
    for example in examples.itertuples():
        red, _, blue = np.mean(Image.open(BytesIO(base64.b64decode(example.thumbnail))), axis=(0, 1))
        assert example.text.startswith("red/" if red > blue else "blue/") and example.thumbnail in page(result)
        if example.row.startswith("target"):
            assert predictions.index[int(example.row.split()[-1]) - 1] == example.text

    again = result.predictor.predict(read_new_rows("new", result.predictor.preprocessor, {})[0])
    pd.testing.assert_frame_equal(again, result.predictions)


def test_a_run_on_texts_shows_them_as_text(reviews):
    reviews("book").to_csv("books.csv", index=False)
    reviews("<b>kettle</b>", seed=1).to_csv("kettles.csv", index=False)
    result = run("books.csv", "kettles.csv", "dataset.label=sentiment", "encoder=words")
    assert result.metrics["accuracy/target"] == 1 and "encoder/advice" not in result.texts
    assert set(result.tables["words"]["word"]) == {"book", "kettle", "b"} and "kettle" in result.texts["words"]
    assert "&lt;b&gt;kettle" in page(result) and "<b>kettle" not in page(result)


@pytest.fixture
def tables(photos):
    for seed, name in enumerate(["old", "new"]):
        files = sorted(photos(f"data/{name}", seed=seed).glob("*/*"))
        written = [f"{name}\\{file.parent.name}\\{file.name}" for file in files]
        weights = np.random.default_rng(seed).normal(size=len(files))
        table = pd.DataFrame({"photo": written, "weight": weights, "kind": [file.parent.name for file in files]})
        table.to_csv(f"data/{name}.csv", index=False)
    return Files("data/old.csv", "data/new.csv", "kind")


def test_a_tables_paths_start_at_its_own_folder(tables):
    data = tables.load(0)
    assert data.X["photo"][0] == str(Path("data/old/blue/00.png").absolute())
    preparation = data.preprocessor.fit_domains(data.X, data.y, data.X_target)
    assert preparation.features == {"photo": "image", "weight": "number"}
    assert read_new_rows("data/new.csv", preparation, {})[0].equals(data.X_target)
    assert tables.set_params(id="photo").load(0).X["photo"][0] == "old\\blue\\00.png"


def test_a_model_of_one_image_column_takes_a_folder(tables):
    data = tables.set_params(drop="weight").load(0)
    preparation = data.preprocessor.fit_domains(data.X, data.y, data.X_target)
    assert read_new_rows("data/new", preparation, {})[0]["photo"].tolist() == data.X_target["photo"].tolist()


def test_the_digests_follow_the_images_and_not_their_place(photos):
    photos("old"), photos("new", seed=1)
    before = Files("old", "new").load(0).digests()
    Path("old").rename("moved")
    Image.new("RGB", (4, 4)).save("new/red/03.png")
    after = Files("moved", "new").load(0).digests()
    assert after["source"] == before["source"] and after["target"] != before["target"]


def test_the_advice_installs_the_extras_libraries():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    assert shlex.split(INSTALL) == ["pip", "install", *project["optional-dependencies"]["encoders"]]
