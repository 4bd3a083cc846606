"""Layouts, labels and the preparation of tables."""

import numpy as np
import pandas as pd
import pytest

from daframe.datasets.new_rows import read_new_rows
from daframe.errors import DaframeError
from daframe.preparation import Preparation


def save(table, name="a.csv", **options):
    table.to_csv(name, index=False, **options)
    return name


def test_each_kind_of_column_gets_its_treatment(table, load):
    words = np.random.default_rng(0).choice([f"word{i}" for i in range(80)], (40, 6))
    table = table.assign(
        note=[" ".join(row) for row in words],
        same=3,
        blank="NA",
        counter=range(40),
        code=[f"X{i * 7}" for i in range(40)],
        store_id=table.index % 3,
        rooms=["1", "2", "3", "4+"] * 10,
        zone=table.index % 4,
        secret=table["label"],
    )
    table.loc[:4, "size"] = np.nan
    source, target = save(table.assign(site="a"), na_rep="?"), save(table.assign(site="b"), "b.csv")
    data = load(source, target, "label", drop="secret", categorical=["ZONE"])
    done = data.preprocessor.treatments().set_index("column")
    assert done["kind"].to_dict() == {
        **dict.fromkeys(["id", "counter", "code"], "id"),
        **dict.fromkeys(["size", "mass"], "number"),
        **dict.fromkeys(["colour", "store_id", "rooms", "zone"], "category"),
        **{"day": "date", "note": "text", "same": "constant", "blank": "empty", "secret": "dropped", "site": "marker"},
    }
    assert done["treatment"]["size"].startswith("10 missing") and data.id_column == "id"
    X = data.preprocessor.transform(data.X).toarray()
    by_frequency = table["colour"].value_counts().index
    filled = table["size"].fillna(table["size"].mean())
    origins = np.array(data.preprocessor.layout_.origins)
    np.testing.assert_allclose(
        X[:, origins == "size"][:, 0], (filled - filled.mean()) / table["size"].std(ddof=0), atol=1e-12
    )
    np.testing.assert_array_equal(X[:, origins == "colour"], pd.get_dummies(table["colour"])[by_frequency])


def test_a_counter_can_be_made_a_feature(table, load):
    name = save(table.assign(year=range(1980, 2020), index=table["size"] + table["mass"]))
    assert {"year", "index"} & set(load(name, name, "label").preprocessor.features) == {"index"}
    assert load(name, name, "label", numeric="year").preprocessor.features["year"] == "number"


def test_unlabelled_rows_are_counted_over_all_source_domains(table, load):
    table["site"] = ["a", "b", "c", "c"] * 10
    table.loc[:1, "label"] = ""
    notes = load(save(table), None, "label", domain="site", target_domain="c").notes
    assert notes == ["2 source rows of a.csv have no label and were left out."]


def test_a_column_that_the_target_lost_is_kept_for_the_report_only(table, load):
    data = load(save(table), save(table.assign(size=table["size"][:4]), "b.csv"), "label")
    fitted = data.preprocessor
    assert "size" in data.X_target and "few target rows" in fitted.treatments()["treatment"][1]
    np.testing.assert_array_equal(fitted.transform(data.X), fitted.transform(data.X_target))


def test_minmax_and_none(table, load):
    name = save(table)
    scaled = load(name, name, "label", scaling="minmax").preprocessor
    X = scaled.transform(table)
    assert (X.min(axis=0) == 0).all() and np.allclose(X.max(axis=0), 1)
    assert scaled.transform(table.assign(size=-99))[:, 2].min() == 0
    np.testing.assert_array_equal(
        load(name, name, "label", scaling="none").preprocessor.transform(table)[:, 1], table["mass"]
    )


def test_a_domain_column_with_several_sources(table, load):
    table["site"] = ["a", "b", "c", "c"] * 9 + ["a", "b", "c", ""]
    data = load(save(table), None, "label", domain="site", target_domain="c")
    assert data.X_target["id"].tolist() == table["id"][table["site"] == "c"].tolist()
    assert data.sources.tolist() == ["a"] * 10 + ["b"] * 10
    assert data.y.tolist() == table[table["site"].isin(["a", "b"])].sort_values("site", kind="stable")["label"].tolist()
    assert "site" not in data.X and data.notes == ["1 rows of a.csv have no site and were left out."]
    with pytest.raises(DaframeError, match=r"dataset\.target_domain.*a, b, c"):
        load("a.csv", None, "label", domain="site")


def test_several_sources_a_test_file_and_labelled_rows(table, load):
    a, b, target, test, labelled = (save(table[i::5], f"{i}.csv") for i in range(5))
    data = load([a, b], target, "label", test=test, labelled=labelled)
    assert data.sources.tolist() == ["0.csv"] * 8 + ["1.csv"] * 8
    for rows, labels, first in (data.X_test, data.y_test, 3), (data.X_labelled, data.y_labelled, 4):
        assert rows["mass"].tolist() == table["mass"][first::5].tolist()
        assert labels.tolist() == table["label"][first::5].tolist()


@pytest.mark.parametrize("label", [0, 2, -1])
def test_without_a_header_the_target_may_lack_the_label(label, table, load):
    features = table[["size", "mass", "colour"]]
    source = features.assign(same=1)
    source.insert(label % 5, "label", table["label"])
    data = load(save(source, header=False), save(features.assign(same=1), "b.csv", header=False), label)
    pd.testing.assert_frame_equal(data.X, data.X_target)
    assert data.y_target is None and data.X.to_numpy().tolist() == features.to_numpy().tolist()
    expected = data.preprocessor.transform(data.X)
    for name in "a.csv", "b.csv":
        np.testing.assert_allclose(data.preprocessor.transform(pd.read_csv(name, header=None)), expected)


@pytest.mark.parametrize(
    ("written", "settings", "expected"),
    [
        (["1", "-1.0", "+1", "2"], {}, [1, -1, 1, 2]),
        (["01", "02", "01", "10"], {}, ["01", "02", "01", "10"]),
        (["TRUE", "FALSE", "TRUE", "FALSE"], {}, ["TRUE", "FALSE", "TRUE", "FALSE"]),
        (["None", " mild ", "mild", "=bad"], {}, ["None", "mild", "mild", "=bad"]),
        (["1,2", "1,3", "1,2", "2"], {"classes": {"1,2": "a", "1,3": "b"}}, ["a", "b", "a", "2"]),
        (["4.5", "5", "5,5", "9"], {"threshold": 5}, [0, 0, 1, 1]),
        (["3", "4", "5", "6"], {"classes": {3: "low", "4": "low", 5: "high", 6: None}}, ["low", "low", "high"]),
    ],
)
def test_labels_keep_their_spelling(written, settings, expected, table, load):
    name = save(table[:4].assign(label=written))
    data = load(name, name, "label", **settings)
    assert data.y.tolist() == expected == data.y_target.tolist()[: len(expected)]


def test_missing_labels_and_classes_of_one_domain_are_reported(table, load):
    source, target = table.copy(), table.copy()
    source.loc[:2, "label"], source.loc[3, "label"] = "?", "old"
    target.loc[:1, "label"], target.loc[2, "label"] = "", "new"
    data = load(save(source), save(target, "b.csv"), "label")
    assert (len(data.X), len(data.y), len(data.X_target)) == (37, 37, 40)
    for fact in "3 source rows", "2 target rows", "Only the target has the classes 'new'", "classes 'old'":
        assert fact in " ".join(data.notes)


def test_the_targets_labels_and_the_test_file_have_no_say(table, load):
    name = save(table.assign(label=table.index % 2))
    plain = load(name, name, "label")
    odd = load(name, save(table.assign(label="n/k"), "b.csv"), "label", test=save(table.assign(colour="x"), "c.csv"))
    assert odd.y_target is None and odd.y.dtype == plain.y.dtype
    np.testing.assert_array_equal(odd.preprocessor.transform(table), plain.preprocessor.transform(table))


@pytest.mark.parametrize("settings", [{}, {"id": "TICKET"}])
def test_an_id_that_only_the_target_has_is_kept(settings, table, load):
    source, target = table.drop(columns="id"), table.rename(columns={"id": "ticket"})
    target["ticket"] = "T" + target["ticket"]
    data = load(save(source), save(target, "b.csv"), "label", **settings)
    assert data.id_column == "ticket" and data.X_target["ticket"].tolist() == target["ticket"].tolist()
    assert read_new_rows("b.csv", data.preprocessor, {})[0]["ticket"].tolist() == target["ticket"].tolist()
    assert "ticket" not in data.preprocessor.features and not any("ticket" in note for note in data.notes)


def test_a_constant_column_that_only_the_source_has(table, load):
    name = save(table, "b.csv")
    data, plain = load(save(table.assign(site="a", version=3)), name, "label"), load(name, name, "label")
    np.testing.assert_array_equal(data.preprocessor.transform(table), plain.preprocessor.transform(table))


def test_labels_and_domains_in_other_spellings_are_the_same(table, load):
    table["site"] = ["North"] * 19 + ["NORTH"] + ["South"] * 19 + ["south\u00a0"]
    written = table.assign(
        label=[*table["label"][:3].str.title(), *table["label"][3:20], *table["label"][20:].str.upper()]
    )
    data = load(save(written[:20]), save(written[20:], "b.csv"), "label", classes={"YES": "sure"})
    assert [*data.y, *data.y_target] == table["label"].replace("yes", "sure").tolist()
    data = load(save(table), None, "label", domain="site", target_domain="SOUTH")
    assert len(data.X) == len(data.X_target) == 20 and data.sources is None


def test_classes_that_case_tells_apart_stay_apart(table, load):
    name = save(table.assign(label=["a", "A"] * 20))
    data = load(name, name, "label")
    assert data.y.tolist() == ["a", "A"] * 20 and "differ only by case" in data.notes[0]


def test_files_and_frames_are_prepared_alike(table, load):
    table = table.assign(area=["01234", "09876"] * 20, took=[f"1:{minute:02d}:30" for minute in range(40)])
    source, target = table[:25], table[25:]
    data = load(save(source, sep=";", decimal=","), save(target, "b.csv"), "label")
    direct = Preparation().fit_domains(source.drop(columns="label"), source["label"], target)
    np.testing.assert_allclose(data.preprocessor.transform(data.X_target), direct.transform(target))
    pd.testing.assert_frame_equal(data.preprocessor.treatments(), direct.treatments())


def test_further_missing_values(table, load):
    table.loc[0, ["size", "colour"]] = -999, "unknown"
    row = load(save(table), "a.csv", "label", missing=[-999, "unknown"]).X.iloc[0]
    assert row[["size", "colour"]].isna().all() and row["mass"] == table["mass"][0]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"source": "absent.csv"}, "absent.csv does not exist"),
        ({"label": "lable"}, "Did you mean 'label'"),
        ({"label": None}, "--label"),
        ({"target": None}, "dataset.target"),
        ({"drop": ["sise"]}, "Did you mean 'size'"),
        ({"drop": ["size", "mass", "colour", "day"]}, "no column to learn from"),
        ({"threshold": 1}, "numeric label"),
        ({"scaling": "standart"}, "Did you mean 'standard'"),
        ({"domain": "colour", "target_domain": "rot"}, "domain column"),
    ],
)
def test_clear_errors(settings, cause, table, load):
    with pytest.raises(DaframeError, match=cause):
        load(**{"source": save(table), "target": "a.csv", "label": "label"} | settings)


@pytest.mark.parametrize(
    ("source", "target", "settings", "shape"),
    [
        ("wine_quality/winequality-red.csv", "wine_quality/winequality-white.csv", {"label": "quality"}, (4898, 11)),
        ("heart_disease/processed.cleveland.data", "heart_disease/processed.va.data", {"label": -1}, (200, 11)),
        ("mushroom/agaricus-lepiota.data", None, {"label": 0, "domain": 10, "target_domain": "t"}, (4608, 107)),
        ("penguins/penguins_raw.csv", None, {"label": "sex", "domain": "island", "target_domain": "Dream"}, (124, 19)),
        ("gas_sensor_drift/with_concentration/batch1.dat", "gas_sensor_drift/batch4.dat", {}, (161, 128)),
        ("amazon_reviews_svmlight/books_train.svmlight", "amazon_reviews_svmlight/dvd_test.svmlight", {}, (3586, 5000)),
        ("office_caltech_surf/amazon_SURF_L10.mat", "office_caltech_surf/dslr_SURF_L10.mat", {}, (157, 800)),
        (*["mnist_usps/MNIST_vs_USPS.mat"] * 2, {"label": "Y_src", "target_label": "Y_tar"}, (1800, 256)),
    ],
)
def test_public_files_load_as_they_are(source, target, settings, shape, real_data, load):
    data = load(real_data / source, target and real_data / target, **settings)
    assert data.preprocessor.transform(data.X_target).shape == shape and len(data.y_target) == shape[0]
