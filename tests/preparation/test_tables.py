"""Raw tables of any library → the two matrices."""

import datetime as dt
import unicodedata
from itertools import permutations

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from PIL import Image
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from daframe.errors import DaframeError
from daframe.preparation import Preparation, times
from daframe.preparation.spellings import label_spellings, respell


def draw(seed, n=200):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "x10": rng.normal(size=n),
            "town": rng.choice(["Köln", "San José", "Paris"], n, p=[0.5, 0.3, 0.2]),
            "x2": np.where(rng.random(n) < 0.2, np.nan, rng.normal(5, 2, n)),
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 300, n), "D"),
            "member": rng.random(n) < 0.3,
        }
    )


SOURCE, TARGET, Y = draw(0), draw(1), np.arange(200) % 2


def fit(source=SOURCE, target=TARGET, y=Y, **settings):
    return Preparation(**settings).fit_domains(source, y, target)


def block(matrix, layout, name):
    return matrix[:, np.array(layout.origins) == name]


def test_both_matrices_against_scikit_learn():
    fitted = fit()
    prepared, both = fitted.prepare(TARGET), pd.concat([SOURCE, TARGET])
    scaled = make_column_transformer((StandardScaler(), ["x2"])).fit(both).transform(TARGET)
    filled = make_pipeline(SimpleImputer(strategy="constant", add_indicator=True)).fit_transform(scaled)
    np.testing.assert_allclose(block(prepared.native, fitted.native_layout_, "x2"), scaled)
    np.testing.assert_allclose(block(prepared.numbers, fitted.layout_, "x2"), filled)
    towns = pd.get_dummies(TARGET["town"])[["Köln", "San José", "Paris"]].to_numpy()
    np.testing.assert_array_equal(block(prepared.numbers, fitted.layout_, "town"), towns)
    np.testing.assert_array_equal(block(prepared.native, fitted.native_layout_, "town")[:, 0], towns.argmax(axis=1))
    assert fitted.native_layout_.origins == ["day", "x2", "x10", "member", "town"]
    assert fitted.native_layout_.kinds == ["number"] * 3 + ["category"] * 2
    assert fitted.findings_ == []


def to_polars(table):
    return pytest.importorskip("polars").from_pandas(table)


FORMS = {
    "polars": to_polars,
    "lazy polars": lambda table: to_polars(table).lazy(),
    "arrow": pa.Table.from_pandas,
    "dict": lambda table: table.to_dict("list"),
    "records": lambda table: table.to_dict("records"),
    "nullable": lambda table: table.convert_dtypes(),
    "arrow types": lambda table: table.convert_dtypes(dtype_backend="pyarrow"),
    "objects": lambda table: table.astype(object),
    "categorical": lambda table: table.astype({"town": "category"}),
    "text": lambda table: table.astype(str),
    "names and index": lambda table: table.rename(columns=str.upper).set_axis(["r"] * len(table)),
}


@pytest.mark.parametrize("form", FORMS)
def test_any_named_table_in_any_order_gives_the_same_rows(form):
    source, target = (FORMS[form](table[table.columns[::-1]]) for table in (SOURCE, TARGET))
    expected = fit().prepare(TARGET)
    for prepared in fit().prepare(target), fit(source, TARGET).prepare(TARGET), fit(SOURCE, target).prepare(target):
        np.testing.assert_allclose(prepared.numbers, expected.numbers, atol=1e-12)
        np.testing.assert_allclose(prepared.native, expected.native, atol=1e-12)


def test_a_row_does_not_depend_on_its_batch_and_the_input_is_not_changed():
    fitted, rows = fit(), TARGET.copy()
    whole = fitted.transform(rows)
    for index in range(8):
        np.testing.assert_array_equal(fitted.transform(rows.iloc[index].to_dict()), whole[[index]])
    pd.testing.assert_frame_equal(rows, TARGET)


def test_categories_of_any_count_get_codes_and_unseen_values_none():
    stores = pd.DataFrame({"store": [f"S{i}" for i in np.random.default_rng(0).integers(0, 900, 4000)]})
    fitted = fit(stores, None, None)
    prepared = fitted.prepare(pd.concat([stores, pd.DataFrame({"store": ["new"]})]))
    assert len(set(zip(stores["store"], prepared.native[:-1, 0], strict=True))) == stores["store"].nunique()
    assert np.nanmax(prepared.native) == stores["store"].nunique() - 1 and np.isnan(prepared.native[-1, 0])
    assert prepared.numbers.shape[1] == 300 and not prepared.numbers[-1].any()


@pytest.mark.parametrize(
    "change",
    [
        str.upper,
        lambda town: f"{town}\0",
        lambda town: f" {town}\u00a0".replace("n J", "n\u00a0 J"),
        lambda town: unicodedata.normalize("NFD", town),
    ],
)
def test_other_spellings_are_one_value(change):
    def respelled(table, step):
        return table.assign(town=[change(town) if i % step == 0 else town for i, town in enumerate(table["town"])])

    for source, target in (SOURCE, respelled(TARGET, 1)), (respelled(SOURCE, 3), respelled(TARGET, 3)):
        fitted = fit(source, target)
        np.testing.assert_array_equal(fitted.transform(target), fit().transform(TARGET))
        assert fitted.findings_ == []


@pytest.mark.parametrize(
    ("values", "y"), [(["a", "A"], Y[::-1] * 0), (["polish", "Polish"], Y * (np.arange(200) > 80))]
)
def test_case_that_tells_values_apart_is_kept_and_said(values, y):
    fitted = fit(SOURCE.assign(code=values * 100), TARGET.assign(code=values * 100), y)
    assert fitted.conform(TARGET.assign(code=values * 100))["code"].tolist() == values * 100
    assert [finding[:2] for finding in fitted.findings_] == [("letter_case", "code")]


@pytest.mark.parametrize(("own", "other"), list(permutations([(False, True), (0, 1), ("No", "Yes"), ("N", "Y")], 2)))
def test_no_and_yes_in_any_words(own, other):
    truth = np.arange(200) % 3 // 2
    source, target = (SOURCE.assign(member=np.array(words)[truth]) for words in (own, other))
    fitted = fit(source, target)
    assert "member" not in fitted.left_out_
    np.testing.assert_array_equal(fitted.transform(target), fitted.transform(source))


def test_codes_that_are_not_no_and_yes_stay_apart():
    source, target = SOURCE.assign(member=["no", "yes"] * 100), SOURCE.assign(member=[1, 2] * 100)
    assert fit(source, target).left_out_ == ["member"]


def test_labels_take_their_commonest_spelling():
    found = label_spellings(["Yes"] * 5 + ["yes "] * 4 + ["no"] * 5 + ["No"] * 4)
    assert found == {"Yes": "Yes", "yes ": "Yes", "no": "no", "No": "no"}
    assert label_spellings(["a", "A"] * 5) == {"a": "a", "A": "A"}
    assert [respell(label, ["Yes", "a", "A"]) for label in ("YES", "A", "b")] == ["Yes", "A", "b"]


@pytest.mark.parametrize(
    "write",
    [
        lambda span: span,
        lambda span: str(span),
        lambda span: str(pd.Timedelta(span)),
        lambda span: pd.Timedelta(span).isoformat(),
        lambda span: f"{span.seconds // 3600}h {span.seconds // 60 % 60}min",
        lambda span: (dt.datetime.min + span).time(),
        lambda span: (dt.datetime.min + span).strftime("%I:%M %p"),
    ],
)
def test_durations_and_times_of_day_are_seconds(write):
    minutes = np.random.default_rng(0).integers(0, 1440, 200).tolist()
    table = SOURCE.assign(took=[None, *(write(dt.timedelta(minutes=count)) for count in minutes[1:])])
    fitted = fit(table, table)
    assert fitted.features["took"] == "number"
    np.testing.assert_array_equal(fitted.conform(table)["took"], [np.nan, *(60 * np.array(minutes[1:]))])
    assert times.seconds("12:61") is None


@pytest.mark.parametrize(
    ("layout", "unit"),
    [
        ("%m/%d/%Y %I:%M %p", "m"),
        ("%Y-%m-%d %I:%M:%S %p", "s"),
        ("%d/%m/%Y %H:%M:%S.%f", "s"),
        ("%a, %d %b %Y %H:%M:%S GMT", "s"),
        ("%a, %d %b %Y %H:%M:%S +0000", "s"),
        ("%A, %B %d, %Y", "D"),
        ("%d%b%Y", "D"),
        ("%d-%b-%y", "D"),
        ("%B %d %Y", "D"),
        ("%b %Y", "M"),
        ("%B %Y", "M"),
    ],
)
def test_dates_in_their_usual_forms(layout, unit):
    moments = np.datetime64("2020-01-01T00:00:00") + np.random.default_rng(0).integers(0, 10**8, 200)
    table = SOURCE.assign(when=pd.DatetimeIndex(moments).strftime(layout))
    np.testing.assert_array_equal(fit(table, table).conform(table)["when"], moments.astype(f"datetime64[{unit}]"))


@pytest.mark.parametrize("dtype", ["S", object])
def test_byte_strings_are_text(dtype):
    words = np.resize(["north", "south", "?"], 200)
    table, as_bytes = SOURCE.assign(side=words), SOURCE.assign(side=words.astype("S").astype(dtype))
    np.testing.assert_array_equal(fit(as_bytes, as_bytes).transform(table), fit(table, table).transform(table))


def test_codes_with_leading_zeros_are_categories_even_where_a_reader_drops_the_zeros():
    rng = np.random.default_rng(0)
    codes, amounts = rng.choice(rng.integers(1000, 20000, 20), 200), rng.integers(0, 10**5, 200)
    table = SOURCE.assign(area=[f"{code:05d}" for code in codes], padded=[f"{amount:07d}" for amount in amounts])
    fitted = fit(table, table)
    assert (fitted.features["area"], fitted.features["padded"]) == ("category", "number")
    np.testing.assert_array_equal(fitted.transform(table.assign(area=codes)), fitted.transform(table))


def test_a_few_ordinary_columns_leave_a_text_as_it_was_and_do_not_outweigh_it():
    words = np.random.default_rng(0).choice([f"word{i}" for i in range(80)], (200, 6))
    table = SOURCE.assign(note=[" ".join(row) for row in words])
    mixed, alone = fit(table, table), fit(table[["note"]], table[["note"]])
    prepared = mixed.prepare(table)
    assert sparse.issparse(prepared.native) and np.isnan(prepared.native.data).sum() == table["x2"].isna().sum()
    numbers, is_text = prepared.numbers.toarray(), mixed.layout_.of_kind("encoded")
    np.testing.assert_allclose(numbers[:, is_text], alone.transform(table).toarray())
    assert numbers[:, is_text].var(axis=0).sum() > 5 * numbers[:, ~is_text].var(axis=0).sum()


def test_a_damaged_image_is_marked_and_an_empty_cell_is_a_gap(tmp_path, monkeypatch):
    monkeypatch.setenv("DAFRAME_CACHE", str(tmp_path / "cache"))
    paths = [str(tmp_path / f"{index}.png") for index in range(5)]
    for index, path in enumerate(paths[:4]):
        Image.fromarray(np.random.default_rng(index).integers(0, 255, (16, 16, 3), dtype=np.uint8)).save(path)
    (tmp_path / "4.png").write_text("no image")
    table = pd.DataFrame({"photo": [*paths, None], "size": [3, 1, 4, 1, 5, 9]})
    prepared = fit(table, None, None, encoder="descriptors").prepare(table)
    assert prepared.unreadable.tolist() == [False] * 4 + [True, False] and np.isfinite(prepared.numbers).all()


def test_matrices_are_filled_and_scaled():
    X = SOURCE[["x10", "x2"]].to_numpy()
    fitted = fit(X[:100], X[100:], None)
    np.testing.assert_allclose(
        fitted.transform(X), make_pipeline(SimpleImputer(), StandardScaler()).fit_transform(X), atol=1e-12
    )
    assert fitted.layout_ is None


@pytest.mark.parametrize(
    ("source", "target", "cause"),
    [
        (SOURCE, TARGET.drop(columns="x2"), "X_target.*Missing: 'x2'"),
        (SOURCE, TARGET.assign(x10=["many", *TARGET["x10"][1:]]), "X_target: column 'x10' has 'many' in data row 1"),
        (SOURCE.rename(columns={"x2": "x10"}), TARGET, "more than one column is named 'x10'"),
        (SOURCE.assign(tags=[["a"]] * 200), TARGET, "'tags' must have one value a cell"),
        (SOURCE[:50], TARGET, "inconsistent numbers of samples"),
    ],
)
def test_clear_errors(source, target, cause):
    with pytest.raises(DaframeError, match=cause):
        fit(source, target)
