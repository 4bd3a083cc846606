"""No row vanishes: each is read, or the file is refused, or a note says what was left out."""

import bz2
import csv
import gzip
import io
import lzma
import zipfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from daframe.datasets.readers import Options, packed, read
from daframe.errors import DaframeError

ROWS = [f"{i}.5,note {i},{'ab'[i % 2]}" for i in range(300)]
ARFF = "@relation r\n@attribute x real\n@attribute kind {a,b}\n@data\n"


def opened(content, name="a.csv", **options):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return read(name, Options(**options))


def table(changes=(), end="\n"):
    """`changes` replace lines, counted from 1 with the header."""
    lines = dict(enumerate(["x,note,kind", *ROWS], 1)) | dict(changes)
    return end.join(lines.values()) + end


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "changes",
    [
        {101: '1,fine,"a'},
        {5: '"1,fine,a'},
        {1: 'x,note,"kind'},
        {301: '1,fine,"a'},
        {101: '1,"ends with two"",a'},
        {101: '1,5" nail,"a'},
        {101: '1,fine,"a', 201: '1,fine,"b'},
        {101: '1,"open,a', 201: '1,"closed",b'},
    ],
)
def test_an_open_quote_is_refused_with_its_line(changes, end):
    with pytest.raises(DaframeError, match=f"line {min(changes)} opens a quote"):
        opened(table(changes, end))


@pytest.mark.parametrize("changes", [{101: '7,",a', 102: '8,",b'}, {101: '7,"wide,a', 201: '8,5",b'}])
def test_two_stray_quotes_do_not_join_rows(changes):
    with pytest.raises(DaframeError, match=r"line '7,.*makes one cell of the rows between"):
        opened(table(changes))


def test_quotes_that_lose_no_row_are_read():
    notes = opened(table({2: '1,5" nail,a', 3: '1,"Yes" she said,a', 4: '1,"Dear, all\nbest, Al",a'})).rows["note"]
    assert len(notes) == 300 and notes[:3].tolist() == ['5" nail', "Yes she said", "Dear, all\nbest, Al"]
    assert len(opened('kind,note\na,"Hello\nthanks, Al"\nb,fine\n').rows) == 2


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=100)
@given(st.lists(st.text('ab" ,;\n\r', max_size=8), min_size=1, max_size=5), st.sampled_from(",;\t"))
def test_what_the_csv_module_writes_is_read_back(notes, delimiter):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([("x", "note"), *enumerate(notes)])
    assert opened(text.getvalue(), names=("note",)).rows["note"].tolist() == notes


@pytest.mark.parametrize("line", [2, 250])
@pytest.mark.parametrize(
    "cell", ["x" * 140_000, '"' + "a, b\n" * 30_000 + '"', "x" * 9_000_000], ids=["long", "lines", "blocks"]
)
def test_a_long_cell(cell, line):
    rows = opened(table({line: f"1,{cell},a"})).rows
    assert rows.shape == (300, 3) and rows["note"][line - 2] == cell.strip('"')


def test_a_gap_in_a_single_column():
    assert opened('note\nfirst\n""\nlast\n""\n', names=("note",)).rows["note"].tolist() == ["first", "", "last", ""]


@pytest.mark.parametrize("first", ["5,,,,", "?,NA,null,nan,1", "NA,?,,,"])
def test_a_first_row_with_gaps_is_no_title_and_no_header(first):
    content = opened(first + "\n" + "1,2,3,4,5\n" * 9)
    assert content.positional and len(content.rows) == 10 and not content.notes


def test_a_first_row_that_is_cut_short_is_no_title():
    with pytest.raises(DaframeError, match="row 1 has 2 cells"):
        opened("1,2\n" + "1,2,3,4,5\n" * 9)


@pytest.mark.parametrize(
    ("name", "content", "note"),
    [
        ("a.csv", table({5: ",,", 9: ",,"}), "left out as blank: 2 "),
        ("a.csv", "x\n1\n\n2\n\n", "left out as blank: 1 "),
        ("a.csv", "Export\n\nof May,,\n" + table(), "left out as titles: 2 "),
        ("a.csv", "1,2o,3\n" + "4,5,6\n" * 5, "taken for a header"),
        ("a.svm", "1:1\n\n2:1\n\n", "1 blank lines"),
    ],
    ids=["blank", "one column", "titles", "mistyped", "svmlight"],
)
def test_what_may_have_been_a_row_is_noted(name, content, note):
    [found] = opened(content, name).notes
    assert note in found


def test_a_tidy_file_has_no_notes():
    assert opened("\n" + table() + ",,\n\n").notes == []


@pytest.mark.parametrize("end", ["\r", "\r\n"])
def test_svmlight_comments_end_with_their_line(end):
    assert opened(end.join(["\ufeff1 1:1 # first", "0 2:1", "1:3"]), "a.txt").rows.shape == (3, 3)


@pytest.mark.parametrize("index", [10**8, 2**31, 10**30])
def test_a_huge_svmlight_index(index):
    with pytest.raises(DaframeError, match=r"limit .*10,000,000"):
        opened(f"1 1:1\n0 {index}:1\n", "a.svm")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (ARFF + "1,a\n5%,a,b\n", "line 6: 5%,a,b"),
        ("\n" + ARFF + "1,a\n2,10%s\n", "10%s not found .* line 7"),
        (ARFF + "1,a\n2,'5% a\n", "line 6.*5% a"),
        (ARFF.replace("@data\n", "@data 1,a\n2,b\n"), "line of @data"),
        (ARFF + "1," + "a" * 140_000, "in quotes"),
    ],
    ids=["width", "value", "quote", "first", "long"],
)
def test_a_bad_arff_row(content, cause):
    with pytest.raises(DaframeError, match=cause):
        opened(content, "a.arff")


def test_arrays_saved_one_after_another():
    stream = io.BytesIO()
    for _ in range(2):
        np.save(stream, np.ones((4, 3)))
    with pytest.raises(DaframeError, match="after its first array"):
        opened(stream.getvalue(), "a.npy")


COMPRESSORS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lambda content: lzma.compress(content, preset=0) + bytes(4),
    "zst": lambda content: pa.compress(content, "zstd", asbytes=True),
}


@pytest.mark.parametrize("block", [7, 2**24])
@pytest.mark.parametrize("suffix", COMPRESSORS)
def test_every_stream_of_a_compressed_file(suffix, block, monkeypatch):
    monkeypatch.setattr(packed, "BLOCK_BYTES", block)
    first, second = (COMPRESSORS[suffix](text.encode()) for text in (table(), "\n".join(ROWS)))
    assert len(opened(first + second, f"a.csv.{suffix}").rows) == 600
    for damaged in second[:-20], b"?" + second[1:]:
        with pytest.raises(DaframeError, match="can't be read"):
            opened(first + damaged, f"a.csv.{suffix}")


@pytest.mark.parametrize("name", ["a.zip", "a.npz", "a.xlsx"])
@pytest.mark.parametrize(
    ("field", "value", "cause"), [("flag_bits", 1, "encrypted"), ("compress_type", 9, "deflate64")]
)
def test_zips_that_python_cannot_unpack(name, field, value, cause):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr("a.csv", table())
        setattr(archive.infolist()[0], field, value)
    with pytest.raises(DaframeError, match=f"{name} is .*{cause}"):
        opened(stream.getvalue(), name)


def test_a_workbook_with_a_password():
    with pytest.raises(DaframeError, match="password"):
        opened(b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600), "a.xlsx")
