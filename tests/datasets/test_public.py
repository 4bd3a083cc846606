"""The named benchmarks and their download."""

import hashlib
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest

from daframe import registry
from daframe.datasets import downloads
from daframe.errors import DaframeError
from daframe.methods.inputs import stack_raw

#: Each benchmark's pairs, and its default target's rows, prepared columns and classes.
SIZES = {
    "office_caltech": (12, 295, 100, 10),
    "amazon_reviews": (12, 2000, 100, 2),
    "mnist_usps": (2, 1800, 100, 10),
    "gas_drift": (7, 1244, 128, 6),
    "heart_disease": (6, 200, 10, 2),
    "wine_quality": (2, 4898, 11, 2),
    "mushroom": (2, 4608, 115, 2),
}


@pytest.mark.parametrize("name", SIZES)
def test_sizes_and_preparation(name, real_data):
    pairs, rows, columns, classes = SIZES[name]
    dataset = registry.make("dataset", name)
    data = dataset.load(0)
    assert (len(dataset.tasks()), len(data.y_target), len(set(data.y))) == (pairs, rows, classes)
    small = dataset.set_params(max_rows=150).load(0)
    X = small.preprocessor.fit(raw := stack_raw([small.X, small.X_target])).transform(raw)
    assert X.shape == (300, columns) and np.allclose(X.mean(axis=0), 0) and np.isclose(X.var(axis=0).sum(), 1)


def test_held_out_rows_are_the_rest_of_the_target(real_data):
    whole = registry.make("dataset", "gas_drift").load(0)
    split = registry.make("dataset", {"name": "gas_drift", "held_out": 0.25}).load(0)
    assert len(split.y_test) == 311
    assert sorted(np.vstack([split.X_target, split.X_test]).tolist()) == sorted(whole.X_target.tolist())


def test_the_registry_has_the_files_checksums(real_data):
    for name, checksum, _ in map(str.split, downloads.REGISTRY.read_text().splitlines()[1:]):
        # That copy has a header line, which the publisher's lacks.
        assert "hungarian" in name or hashlib.sha256((real_data / name).read_bytes()).hexdigest() == checksum


def test_each_address_ends_in_its_files_name():
    for name, _, address in map(str.split, downloads.REGISTRY.read_text().splitlines()[1:]):
        assert Path(address).name == Path(name).name


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """A server on 127.0.0.1 with two made-up wine files. Yields the requests that it gets."""
    (folder := tmp_path / "served" / "wine_quality").mkdir(parents=True)
    lines, requests = [], []
    for colour in "red", "white":
        (folder / (name := f"winequality-{colour}.csv")).write_bytes(content := b"pH;quality\n3.1;5\n3.4;6\n3.3;7\n")
        lines.append(f"wine_quality/{name} {hashlib.sha256(content).hexdigest()}\n")
    (tmp_path / "registry.txt").write_text("".join(lines))

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            requests.append(self.path)

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder.parent)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setattr(downloads, "REGISTRY", tmp_path / "registry.txt")
        monkeypatch.delenv("DAFRAME_DATA", raising=False)
        monkeypatch.setenv("DAFRAME_DATA_URL", f"http://127.0.0.1:{server.server_port}")
        yield requests
        server.shutdown()


def test_files_are_downloaded_once(mirror):
    for _ in range(2):
        assert registry.make("dataset", "wine_quality").load(0).y.tolist() == [0, 1, 1]
    assert len(mirror) == 2


@pytest.mark.parametrize(("damage", "cause"), [(lambda path: path.write_text("other"), "SHA256"), (Path.unlink, "404")])
def test_a_wrong_or_missing_download_is_refused_and_not_kept(damage, cause, mirror):
    damage(Path("served/wine_quality/winequality-red.csv"))
    with pytest.raises(DaframeError, match=cause):
        registry.make("dataset", "wine_quality").load(0)
    assert not [path for path in Path("cache").rglob("*") if path.is_file()]


def test_clear_errors(monkeypatch, tmp_path):
    monkeypatch.setenv("DAFRAME_DATA", str(tmp_path))
    for settings, cause in ({}, "unset DAFRAME_DATA"), ({"source": "rde"}, "'red'"), ({"target": "red"}, "both red"):
        with pytest.raises(DaframeError, match=cause):
            registry.make("dataset", {"name": "wine_quality", **settings}).load(0)
