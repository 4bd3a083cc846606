"""The saved model. `saved_model/` keeps models of each format, which every later release must open."""

import json
import sys
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
from sklearn import get_config
from sklearn.dummy import DummyClassifier
from sklearn.preprocessing import FunctionTransformer

from daframe import registry
from daframe.datasets.new_rows import read_new_rows
from daframe.encoders import Encoder
from daframe.errors import DaframeError
from daframe.experiment import runner
from daframe.experiment.model_file import FORMAT_1_FILE, FORMAT_FILE, FORMAT_VERSION, MODEL_FILE, load_model, save_model
from daframe.experiment.predictor import Predictor
from daframe.methods.baselines import SourceOnly
from daframe.methods.scikit_learn import ScikitLearn
from daframe.preparation import Preparation
from daframe.storage.probe import probes_of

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
    pd.testing.assert_frame_equal(model.predict(untidy), result.predictions.set_axis(untidy.index))
    # Alone, a row's "01" is read as a number, its "TRUE" as a truth value, and its gaps as columns of floats.
    for index in range(20):
        (folder / "one.csv").write_text(f"{lines[0]}\n{lines[index + 1]}\n")
        alone = model.predict(pd.read_csv(folder / "one.csv"))
        pd.testing.assert_frame_equal(alone, result.predictions[index : index + 1].reset_index(drop=True), atol=1e-6)


@pytest.fixture
def kept_plugins(monkeypatch):
    """The drop-in plugins beside the kept models, for one test."""
    for kind in registry.KINDS:
        registry.plugins(kind)
    monkeypatch.setattr(registry, "_plugins", {key: list(found) for key, found in registry._plugins.items()})
    monkeypatch.setattr(registry, "_loaded", set(registry._loaded))
    monkeypatch.chdir(KEPT)


def predicts_as_it_did(model, folder):
    [file] = [*folder.glob("new*"), *folder.glob("target.csv")]
    new, expected = read_new_rows(file, model.preprocessor, {})[0], pd.read_csv(folder / "expected.csv")
    pd.testing.assert_frame_equal(model.predict(new)[expected.columns], expected, check_dtype=False, atol=1e-5)
    drift = json.loads((folder / "drift.json").read_text()) if (folder / "drift.json").exists() else []
    assert len(model.drift.check(model.conform(new), model.prepare(new))) == len(drift)


@pytest.mark.parametrize("folder", sorted(KEPT.glob("format*/*")), ids=lambda path: f"{path.parent.name}-{path.name}")
def test_models_of_every_release_open_and_predict_as_they_did(folder, kept_plugins, tmp_path):
    if "skada" in folder.name and find_spec("skada") is None:
        pytest.skip("needs the extra daframe[skada]")
    model = load_model(folder)
    assert not get_config()["enable_metadata_routing"]
    predicts_as_it_did(model, folder)
    save_model(model, tmp_path)
    predicts_as_it_did(load_model(tmp_path), folder)
    with ZipFile(tmp_path / MODEL_FILE) as archive:
        assert b"daframe." not in archive.read("model.json")


def test_a_model_needs_its_plugin():
    with pytest.raises(DaframeError, match=r"NearestCentre, which daframe won't load. If a plugin made it, install"):
        load_model(KEPT / "format1" / "plugin_method")


@pytest.mark.parametrize(
    ("name", "edited", "function"),
    [("plugin_method", "NearestCentre", "_decide"), ("plugin_similarity", "Inverse", "__call__")],
)
def test_an_edited_plugin_is_noticed(name, edited, function, kept_plugins, tmp_path, monkeypatch):
    save_model(load_model(KEPT / "format1" / name), tmp_path)
    cls = getattr(sys.modules["daframe_plugin_kept"], edited)
    original = getattr(cls, function)
    monkeypatch.setattr(cls, function, lambda *arguments: original(*arguments) / 2)
    # Format 1 has no record of what a method's own code computed.
    for folder in [tmp_path] if name == "plugin_method" else [tmp_path, KEPT / "format1" / name]:
        with pytest.raises(DaframeError, match=f"{edited}.* no longer computes"):
            load_model(folder)


@pytest.mark.parametrize("kind", ["text", "image"])
def test_an_edited_encoder_is_noticed(kind, kept_plugins, tmp_path, monkeypatch):
    @registry.register("encoder", "lengths")
    class Lengths(Encoder):
        takes = (kind,)

        def fit(self, values, kind):
            return self

        def transform(self, values):
            return np.array([[len(value if kind == "text" else Path(value).read_bytes())] for value in values], float)

    table = rows(0)
    if kind == "image":
        table["note"] = np.resize([str(path) for path in sorted(KEPT.glob("format1/images_adaptive/new/*"))], 60)
    preparation = Preparation(encoder="lengths", kinds={"note": kind})
    save_model(Predictor(SourceOnly(preprocessor=preparation).fit(table[["size", "note"]], table["label"])), tmp_path)
    load_model(tmp_path)
    monkeypatch.setattr(Lengths, "transform", lambda self, values: np.ones((len(values), 1)))
    with pytest.raises(DaframeError, match="Lengths no longer computes"):
        load_model(tmp_path)


def test_a_model_with_random_answers_is_not_taken_for_an_edited_one():
    X = np.random.default_rng(0).random((20, 2))
    method = ScikitLearn(DummyClassifier(strategy="stratified"), random_state=0).fit(X, X[:, 0] > 0.5)
    method.classifier_.random_state = None
    assert probes_of(method) == []


@pytest.mark.parametrize("foreign", [print, Path, save_model, lambda: 0, FunctionTransformer(json.loads)])
def test_a_model_that_could_not_be_loaded_is_not_saved(foreign, saved, tmp_path):
    with pytest.raises(DaframeError, match=r"can't be saved: .* won't load"):
        save_model(replace(load_model(saved[0] / "model"), drift=foreign), tmp_path)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("loader", "module", "name"),
    [
        ("FunctionNode", "builtins", "print"),
        ("TypeNode", "pathlib", "Path"),
        ("FunctionNode", "daframe.experiment.model_file", "save_model"),
        ("ObjectNode", "daframe.tracking.store", "Store"),
        ("OperatorFuncNode", "operator", "methodcaller"),
    ],
)
def test_format_1_refuses_functions_and_foreign_types(loader, module, name, tmp_path):
    (tmp_path / FORMAT_FILE).write_text('{"format": 1}')
    with ZipFile(tmp_path / FORMAT_1_FILE, "w") as archive:
        node = {"__loader__": loader, "__module__": module, "__class__": name, "__id__": 1}
        archive.writestr("schema.json", json.dumps(node))
    with pytest.raises(DaframeError, match=f"{name}, which daframe won't load"):
        load_model(tmp_path)


@pytest.mark.parametrize(
    ("version", "cause"), [(FORMAT_VERSION + 1, "newer daframe"), (1, "no readable"), (2, "no readable")]
)
def test_newer_and_damaged_models(version, cause, tmp_path):
    (tmp_path / FORMAT_FILE).write_text(json.dumps({"format": version}))
    for name in MODEL_FILE, FORMAT_1_FILE:
        (tmp_path / name).write_bytes(b"cut short")
    with pytest.raises(DaframeError, match=cause):
        load_model(tmp_path)
