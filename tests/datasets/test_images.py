"""Image corpora, descriptors and the concept tasks."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from daframe.datasets.concepts import Concepts
from daframe.datasets.images.corpora import read_corpus
from daframe.encoders import descriptors
from daframe.errors import DaframeError


def picture(seed=0):
    return Image.fromarray(np.random.default_rng(seed).integers(0, 256, (12, 16, 3), dtype=np.uint8))


def corpus(root, counts):
    for place, (name, count) in enumerate(counts.items()):
        Path(root, name).mkdir(parents=True)
        for index in range(count):
            picture(10 * place + index).save(f"{root}/{name}/{index}.png")
    return root


def pixels(image, form="PNG", **options):
    image.save("image", form, **options)
    return descriptors.pixels("image").astype(int)


def test_rotated_cmyk_grey_deep_and_transparent_images():
    image, exif = picture(), Image.Exif()
    exif[0x0112] = 6  # To be shown turned clockwise.
    np.testing.assert_array_equal(pixels(image.transpose(Image.Transpose.ROTATE_90), exif=exif), pixels(image))
    np.testing.assert_array_equal(pixels(image.convert("CMYK"), "TIFF"), pixels(image))
    grey = image.convert("L")
    np.testing.assert_array_equal(pixels(grey), pixels(grey.convert("RGB")))
    np.testing.assert_array_equal(pixels(Image.fromarray(np.asarray(grey).astype(np.uint16) * 257)), pixels(grey))
    assert (pixels(Image.new("RGBA", (4, 4))) == 255).all()


def test_descriptors_see_colour_and_direction():
    red = dict(zip(descriptors.COLUMNS, descriptors.describe(pixels(Image.new("RGB", (4, 4), "red"))), strict=True))
    assert red["colour_48"] == 1 and [red[f"layout_{i}"] for i in range(3)] == [1, 0, 0]
    ramp = np.broadcast_to(np.arange(128, dtype=np.uint8)[None, :, None], (128, 128, 3))
    edges = [descriptors.describe(rgb)[-128:].reshape(16, 8).argmax(axis=1) for rgb in (ramp, ramp.swapaxes(0, 1))]
    assert set(edges[0]) == {0} and set(edges[1]) == {4}


def test_a_folder_keeps_the_row_of_a_damaged_image(load):
    corpus("a", {"cat": 3, "dog": 3})
    Path("a/dog/bad.jpg").write_bytes(b"no image")
    Path("a/cat/._0.png").write_bytes(b"left by macOS")
    data = load("a", "a/dog")
    assert data.y.tolist() == ["cat"] * 3 + ["dog"] * 4 and data.y_target is None
    assert data.X_target[data.id_column].tolist() == ["0.png", "1.png", "2.png", "bad.jpg"]
    assert data.preprocessor.prepare(data.X_target).readable.tolist() == [True, True, True, False]


def test_descriptors_are_cached_by_content(monkeypatch):
    paths = sorted(map(str, Path(corpus("a", {"dog": 3})).glob("*/*")))
    before = descriptors.as_table(paths)
    described, describe = [], descriptors.describe
    monkeypatch.setattr(descriptors, "describe", lambda rgb: described.append(1) or describe(rgb))
    picture(99).save(paths[2])
    after = descriptors.as_table(paths)
    assert len(described) == 1 and after[:2].equals(before[:2]) and not after.equals(before)


@pytest.mark.parametrize(
    "text",
    [
        "image;label\na.png;car\nb.png;car\nb.png;bus\nc.png;bus\n",
        "bus,car,keyframe\nN,1,a.png\nP,1,b.png\nP,0,c.png\n",
    ],
)
def test_a_csv_of_annotations(text):
    Path("notes.csv").write_text(text)
    expected = {"a.png": {"bus": -1, "car": 1}, "b.png": {"bus": 1, "car": 1}, "c.png": {"bus": 1, "car": -1}}
    assert read_corpus(Path()).marks.to_dict("index") == expected


def test_voc_xml_and_lists_agree():
    Path("voc/Annotations").mkdir(parents=True)
    for name, objects in {"1": [("car", 0), ("car", 1)], "2": [("car", 1), ("person", 0)]}.items():
        body = "".join(
            f"<object><name>{n}</name><difficult>{d}</difficult><part><name>hand</name></part></object>"
            for n, d in objects
        )
        Path(f"voc/Annotations/{name}.xml").write_text(f"<annotation>{body}</annotation>")
    from_xml = read_corpus(Path("voc")).marks
    assert from_xml.to_dict("list") == {"car": [1, 0], "person": [-1, 1]}
    Path("voc/ImageSets/Main").mkdir(parents=True)
    Path("voc/ImageSets/Main/car_val.txt").write_bytes(b"1  1\r\n2  0\r\n")
    Path("voc/ImageSets/Main/person_val.txt").write_bytes(b"1 -1\r\n2  1\r\n")
    assert read_corpus(Path("voc"), "val").marks.equals(from_xml)
    with pytest.raises(DaframeError, match="Valid: val"):
        read_corpus(Path("voc"), "test")


def test_real_voc_folders(real_data):
    for split, images in ("train", 2501), ("test", 4952):
        marks = read_corpus(real_data / "voc2007_imagesets", split).marks
        listed = (real_data / f"voc2007_imagesets/ImageSets/Main/person_{split}.txt").read_text().split()[1::2]
        assert marks.shape == (images, 6) and marks["person"].tolist() == list(map(int, listed))
    sample = read_corpus(real_data / "voc_sample")
    people = sum("<name>person</name>" in file.read_text() for file in (sample.root / "Annotations").iterdir())
    assert len(sample.marks) == 100 and (sample.marks["person"] >= 0).sum() == people
    assert all((sample.root / file).is_file() for file in sample.marks.index)


def test_a_concept_has_all_positives_and_twice_as_many_negatives():
    source, target = corpus("a", {"Car": 2, "plane": 3, "tree": 6}), corpus("b", {"car": 1, "airplane": 4, "sea": 2})
    dataset = Concepts(source, target, rename={"airplane": "plane"})
    assert dataset.tasks() == [{"concept": "car"}, {"concept": "plane"}]
    data = dataset.load(0)
    assert np.bincount(data.y).tolist() == [4, 2] and np.bincount(data.y_target).tolist() == [2, 1]
    assert (data.X["file"].str.startswith("Car/") == data.y).all()
    assert dataset.load(0).X.equals(data.X) and not dataset.load(1).X.equals(data.X)
    assert dataset.set_params(concept="plane").load(0).notes == ["The target has only 3 negatives for its 4 positives."]
    with pytest.raises(DaframeError, match="Valid: car, plane"):
        dataset.set_params(concept="tree").load(0)


def test_concepts_of_surf_features(real_data):
    named = Concepts(concept="bike").load(0)
    files = (str(real_data / f"office_caltech_surf/{name}_SURF_L10.mat") for name in ("amazon", "webcam"))
    np.testing.assert_array_equal(Concepts(*files, concept=2).load(0).X_target, named.X_target)
    assert np.bincount(named.y).tolist() == [164, 82]
