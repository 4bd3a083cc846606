"""The stored model. Running this file writes the model of the current format, which every later release must open."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import skops.io
from sklearn.preprocessing import FunctionTransformer

from daframe.errors import DaframeError
from daframe.experiment import runner
from daframe.experiment.model_file import FORMAT_FILE, FORMAT_VERSION, MODEL_FILE, load_model, save_model

KEPT = Path(__file__).parent / "saved_model"


def rows(seed):
    rng = np.random.default_rng(seed)
    label = rng.choice(["no", "yes"], 60)
    table = pd.DataFrame(
        {
            "id": [f"r{seed}-{i}" for i in range(60)],
            "size": (rng.normal(size=60) + 2 * (label == "yes") + 0.2 * seed).round(3),
            "code": rng.choice(["01", "02", "A", "None"], 60),
            "flag": rng.choice(["TRUE", "FALSE"], 60),
            "day": [f"2021-03-{day:02d}" for day in rng.integers(1, 29, 60)],
            "note": [" ".join(words) for words in rng.choice(["fast", "slow", "red", "dry", "old"], (60, 4))],
            "label": label,
        }
    )
    table.loc[::9, "size"] = np.nan
    return table


def fit(folder, method="sf_pairs"):
    for name, seed in ("source", 0), ("target", 1):
        rows(seed).to_csv(folder / f"{name}.csv", index=False, lineterminator="\n")
    files = {name: str(folder / f"{name}.csv") for name in ("source", "target")}
    config = {"dataset": {"name": "files", "label": "label", **files}, "method": {"name": method}, "seed": 0}
    return runner.run(config, runner.load(config))


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    result = fit(folder)
    save_model(result.predictor, folder / "model")
    return folder, result


def test_the_loaded_model_repeats_the_run_whatever_the_batch(saved):
    folder, result = saved
    model, lines = load_model(folder / "model"), (folder / "target.csv").read_text().splitlines()
    assert (
        result.predictions["id"].tolist() == rows(1)["id"].tolist() and result.predictions["prediction"].nunique() == 2
    )
    assert result.tables["columns"]["kind"].tolist() == ["id", "number", "category", "category", "date", "text"]
    whole = pd.read_csv(folder / "target.csv", parse_dates=["day"]).drop(columns="label").assign(extra=1)
    untidy = whole[whole.columns[::-1]].rename(columns=lambda name: f"{name.upper()} ").set_axis(range(60, 0, -1))
    pd.testing.assert_frame_equal(model.predict(untidy), result.predictions)
    # Alone, a row's "01" is read as a number, its "TRUE" as a truth value, and its gaps as columns of floats.
    for index in range(20):
        (folder / "one.csv").write_text(f"{lines[0]}\n{lines[index + 1]}\n")
        alone = model.predict(pd.read_csv(folder / "one.csv"))
        pd.testing.assert_frame_equal(alone, result.predictions[index : index + 1].reset_index(drop=True), atol=1e-6)


@pytest.mark.parametrize("folder", sorted(KEPT.glob("format*/*")), ids=lambda path: f"{path.parent.name}-{path.name}")
def test_models_of_every_release_open_and_predict_as_they_did(folder):
    model, new = load_model(folder), pd.read_csv(folder / "target.csv")
    expected = pd.read_csv(folder / "expected.csv")
    pd.testing.assert_frame_equal(model.predict(new)[expected.columns], expected, check_dtype=False, atol=1e-5)
    assert model.drift.check(model.conform(new), model.prepare(new)) == []


def test_a_model_of_the_current_format_is_kept():
    assert list(KEPT.glob(f"format{FORMAT_VERSION}/*/{MODEL_FILE}"))


@pytest.mark.parametrize("foreign", [print, Path, save_model, FunctionTransformer(json.loads)])
def test_functions_and_foreign_types_are_refused(foreign, saved, tmp_path):
    model = load_model(saved[0] / "model")
    model.drift = foreign
    (tmp_path / FORMAT_FILE).write_text('{"format": 1}')
    skops.io.dump(model, tmp_path / MODEL_FILE)
    with pytest.raises(DaframeError, match="won't load"):
        load_model(tmp_path)


@pytest.mark.parametrize(("version", "cause"), [(FORMAT_VERSION + 1, "newer daframe"), (1, "no readable")])
def test_newer_and_damaged_models(version, cause, tmp_path):
    (tmp_path / FORMAT_FILE).write_text(json.dumps({"format": version}))
    (tmp_path / MODEL_FILE).write_bytes(b"cut short")
    with pytest.raises(DaframeError, match=cause):
        load_model(tmp_path)


if __name__ == "__main__":
    for method in "sf_pairs", "adaptive":
        place = KEPT / f"format{FORMAT_VERSION}" / method
        place.mkdir(parents=True)  # Fails rather than replace a model that was released.
        outcome = fit(place, method)
        save_model(outcome.predictor, place)
        outcome.predictions.to_csv(place / "expected.csv", index=False)
        (place / "source.csv").unlink()
