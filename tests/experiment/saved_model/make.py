"""Writes the kept models of the installed daframe's format. Run it in this folder, once, when a format is released."""

import json
from pathlib import Path
from shutil import copy, copytree
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from PIL import Image
from scipy import sparse
from sklearn.datasets import dump_svmlight_file

from daframe.datasets.new_rows import read_new_rows
from daframe.experiment import runner
from daframe.experiment.model_file import FORMAT_VERSION, save_model

ROWS, NEW_ROWS = 60, 12
CLASSES = np.array(["fig", "pear", "plum"])


def table(folder, name, rng, y, shift):
    rows = pd.DataFrame(
        {
            "id": [f"{name}-{i}" for i in range(len(y))],
            "size": (rng.normal(size=len(y)) + 2 * y + shift).round(3),
            "price": (rng.lognormal(size=len(y)) * (1 + shift) + (y == 1)).round(2),
            "code": np.where(rng.random(len(y)) < 0.5, np.array(["a", "A", "01"])[y], "other"),
            "day": [f"2021-03-{day:02d}" for day in rng.integers(1, 15, len(y)) + 5 * y],
            "label": CLASSES[y],
        }
    )
    rows.loc[::9, "size"] = rows.loc[::7, "code"] = None
    rows.to_csv(folder / f"{name}.csv", index=False, lineterminator="\n")
    return folder / f"{name}.csv"


def text(folder, name, rng, y, shift):
    words = np.array([first + second for first in ("sweet", "green", "sour", "the") for second in "abcdef"])
    notes = [" ".join([*rng.choice(words[6 * k : 6 * k + 6], 3), *rng.choice(words, 5)]) for k in y]
    pd.DataFrame({"note": notes, "label": CLASSES[y]}).to_csv(folder / f"{name}.csv", index=False, lineterminator="\n")
    return folder / f"{name}.csv"


def images(folder, name, rng, y, shift):
    for index, k in enumerate(y[: len(y) // 4]):
        pixels = rng.integers(0, 120, (8, 8, 3)) + 20 * shift
        pixels[2 * k : 2 * k + 3, :, k] += 100
        (place := folder / name / ("" if name == "new" else CLASSES[k])).mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels.astype(np.uint8)).save(place / f"{index}.png")
    return folder / name


def dense(folder, name, rng, y, shift):
    X = rng.normal(size=(len(y), 4)) + 2 * np.eye(4)[y] + shift
    np.savez(folder / f"{name}.npz", X=X.round(3), y=y)
    return folder / f"{name}.npz"


def two_classes(folder, name, rng, y, shift):
    return dense(folder, name, rng, y % 2, shift)


def counts(folder, name, rng, y, shift):
    X = rng.poisson(0.04 + 0.3 * (np.arange(210) // 15 == y[:, None]))
    X[0, 0] = X[0, -1] = 1
    dump_svmlight_file(sparse.csr_matrix(X), y, str(folder / f"{name}.svm"), zero_based=False)
    return folder / f"{name}.svm"


def case(data, method, **config):
    return data, {"method": {"name": method} if isinstance(method, str) else method, **config}


CASES = {
    "table_adaptive": case(table, "adaptive"),
    "table_decision": case(table, "adaptive", decision={"class_shares": {"fig": 0.6, "pear": 0.2, "plum": 0.2}}),
    "table_source_only": case(table, "source_only"),
    "text_adaptive": case(text, "adaptive"),
    "text_sf": case(text, "sf", similarity={"name": "cosine"}),
    "images_adaptive": case(images, "adaptive"),
    "images_source_only": case(images, "source_only"),
    "sparse_adaptive": case(counts, "adaptive"),
    "sparse_sf": case(counts, "sf", similarity={"name": "linear"}),
    "dense_adaptive": case(dense, "adaptive"),
    "dense_adaptive_laplacian": case(dense, "adaptive", similarity={"name": "laplacian"}),
    "dense_sf_pairs": case(dense, "sf_pairs", similarity={"name": "gaussian_st"}),
    "dense_bilinear": case(two_classes, "bilinear"),
    "dense_bound_chi2": case(two_classes, "bound_chi2"),
    "dense_bound_l1": case(two_classes, "bound_l1"),
    "dense_source_only": case(two_classes, "source_only"),
    "dense_target_oracle": case(dense, "target_oracle"),
    "dense_sklearn": case(dense, "sklearn"),
    "dense_sklearn_forest": case(
        dense,
        {"name": "sklearn", "classifier": "sklearn.ensemble.RandomForestClassifier", "params": {"n_estimators": 2}},
    ),
    "dense_skada": case(dense, {"name": "skada", "adapter": "CORAL", "scorer": None}),
    "plugin_method": case(dense, "kept_centres"),
    "plugin_subclass": case(dense, "kept_subclass"),
    "plugin_similarity": case(dense, "sf", similarity={"name": "kept_inverse"}),
}


def write(place, data, config):
    rng = np.random.default_rng(0)
    with TemporaryDirectory() as folder:
        source, target, new = (
            data(Path(folder), name, rng, np.arange(count) % 3, shift)
            for name, count, shift in (("source", ROWS, 0), ("target", ROWS, 1), ("new", NEW_ROWS, 1))
        )
        files = {"name": "files", "source": str(source), "target": str(target)}
        config = {"dataset": files | ({"label": "label"} if data in (table, text) else {}), "seed": 0, **config}
        predictor = runner.run(config, runner.load(config)).predictor
        save_model(predictor, place)
        (copytree if new.is_dir() else copy)(new, place / new.name)
        rows, _ = read_new_rows(new, predictor.preprocessor, {})
        predictor.predict(rows).to_csv(place / "expected.csv", index=False, lineterminator="\n")
        drift = predictor.drift.check(predictor.conform(rows), predictor.prepare(rows))
        (place / "drift.json").write_text(json.dumps(drift) + "\n")


if __name__ == "__main__":
    for name, (data, config) in CASES.items():
        # A model that was released is never replaced.
        if not (place := Path(f"format{FORMAT_VERSION}", name)).exists():
            write(place, data, config)
