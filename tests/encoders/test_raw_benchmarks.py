import hashlib
from pathlib import Path

import pytest

from daframe import registry
from daframe.datasets import raw


@pytest.mark.parametrize(("name", "rows", "classes"), [("amazon_reviews_text", 1000, 2), ("pacs", 280, 7)])
def test_sizes(name, rows, classes, real_data):
    dataset = registry.make("dataset", name)
    data = dataset.load(0)
    assert (len(dataset.tasks()), len(data.X), len(data.y_target), len(set(data.y))) == (12, rows, rows, classes)


def test_the_listed_images_have_their_checksums(real_data):
    listed = [line.split() for line in raw.CHECKSUMS.read_text().splitlines() if line.startswith("pacs/")]
    assert len(listed) == 1120
    assert all(hashlib.sha256((real_data / name).read_bytes()).hexdigest() == checksum for name, checksum in listed)


def test_downloaded_reviews_are_the_first_of_each_file(monkeypatch):
    lines = []
    for label in "negative", "positive":
        name, content = f"amazon_reviews_text/dvd/review_{label}", f"{label} 1\n{label} 2\n{label} 3\n".encode()
        (path := Path("cache/data", name)).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        lines.append(f"{name} {hashlib.sha256(content).hexdigest()}")
    Path("checksums.txt").write_text("\n".join(["# A comment", *lines]))
    monkeypatch.delenv("DAFRAME_DATA", raising=False)
    monkeypatch.setattr(raw, "CHECKSUMS", Path("checksums.txt"))
    monkeypatch.setattr(raw, "REVIEWS_PER_CLASS", 2)
    X, y = raw.AmazonReviewsText("dvd", "books").read("dvd")
    assert X["review"].tolist() == ["negative 1", "negative 2", "positive 1", "positive 2"]
    assert y.tolist() == ["negative", "negative", "positive", "positive"]
