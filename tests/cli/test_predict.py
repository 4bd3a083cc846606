import numpy as np
import pandas as pd
import pytest

import daframe
from daframe.cli.predict import main
from daframe.errors import DaframeError


def rows(seed, shift=0.0):
    rng = np.random.default_rng(seed)
    label = rng.choice(["=low", "high"], 120)
    size = (rng.normal(size=120) + 3 * (label == "high") + shift).round(3)
    return pd.DataFrame(
        {"id": [f"{i:04d}" for i in range(120)], "size": size, "noise": rng.random(120), "label": label}
    )


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("predict")
    files = [folder / "source.csv", folder / "target.csv"]
    for seed, file in enumerate(files):
        rows(seed).to_csv(file, index=False)
    keys = [f"dataset.{file.stem}='{file}'" for file in files]
    return daframe.run(["dataset=files", *keys, "dataset.label=label", "method=sf", f"output_dir='{folder}/outputs'"])


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_new_file_gets_the_runs_predictions(run, capsys):
    name = "~ né, a=b.csv"
    rows(1).drop(columns="label").rename(columns=str.upper).to_csv(f"./{name}", index=False, sep=";", decimal=",")
    assert main([run.folder, name, "--out", "new folder/é.csv"]) == 0
    written = pd.read_csv("new folder/é.csv", dtype=str)
    pd.testing.assert_frame_equal(written, pd.read_csv(f"{run.folder}/predictions.csv", dtype=str))
    assert written["id"][1] == "0001" and set(written["prediction"]) == {"'=low", "high"}
    assert "drifted" not in capsys.readouterr().out


def test_drift_is_announced(run, capsys):
    rows(2, shift=5).to_parquet("new.parquet")
    main([run.folder, "new.parquet"])
    assert "drifted" in capsys.readouterr().out and len(pd.read_csv("predictions.csv")) == 120


@pytest.mark.parametrize(
    ("content", "out", "cause"),
    [
        (b"size,noise\n1,2\n", "new.csv", "is the input file"),
        (b"size,noise\n1,2\n", ".", "can't be written"),
        (b"size,other\n1,2\n", "out.csv", "Missing: 'noise'"),
        (b"size,noise,gr\xfcn\n1,2,3\n", "out.csv", "--encoding"),
    ],
)
def test_clear_errors(content, out, cause, run, tmp_path):
    (tmp_path / "new.csv").write_bytes(content)
    with pytest.raises(DaframeError, match=cause):
        main([run.folder, "new.csv", "--out", out])
    assert (tmp_path / "new.csv").read_bytes() == content
