import errno
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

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
        main([run.folder, "new.csv", "--out", out, "--force"])
    assert (tmp_path / "new.csv").read_bytes() == content


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("train.csv", b"id,size,label\n1,2,high\n"),
        ("own.csv", b"id,prediction\n1,rain\n"),
        ("checked.csv", b"id,prediction,probability_a,probability_b,unsure,my_note\n1,a,1,0,False,wrong\n"),
        ("checked.csv", b"truth,id,prediction,probability_a,probability_b,unsure\nb,1,a,1,0,False\n"),
        ("photo.zip", b"\xff\xd8\x00"),
    ],
)
def test_a_file_that_holds_more_than_predictions_is_replaced_only_by_force(run, name, content):
    rows(1).to_csv("new.csv", index=False)
    Path(name).write_bytes(content)
    with pytest.raises(DaframeError, match="--force"):
        main([run.folder, "new.csv", "--out", name])
    assert Path(name).read_bytes() == content
    main([run.folder, "new.csv", "--out", name, "--force"])
    assert len(pd.read_csv(name)) == 120


def test_earlier_predictions_are_replaced_whole_or_not_at_all(run, monkeypatch):
    Path("predictions.csv").touch()
    for count in (120, 7):
        rows(1)[:count].to_csv("new.csv", index=False)
        main([run.folder, "new.csv"])
        assert len(pd.read_csv("predictions.csv")) == count
    with pytest.raises(DaframeError, match="own record"):
        main([run.folder, "new.csv", "--out", f"{run.folder}/predictions.csv"])

    def fill_the_disk(frame, path, **_):
        Path(path).write_text("id,pre")
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(pd.DataFrame, "to_csv", fill_the_disk)
    with pytest.raises(DaframeError, match=r"predictions\.csv can't be written: No space"):
        main([run.folder, "new.csv"])
    assert len(pd.read_csv("predictions.csv")) == 7 and len(list(Path().iterdir())) == 2


def test_a_damaged_image_keeps_its_row_and_is_named(lab, no_figures):
    rng = np.random.default_rng(0)
    for index in range(24):
        path = Path("old" if index < 16 else "new", "light" if index % 2 else "dark", f"{index}.png")
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(rng.integers(0, 60 + 190 * (index % 2), (24, 24, 3), dtype=np.uint8)).save(path)
    lab.ok("adapt", "old", "new", "method=source_only", "encoder=descriptors", "diagnostics=false", "n_jobs=1")
    path.write_bytes(path.read_bytes()[:60])
    for _ in range(2):  # The second replaces the first's file, and so knows its header.
        out = lab.ok("predict", "latest", "new")
    (line,) = [line for line in out.splitlines() if "1 of 8 rows can't be read" in line]
    assert "23.png" in line
    assert pd.read_csv("predictions.csv")["prediction"].isna().tolist() == [False] * 7 + [True]
