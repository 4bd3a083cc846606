"""The pretrained encoder with torch and transformers: the default models, and tiny ones of other architectures."""

import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.preprocessing import normalize

from daframe.encoders.pretrained import Pretrained
from daframe.encoders.pretrained.encoder import DEFAULTS
from daframe.encoders.pretrained.hub import locate
from daframe.encoders.pretrained.network import choose_dtype
from daframe.errors import DaframeError
from daframe.testing import check_plugin

pytestmark = pytest.mark.pretrained
TINY = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}


def command(*arguments, **variables):
    environment = os.environ | {"DAFRAME_PRETRAINED": "1"} | variables
    command = [sys.executable, "-m", "daframe", *arguments]
    return subprocess.run(command, capture_output=True, text=True, env=environment)


def saved(model, folder="model"):
    from transformers import AutoTokenizer

    model.save_pretrained(folder)
    AutoTokenizer.from_pretrained(locate(*DEFAULTS["english"]).folder).save_pretrained(folder)
    Path(folder, "preprocessor_config.json").write_text('{"size": 32}')
    return folder


def test_texts_get_the_librarys_own_embeddings():
    from transformers import AutoModel, AutoTokenizer

    texts, folder = (
        ["A fine kettle.", "It broke after a week, and nobody answered."],
        locate(*DEFAULTS["english"]).folder,
    )
    tokenizer, model = AutoTokenizer.from_pretrained(folder), AutoModel.from_pretrained(folder)
    expected = [model(**tokenizer(f"query: {t}", return_tensors="pt"))[0][0].mean(0).detach().numpy() for t in texts]
    for precision, tolerance in ("float32", 1e-5), ("bfloat16", 1e-2):
        rows = Pretrained(precision=precision).fit(texts, "text").transform(texts)
        np.testing.assert_allclose(rows, normalize(expected), atol=tolerance)


def test_images_get_the_librarys_own_embeddings(photos):
    from PIL import Image
    from transformers import AutoImageProcessor, AutoModel

    path, folder = str(photos("old", 1) / "red/00.png"), locate(*DEFAULTS["image"]).folder
    processor = AutoImageProcessor.from_pretrained(folder, size={"height": 224, "width": 224})
    states = AutoModel.from_pretrained(folder)(**processor(Image.open(path), return_tensors="pt"))[0][0].detach()
    expected = normalize([states[0].numpy(), states[1:].mean(0).numpy()]).ravel() / np.sqrt(2)
    row = Pretrained(precision="float32").fit([path], "image").transform([path])[0]
    np.testing.assert_allclose(row, expected, atol=1e-3)


@pytest.mark.parametrize("kind", ["text", "image"])
def test_a_row_is_the_same_to_the_last_bit_in_any_batch(kind, reviews, photos, monkeypatch):
    texts = [*reviews("kettle", 40)["review"], "ok", "a longer text " * 150]
    values = texts if kind == "text" else list(map(str, photos("old", 3).glob("*/*")))
    encoder = Pretrained(precision="bfloat16").fit(values, kind)
    together = encoder.transform(values)[-5:]
    monkeypatch.setenv("DAFRAME_CACHE", "another cache")
    np.testing.assert_array_equal([encoder.transform([value])[0] for value in values[-5:]], together)


def test_bfloat16_is_not_emulated(monkeypatch):
    import torch

    for native, limit, expected in (True, "ALL", "bfloat16"), (False, "ALL", "float32"), (True, "AVX2", "float32"):
        monkeypatch.setattr(torch.cpu, "get_capabilities", lambda native=native: {"avx512_bf16": native})
        monkeypatch.setenv("ONEDNN_MAX_CPU_ISA", limit)
        assert choose_dtype("auto", torch.device("cpu")) == getattr(torch, expected)


def test_the_middle_and_the_end_of_a_long_text_are_read():
    filler, good, bad = "The parcel came on Monday. " * 100, "I love it, superb! " * 30, "I hate it, awful! " * 30
    encoder = Pretrained().fit([filler], "text")
    praise = np.subtract(*encoder.transform(["Wonderful, I am happy.", "Terrible, I am angry."]))
    for form in (filler + "{}" + filler, filler * 20 + "{}"):
        assert np.subtract(*encoder.transform([form.format(good), form.format(bad)])) @ praise > 0.001


def test_other_languages_get_the_multilingual_model():
    texts = ["Der Wasserkocher ist kaputt", "Кошка спит на диване", "水壶坏了", "猫がソファで寝ている"]
    encoder = Pretrained().fit(texts, "text")
    english = encoder.transform(["The kettle is broken", "The cat sleeps on the sofa"])
    assert "multilingual" in encoder.describe()
    assert (encoder.transform(texts) @ english.T).argmax(axis=1).tolist() == [0, 1, 0, 1]


def test_other_architectures_from_local_folders(photos):
    import transformers as t

    clip = t.CLIPConfig(text_config=TINY, vision_config=TINY | {"image_size": 32, "patch_size": 16})
    check_plugin("encoder", "pretrained", model=saved(t.CLIPModel(clip), "clip"), precision="float32")
    t5 = saved(t.T5Model(t.T5Config(d_model=16, d_ff=16, num_layers=1, num_heads=2)), "t5")
    assert Pretrained(t5, precision="float32").fit(["a"], "text").transform(["a", None]).shape == (2, 16)
    resnet = saved(t.ResNetForImageClassification(t.ResNetConfig(hidden_sizes=[8, 12], depths=[1, 1])), "resnet")
    paths = list(map(str, photos("old", 1).glob("*/*")))
    assert Pretrained(resnet).fit(paths, "image").transform(paths).shape == (2, 12)
    with pytest.raises(DaframeError, match="doesn't take texts"):
        Pretrained(resnet).fit(["a"], "text")


def test_incomplete_models_and_their_own_code_are_refused():
    from transformers import BertConfig, BertModel

    folder = Path(saved(BertModel(BertConfig(**TINY))))
    config = json.loads((folder / "config.json").read_text())
    (folder / "own.py").write_text("open('ran', 'w')")
    own_code = {"model_type": "own", "auto_map": {"AutoConfig": "own.Config", "AutoModel": "own.Model"}}
    for change, cause in ({"num_hidden_layers": 2}, "lack"), (own_code, "custom code"):
        (folder / "config.json").write_text(json.dumps(config | change))
        with pytest.raises(DaframeError, match=cause):
            Pretrained(str(folder)).fit(["a"], "text")
    assert not Path("ran").exists()
    (folder / "config.json").write_text(json.dumps(config))
    for file in folder.glob("tokenizer*"):
        file.unlink()
    with pytest.raises(DaframeError, match="tokenizer"):
        Pretrained(str(folder)).fit(["a"], "text")


def test_a_first_download_is_announced_and_a_failed_one_is_one_message(reviews, tmp_path):
    import mlflow.pyfunc

    reviews("book").to_csv("books.csv", index=False)
    (target := reviews("kettle", seed=1)).to_csv("kettles.csv", index=False)
    adapt, fresh = ("adapt", "books.csv", "kettles.csv", "--label", "sentiment"), str(tmp_path / "hub")
    requests = []

    class Refusing(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_error(403)

        do_HEAD = do_GET

    with ThreadingHTTPServer(("127.0.0.1", 0), Refusing) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        refusing = {"HF_HUB_CACHE": fresh, "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "no_proxy": "*"}
        failed = command(*adapt, **refusing)
        assert failed.returncode and "could not be downloaded" in failed.stderr and "Traceback" not in failed.stderr

        done = command(*adapt, HF_HUB_CACHE=fresh)
        assert "intfloat/e5-small-v2 (134 MB)" in done.stderr and DEFAULTS["english"][1] in done.stdout

        requests.clear()
        later = command("predict", "latest", "kettles.csv", "--out", "out.csv", DAFRAME_CACHE="empty", **refusing)
        assert later.returncode == 0 and not requests
        server.shutdown()
    # A snapshot that lacks a file is completed, not used as it is.
    (pooling := next(Path(fresh).rglob("1_Pooling/config.json"))).unlink()
    assert command("predict", "latest", "kettles.csv", "--out", "out.csv", HF_HUB_CACHE=fresh).returncode == 0
    assert pooling.is_file()
    assert pd.read_csv("out.csv")["prediction"].tolist() == target["sentiment"].tolist()
    model = mlflow.pyfunc.load_model(str(next(Path("outputs").rglob("MLmodel")).parent))
    assert model.predict(target[["review"]])["prediction"].tolist() == target["sentiment"].tolist()


def test_folders_of_photos_need_no_setting(photos):
    done = command("adapt", str(photos("old")), str(photos("new", seed=1)))
    assert "facebook/dinov2-small" in done.stdout
    predictions = pd.read_csv(next(Path("outputs").rglob("predictions.csv")))
    assert predictions["prediction"].tolist() == ["blue"] * 12 + ["red"] * 12
