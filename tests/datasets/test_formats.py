"""Excel, Parquet, ARFF, svmlight, MATLAB and NumPy."""

import pickle
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.io import savemat
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.preprocessing import normalize, scale

from daframe.datasets.new_rows import read_new_rows
from daframe.datasets.writing import write_csv
from daframe.errors import DaframeError
from daframe.preparation import Scaler

X = np.random.default_rng(0).normal(size=(12, 3))
Y = np.arange(12) % 2


@pytest.mark.filterwarnings("ignore:The default load_merged_cells")
@pytest.mark.parametrize("name", ["a.xlsx", "a.parquet", "a.arff"])
def test_tables_equal_their_csv(name, table, load):
    table.loc[3, "size"] = np.nan
    table.to_csv("a.csv", index=False)
    typed = table.assign(day=pd.to_datetime(table["day"]))
    if name == "a.xlsx":
        with pd.ExcelWriter(name) as book:
            pd.DataFrame({"About": ["this file"]}).to_excel(book, sheet_name="Notes")
            typed.to_excel(book, sheet_name="Data", index=False, startrow=2, startcol=1)
            book.sheets["Data"]["B1"] = "A title"
    elif name == "a.parquet":
        typed.astype({"colour": "category"}).set_index("id").to_parquet(name)
    else:
        kinds = ["string", "real", "numeric", "{red,grün,'dark blue'}", 'DATE "yyyy-MM-dd"', "{yes,no}"]
        head = "".join(f"@attribute {column} {kind}\n" for column, kind in zip(table, kinds, strict=True))
        rows = table.to_csv(index=False, header=False, na_rep="?").replace("dark blue", "'dark blue'")
        Path(name).write_text(f"@relation r\n{head}@data\n{rows}", encoding="utf-8")
    data = load(name, "a.csv", "label")
    pd.testing.assert_frame_equal(data.X, data.X_target, check_dtype=False)
    assert data.y.tolist() == table["label"].tolist()


@pytest.mark.filterwarnings("ignore:The default load_merged_cells")
def test_the_domains_may_be_two_sheets(table, load):
    with pd.ExcelWriter("a.xlsx") as book:
        table[:30].to_excel(book, sheet_name="Old", index=False)
        table[30:].to_excel(book, sheet_name="New", index=False)
    with pytest.raises(DaframeError, match=r"Old, New.*dataset\.sheet"):
        load("a.xlsx", "a.xlsx", "label")
    data = load("a.xlsx", "a.xlsx", "label", sheet="old", target_sheet=1)
    assert (len(data.X), len(data.X_target)) == (30, 10)


def test_svmlight_files_share_one_width_and_base(load):
    Path("one.txt").write_text("# note\n1;0.5 1:2 3:4\n-1;0.7 2:1\n")
    Path("bare.txt").write_text("2:5\n5:1\n")
    Path("zero.svmlight").write_text("1 0:7\n")
    data = load("one.txt", "bare.txt")
    assert sparse.issparse(data.preprocessor.transform(data.X)) and data.y.tolist() == [1, -1] and data.y_target is None
    assert data.X.toarray().tolist() == [[2, 0, 4, 0, 0], [0, 1, 0, 0, 0]]
    assert data.X_target.toarray().tolist() == [[0, 5, 0, 0, 0], [0, 0, 0, 0, 1]]
    Path("new.txt").write_text("0 3:1 9:1\n")
    assert read_new_rows("new.txt", data.preprocessor, {})[0].toarray().tolist() == [[0, 0, 1, 0, 0]]
    with pytest.raises(DaframeError, match="count from 1"):
        read_new_rows("zero.svmlight", data.preprocessor, {})
    assert load("one.txt", "zero.svmlight").X.toarray()[0].tolist() == [0, 2, 0, 4]


def save_v73(name, variables):
    """HDF5 behind MATLAB's 512-byte header, with transposed matrices."""
    with h5py.File(name, "w", userblock_size=512) as file:
        for key, value in variables.items():
            if sparse.issparse(value):
                group, value = file.create_group(key), value.tocsc()
                group.attrs["MATLAB_sparse"] = value.shape[0]
                group["data"], group["ir"], group["jc"] = (
                    value.data,
                    *(a.astype("u8") for a in (value.indices, value.indptr)),
                )
            else:
                file[key] = np.atleast_2d(value).T
    with Path(name).open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")


@pytest.mark.parametrize("save", [savemat, save_v73])
@pytest.mark.parametrize("features", [X, X.T, sparse.csr_matrix(X)], ids=["rows", "columns", "sparse"])
def test_mat_variables_and_orientation_are_inferred(save, features, load):
    save("a.mat", {"fea": features, "gnd": Y, "rate": 2})
    save("b.mat", {"other": X[:5].T})
    data = load("a.mat", "b.mat")
    assert sparse.issparse(data.X) == sparse.issparse(features) and data.y.tolist() == Y.tolist()
    np.testing.assert_array_equal(sparse.csr_matrix(data.X).toarray(), X)
    np.testing.assert_array_equal(sparse.csr_matrix(data.X_target).toarray(), X[:5])


def test_an_ambiguous_mat_lists_its_variables(load):
    square = np.arange(144.0).reshape(12, 12)
    savemat("a.mat", {"A": square, "B": X, "y": np.array(["cat", "mouse"] * 6, dtype=object)})
    with pytest.raises(DaframeError, match=r"A \(12×12\), B \(12×3\).*dataset\.features"):
        load("a.mat", "a.mat")
    with pytest.raises(DaframeError, match=r"dataset\.samples"):
        load("a.mat", "a.mat", features="A")
    data = load("a.mat", "a.mat", features="A", samples="columns")
    assert data.X.tolist() == square.T.tolist() and data.y.tolist() == ["cat", "mouse"] * 6


def test_numpy_layouts(load):
    np.savez("both.npz", data=X, classes=Y)
    for name, array in {"X": X, "y": Y, "Xy": np.column_stack([X, Y]), "few": X[:3], "row": X[0]}.items():
        np.save(name, array)
    sparse.save_npz("sparse.npz", sparse.csr_matrix(X))
    for source, label in ("both.npz", None), ("X.npy", "y.npy"), ("Xy.npy", "-1"), ("sparse.npz", "y.npy"):
        data = load(source, "few.npy", label)
        np.testing.assert_array_equal(sparse.csr_matrix(data.X).toarray(), X)
        np.testing.assert_array_equal(sparse.csr_matrix(data.X_target).toarray(), X[:3])
        assert data.y.tolist() == Y.tolist() and data.y_target is None
        assert read_new_rows("row.npy", data.preprocessor, {})[0].shape == (1, 3)
    assert load("X.npy", "X.npy", "y.npy", target_label="y.npy").y_target.tolist() == Y.tolist()
    with pytest.raises(DaframeError, match="columns differ"):
        load("both.npz", "Xy.npy")


class Marker:
    def __reduce__(self):
        return Path.touch, (Path("unpickled"),)


@pytest.mark.parametrize("name", ["objects.npy", "objects.npz", "renamed.npy", "renamed.npz", "data.pkl"])
def test_nothing_is_unpickled(name, load):
    np.save("objects.npy", np.array([Marker()]))
    np.savez("objects.npz", X=np.array([Marker()]))
    if not name.startswith("objects"):
        Path(name).write_bytes(pickle.dumps(Marker()))
    with pytest.raises(DaframeError, match=r"pickle|not a zip"):
        load(name, name)
    assert not Path("unpickled").exists()


@pytest.mark.parametrize(
    "suffix", ["xlsx", "xls", "parquet", "arff", "mat", "npz", "csv.gz", "csv.xz", "svmlight", "bin"]
)
@pytest.mark.parametrize("content", [b"", bytes(range(128)) * 3])
def test_a_damaged_file_is_named(suffix, content, load):
    Path(name := f"bad.{suffix}").write_bytes(content)
    with pytest.raises(DaframeError, match=name):
        load(name, name, "label")


def test_scaling_suits_the_data():
    rng = np.random.default_rng(0)
    words, bins = sparse.csr_matrix(rng.poisson(0.05, (50, 200)).astype(float)), rng.poisson(0.6, (50, 200)) * 1.0
    pixels = (rng.normal(0.3, 0.6, (50, 200)).clip(0, 1) * 255).round()
    measured = rng.normal(size=(50, 200)) * np.arange(1, 201)
    dummies_and_income = np.column_stack([words.toarray(), rng.uniform(1e3, 1e5, 50)])
    ratings = rng.integers(1, 6, (50, 200)) * 1.0
    assert Scaler().fit(dummies_and_income).scaling_ == Scaler().fit(ratings).scaling_ == "standard"
    np.testing.assert_allclose(
        Scaler().fit_transform(words).toarray(), TfidfTransformer(sublinear_tf=True).fit_transform(words).toarray()
    )
    for raw, expected in (bins, scale(normalize(bins, "l1"))), (pixels, normalize(pixels)), (measured, scale(measured)):
        np.testing.assert_allclose(Scaler().fit_transform(raw), expected, atol=1e-12)


def test_formulas_stay_text_and_numbers_stay_numbers():
    text = ["=1+1", " @SUM(A1)", "-2+3", "+cmd", "\tx", "-1.5", "a\r=b", "plain"]
    write_csv(pd.DataFrame({"=name": text, "kind": pd.Categorical(text), "n": -2}), "out.csv")
    written = pd.read_csv("out.csv", dtype=str)
    expected = [f"'{cell}" for cell in text[:5]] + text[5:]
    assert written["'=name"].tolist() == written["kind"].tolist() == expected and set(written["n"]) == {"-2"}
