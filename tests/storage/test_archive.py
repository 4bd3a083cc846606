"""Format 2's values, and what a file may name."""

import json
import re
import subprocess
import sys
from collections import Counter, OrderedDict, defaultdict
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import daframe
from daframe import storage
from daframe.errors import DaframeError
from daframe.similarities import Gaussian

VALUES = [
    *(
        None,
        True,
        2**70,
        0.1,
        float("inf"),
        float("nan"),
        1j,
        "é\0",
        b"\0\xff",
        bytearray(b"a"),
        slice(1, None),
        range(3),
    ),
    *([1, (2, {3})], frozenset("a"), {"type": 1, "array": 2}, {1: "a", (2, 3): None, False: 0}, Path("a/b")),
    *(OrderedDict(a=1), Counter("aab"), defaultdict(list, a=[1]), Decimal("0.10"), pd.Timestamp("2021-03-04 05:06")),
    *(date(2021, 3, 4), datetime(2021, 3, 4, tzinfo=UTC), timedelta(3), np.datetime64("2021-03-04"), np.dtype("f4")),
    *(np.float32(0.1), np.uint64(2**63), np.bool_(True), np.str_("a"), np.float64("nan"), np.float64, np.log1p),
    *(np.array(["a", "bc"]), np.zeros((0, 3)), np.array(1.5), np.array([[None, "a"], [1, (2, 3)]], dtype=object)),
    *(np.ma.masked_less([1, 2], 2), sparse.csr_matrix(np.eye(2)), sparse.csc_array(np.eye(2)), Gaussian(width=[1, 2])),
]


def again(value, folder):
    storage.write(value, folder / "model.zip")
    return storage.read(folder / "model.zip")[0]


@pytest.mark.parametrize("value", VALUES, ids=lambda value: type(value).__name__)
def test_values_come_back_with_their_types(value, tmp_path):
    loaded = again(value, tmp_path)
    assert type(loaded) is type(value) and repr(loaded) == repr(value) and str(loaded) == str(value)


def test_generators_go_on_where_they_were(tmp_path):
    for generator in np.random.default_rng(1), np.random.RandomState(1):
        generator.normal(size=3)
        assert again(generator, tmp_path).normal() == generator.normal()


def test_what_is_held_twice_is_stored_once(tmp_path):
    array, part = np.arange(3), Gaussian()
    loaded = again([array, part, array, part], tmp_path)
    assert loaded[0] is loaded[2] and loaded[1] is loaded[3]
    with ZipFile(tmp_path / "model.zip") as archive:
        assert archive.namelist() == ["model.json", "arrays/0.npy"]
        assert json.loads(archive.read("model.json"))["objects"][0]["class"] == "plugin:similarity=gaussian"


def test_a_failed_write_keeps_the_earlier_file(tmp_path):
    again("earlier", tmp_path)
    part = Gaussian()
    part.width = [part]
    with pytest.raises(DaframeError, match="refers to itself"):
        again(part, tmp_path)
    assert storage.read(tmp_path / "model.zip") == ("earlier", [])


def test_sparse_indices_are_checked(tmp_path):
    matrix = sparse.csr_matrix(np.eye(2))
    matrix.indices[0] = 99
    with pytest.raises(ValueError, match="indices"):
        again(matrix, tmp_path)


@pytest.mark.parametrize(
    "name",
    [
        *("builtins:eval", "pathlib:Path", "this:s", "numpy:load", "numpy:memmap", "lightgbm:Booster"),
        *(
            "sklearn.datasets:fetch_openml",
            "sklearn.tree._tree:Tree",
            "sklearn.pipeline:Parallel",
            "sklearn.conftest:x",
        ),
        *("daframe.files:replacing", "daframe.similarities.given:Function"),
    ],
)
def test_a_file_cannot_name_other_code(name, tmp_path):
    with ZipFile(tmp_path / "model.zip", "w") as archive:
        archive.writestr("model.json", json.dumps({"value": {"name": f"import:{name}"}, "objects": []}))
    with pytest.raises(DaframeError, match="won't load"):
        storage.read(tmp_path / "model.zip")
    assert "this" not in sys.modules


def test_each_stored_name_is_unique_and_found_by_a_new_process():
    sources = (path.read_text(encoding="utf-8") for path in Path(daframe.__file__).parent.rglob("*.py"))
    stored = [name for source in sources for name in re.findall(r'^@stored\("(\w+)"\)', source, re.MULTILINE)]
    assert len(set(stored)) == len(stored) > 10
    code = f"from daframe.storage.names import stored_class; [stored_class(name) for name in {stored}]"
    subprocess.run([sys.executable, "-c", code], check=True)
