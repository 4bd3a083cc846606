"""A file as people save it gives what the clean one gives, or a message that names the cause."""

import gzip
import unicodedata
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from daframe.datasets.new_rows import read_new_rows
from daframe.errors import DaframeError
from daframe.preparation import cells, limits


def csv(table, **options):
    return table.to_csv(index=False, lineterminator="\n", **options)


def respelled(table, column, spell, **options):
    return csv(table.assign(**{column: table[column].map(spell)}), **options)


def german(value):
    return f"{value:,.2f}".translate(str.maketrans(",.", ".,"))


def day(layout):
    return lambda text: pd.Timestamp(text).strftime(layout)


SAME = {
    "semicolons and decimal commas": lambda t: csv(t, sep=";", decimal=","),
    "quoted decimal commas": lambda t: csv(t, decimal=","),
    "thousands points": lambda t: respelled(t, "mass", german, sep=";", decimal=","),
    "thousands commas": lambda t: respelled(t, "mass", "{:,.2f}".format),
    "accountants' brackets": lambda t: respelled(t, "mass", lambda x: f"(${-x})" if x < 0 else f"${x}"),
    "tabs": lambda t: csv(t, sep="\t"),
    "byte-order mark": lambda t: "\ufeff" + csv(t),
    "UTF-16": lambda t: csv(t, sep="\t").encode("utf-16"),
    "CRLF": lambda t: csv(t).replace("\n", "\r\n"),
    "CR": lambda t: csv(t).replace("\n", "\r"),
    "blank rows": lambda t: csv(t).replace("\n", "\n\n   \n,,,,,\n", 3) + ",,,,,\n",
    "title": lambda t: "Export, May\n\n" + csv(t),
    "two titles": lambda t: "\nExport\n\nof May\n\n" + csv(t),
    "padded title": lambda t: "Export,,,,,\n,,,,,\n" + csv(t),
    "title above decimal commas": lambda t: "Ja, nein, doch\n" + csv(t, sep=";", decimal=","),
    "names": lambda t: csv(t.rename(columns=lambda name: f" {name.upper()} ")),
    "spaces": lambda t: csv(t).replace(",", ", "),
    "trailing separator": lambda t: csv(t).replace("\n", ",\n"),
    "decomposed accents": lambda t: unicodedata.normalize("NFD", csv(t)),
    "order": lambda t: csv(t[t.columns[::-1]]),
    "extra column": lambda t: csv(t.assign(remark="two\nlines")),
    "day first": lambda t: respelled(t, "day", day("%d/%m/%Y")),
    "month first": lambda t: respelled(t, "day", day("%m/%d/%Y")),
    "month name": lambda t: respelled(t, "day", day("%d %b %Y")),
}
REFUSED = {
    "row 42 has 7 cells": lambda t: csv(t) + "a,1,2,red,2020-01-01,no,more\n",
    "row 42 has 2 cells": lambda t: csv(t) + "a,1",
    "'about 3' in data row 41": lambda t: csv(t) + "a,about 3,2,red,2020-01-01,no\n",
    "'soon', which is not a date": lambda t: csv(t) + "a,3,2,red,soon,no\n",
    "not a date": lambda t: csv(t.assign(day=range(44000, 44080, 2))),
    "totals": lambda t: csv(t) + "Total,3,2,,,\n",
    "dataset.encoding": lambda t: csv(t).encode("cp1252"),
    "dataset.date_format": lambda t: csv(t.assign(day="01/02/2020")),
    "dataset.decimal": lambda t: csv(t.assign(size=1, mass="1,234")),
    "Missing: 'mass'": lambda t: csv(t.drop(columns="mass")),
    "more than one column named": lambda t: csv(t.rename(columns={"mass": "size"})),
    "has no header": lambda t: csv(t, header=False),
    "no rows": lambda t: csv(t[:0]),
    "is empty": lambda t: "\n",
}


def save(name, content):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return name


@pytest.mark.parametrize("change", SAME)
def test_an_untidy_file_gives_the_clean_ones_values(change, table, load):
    clean, untidy = save("clean.csv", csv(table)), save("untidy.csv", SAME[change](table))
    expected = table.assign(day=pd.to_datetime(table["day"])).drop(columns="label")
    data = load(clean, untidy, "label")
    as_source = load(untidy, untidy, "label")
    new = read_new_rows(untidy, load(clean, clean, "label").preprocessor, {})[0]
    for rows in data.X_target, new, as_source.X.rename(columns=str.lower)[expected.columns]:
        pd.testing.assert_frame_equal(rows, expected, check_dtype=False)
    assert data.y_target.tolist() == as_source.y.tolist() == table["label"].tolist()


@pytest.mark.parametrize("cause", REFUSED)
def test_a_damaged_or_ambiguous_file_is_refused_with_the_cause(cause, table, load):
    with pytest.raises(DaframeError, match=cause):
        load(save("clean.csv", csv(table)), save("bad.csv", REFUSED[cause](table)), "label")


def test_keys_settle_what_is_ambiguous(table, load):
    name = save("a.csv", csv(table.assign(size=range(0, 80, 2), mass="1,234", day="01/02/2020")).encode("cp1252"))
    other = save("b.csv", csv(table.assign(size=2, mass=table.index, day="02/02/2020")))
    data = load([name, other], name, "label", encoding="cp1252", decimal="point", date_format="%m/%d/%Y")
    assert data.X_target["mass"][0] == 1234 and data.X_target["day"][0] == pd.Timestamp("2020-01-02")
    assert set(data.X["colour"]) == set(table["colour"])


def test_one_new_row_is_read_as_the_training_files_were(table, load):
    name = save("a.csv", respelled(table, "day", day("%d/%m/%Y"), sep=";", decimal=","))
    new = save("new.csv", "size;mass;colour;day\n1,234;2.500;red;01/02/2020\n")
    row = read_new_rows(new, load(name, name, "label").preprocessor, {})[0].iloc[0]
    assert row.tolist() == [1.234, 2500, "red", pd.Timestamp("2020-02-01")]


@pytest.mark.parametrize("text", ["{},5;{},25;{}\n", "{}.5 {}.25  {}\n", "{}.5|{}.25|{}\n"])
def test_files_without_a_header(text, load):
    name = save("a.txt", "".join(text.format(2 * i, -i * i, i % 2) for i in range(1, 30)))
    data = load(name, name, -1)
    assert data.X.iloc[0].tolist() == [2.5, -1.25] and data.y.tolist() == [i % 2 for i in range(1, 30)]


@pytest.mark.parametrize("suffix", [".csv.gz", ".tsv.bz2", ".csv.xz", ".csv.zip", ".CSV"])
def test_compressed_files_and_awkward_paths(suffix, table, load):
    name = f"é [1], a=b ~{suffix}"
    table.to_csv(name, index=False, sep="\t" if "tsv" in suffix else ",")
    assert load(name, name, "label").X["mass"].tolist() == table["mass"].tolist()


def test_a_target_of_one_column(table, load):
    table = table.rename(columns={"size": "body size"})
    data = load(save("a.csv", csv(table[["body size", "label"]])), save("b.csv", csv(table[["body size"]])), "label")
    assert data.X_target.equals(table[["body size"]])


def test_a_fraction_after_many_whole_numbers_survives(load):
    values = np.append(np.arange(40_000) % 7, 1.5)
    name = save("a.csv", "x,label\n" + "".join(f"{x:g},{i % 2}\n" for i, x in enumerate(values)))
    assert load(name, name, "label").X["x"].tolist() == values.tolist()


@pytest.mark.parametrize("limit", ["MAX_ROWS", "MAX_COLUMNS", "MAX_BYTES"])
def test_limits(limit, table, load, monkeypatch):
    name = save("a.csv.gz", gzip.compress(csv(pd.concat([table] * 20)).encode()))
    monkeypatch.setattr(limits, limit, 5000 if limit == "MAX_BYTES" else 5)
    with pytest.raises(DaframeError, match="limit"):
        load(name, name, "label")


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("1,234", {".": 1234, ",": 1.234}),
        ("0,234", {",": 0.234}),
        ("1 234,5", {",": 1234.5}),
        ("−1.5e3", {".": -1500}),
        ("12%", {".": 12, ",": 12}),
        ("1,2,3", {}),
        ("2020-01", {}),
        ("(3", {}),
    ],
)
def test_readings(cell, expected):
    assert cells.readings(cell) == expected
