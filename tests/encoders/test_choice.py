"""Which encoder and model a column gets, and which files a fitted one accepts. A stand-in replaces the network."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from daframe.encoders import auto, choose, outside_influences
from daframe.encoders.pretrained import Pretrained, encoder
from daframe.encoders.pretrained.language import is_english
from daframe.encoders.words import Words
from daframe.errors import DaframeError


@pytest.fixture
def with_extra(monkeypatch):
    monkeypatch.delenv("DAFRAME_PRETRAINED")
    for module in auto, encoder:
        monkeypatch.setattr(module, "is_installed", lambda: True)
    monkeypatch.setattr(encoder, "_network", lambda *_: lambda texts: np.array([[len(text), 4.0] for text in texts]))


@pytest.fixture
def folder():
    Path("weights").mkdir()
    Path("weights/model.safetensors").write_bytes(b"first")
    return Path("weights")


def chosen(spec):
    return [type(choose(spec, kind)).__name__ for kind in ("text", "image")]


def test_the_defaults_follow_the_extra(with_extra, monkeypatch):
    assert chosen(None) == ["Pretrained", "Pretrained"]
    assert chosen("words") == ["Words", "Pretrained"]
    assert chosen({"name": "auto", "image": "descriptors"}) == ["Pretrained", "Descriptors"]
    before = outside_influences(None)
    monkeypatch.setattr(auto, "is_installed", lambda: False)
    assert chosen(None) == ["Words", "Descriptors"] and outside_influences(None) != before


def test_each_column_gets_its_own_copy():
    given = Words(max_terms=7)
    assert (own := choose(given, "text")) is not given and own.max_terms == 7
    with pytest.raises(DaframeError, match=r"encoder\.image is encoder=words"):
        choose({"name": "auto", "image": "words"}, "image")


def test_without_the_extra_pretrained_says_how_to_get_it(monkeypatch):
    monkeypatch.setattr(encoder, "is_installed", lambda: False)
    with pytest.raises(DaframeError, match=r"pip install .*torch.*transformers"):
        choose("pretrained", "text").fit(["a text"], "text")


@pytest.mark.parametrize(
    ("texts", "english"),
    [
        (["The kettle is very good", "We met at the café", "USB cable 2m", "great 🙂", None], True),
        (["Der Wasserkocher ist sehr gut"], False),
        (["El hervidor es muy bueno"], False),
        (["Чайник хороший"], False),
        (["The kettle is good"] * 4 + ["水壶很好"], False),
    ],
)
def test_the_language_is_told(texts, english):
    assert is_english(texts) == english


def test_other_weights_are_refused_and_moved_ones_found(with_extra, folder, monkeypatch):
    fitted = Pretrained("weights").fit(["abc"], "text")
    np.testing.assert_allclose(fitted.transform(["abc"]), [[0.6, 0.8]])
    before = outside_influences({"name": "pretrained", "model": "weights"})
    shutil.copytree(folder, "copy")
    (folder / "model.safetensors").write_bytes(b"other weights")
    assert outside_influences({"name": "pretrained", "model": "weights"}) != before
    with pytest.raises(DaframeError, match="not the model's own"):
        fitted.transform(["abc"])
    shutil.rmtree(folder)
    with pytest.raises(DaframeError, match="is gone"):
        fitted.transform(["abc"])
    monkeypatch.setenv("DAFRAME_ENCODER_PATH", "copy")
    np.testing.assert_allclose(fitted.transform(["new"]), [[0.6, 0.8]])


@pytest.mark.parametrize(
    ("settings", "cause"),
    [({"model": "./absent"}, "does not exist"), ({"precision": "half"}, "bfloat16"), ({"window": 0}, "window")],
)
def test_bad_settings(settings, cause, with_extra):
    with pytest.raises(DaframeError, match=cause):
        Pretrained(**settings).fit(["a text"], "text")


@pytest.mark.parametrize("name", ["descriptors", "pretrained"])
def test_if_no_image_opens_the_first_is_named_with_its_fault(name, with_extra):
    Path("pointer.png").write_text("not a picture")
    for paths, cause in (
        ([None, "pointer.png"], "pointer.png, of 13 bytes, is damaged or none of JPEG, PNG"),
        (["gone.png", "pointer.png"], "gone.png is not a file"),
        ([None], "no paths"),
    ):
        with pytest.raises(DaframeError, match=cause):
            choose(name, "image").fit(paths, "image")


def test_pickled_weights_are_refused(with_extra, folder):
    (folder / "model.safetensors").rename(folder / "pytorch_model.bin")
    with pytest.raises(DaframeError, match="safetensors"):
        Pretrained("weights").fit(["a text"], "text")
