"""CSV, TSV and their kin, through Arrow's reader."""

import codecs
import re
from collections import Counter
from dataclasses import replace
from typing import Any

import pyarrow as pa
import pyarrow.csv

from daframe.datasets.readers import quotes
from daframe.datasets.readers.base import Content, Options
from daframe.datasets.readers.grid import HEAD_ROWS, is_title, to_table
from daframe.errors import DaframeError
from daframe.preparation.limits import check_shape

#: Of those that fit equally well the first wins: commas also occur within the cells of other files.
DELIMITERS = "\t;,|"
SAMPLE_BYTES = 2**20
SAMPLE_LINES = 200
BLOCK_BYTES = 2**22
LARGEST_BLOCK = 2**31 - 1
SPACED_NUMBERS = re.compile(rb"[-+.\deE]+( +[-+.\deE]+)+")


def read_delimited(content: bytes, name: str, options: Options) -> Content:
    """Every cell is read as text, so that the same rules give types to all files of a dataset."""
    content = _as_utf8(content, name, options.encoding)
    sample = content[:SAMPLE_BYTES].splitlines(keepends=True)[:SAMPLE_LINES]
    lines = [line for line in sample if line.strip()]
    if not lines:
        raise DaframeError(f"{name} is empty.")
    given = {"tab": "\t", "\\t": "\t", "space": " "}.get(options.delimiter or "", options.delimiter)
    if given is not None and (len(given) != 1 or not given.isascii() or given in '"\r\n'):
        raise DaframeError(f"dataset.delimiter must be one ASCII character, tab or space, not {given!r}.")
    fits = {delimiter: _fit(lines, delimiter) for delimiter in given or DELIMITERS}
    delimiter = max(fits, key=lambda candidate: fits[candidate][0])
    width = fits[delimiter][1]
    if delimiter == " " or (not given and width == 1 and SPACED_NUMBERS.fullmatch(lines[-1].strip())):
        tabbed = re.sub(rb"(?<=\S)[ \t]+(?=\S)", b"\t", content)
        return read_delimited(tabbed, name, replace(options, delimiter="\t", encoding=None))
    # The longest line of the sample gives a low count of the rows, without a pass over the file.
    check_shape(len(content) // max(map(len, sample)) // 2, width, name)

    has_quotes = b'"' in content
    if has_quotes:
        quotes.check_closed(content, delimiter, name)
    # With one column, a missing value is all that its line holds. pandas and Python write it as "".
    marks_gaps = width == 1 and has_quotes and re.search(rb'[\r\n]""(?:[\r\n]|\Z)', content) is not None
    grid, titles = _parse(content, name, delimiter, width, skip_empty_lines=width > 1 or marks_gaps)
    if has_quotes:
        quotes.check_not_joined(grid, delimiter, name)
    table = to_table(grid, name, options, titles_above=len(titles), keep_blank_rows=marks_gaps)
    if table.positional:
        # What was passed over is as likely to be a damaged header or first row as a title.
        for row in titles:
            if row.actual_columns > max(1, width / 2) or not is_title(row.text.split(delimiter)):
                raise _ragged(name, row, delimiter)
    return table


def _parse(
    content: bytes, name: str, delimiter: str, width: int, skip_empty_lines: bool, block_size: int = BLOCK_BYTES
) -> tuple[pa.Table, list[Any]]:
    """The rows of this width, and the lines of another width above them."""
    ragged: list[Any] = []
    skipped: list[int] = []

    def skip_margins(row: Any) -> str:
        """Lines above the table are titles; one of another width within it is damage."""
        skipped.append(row.number)
        if not row.text.strip(f" \t`{delimiter}"):
            return "skip"
        ragged.append(row)
        is_above_table = row.number == len(skipped) and row.number <= HEAD_ROWS
        return "skip" if is_above_table else "error"

    names = [str(i) for i in range(width)]
    try:
        grid = pyarrow.csv.read_csv(
            pa.BufferReader(content),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=max(block_size, 500 * width)),
            pyarrow.csv.ParseOptions(
                delimiter=delimiter,
                newlines_in_values=b'"' in content,
                ignore_empty_lines=skip_empty_lines,
                invalid_row_handler=skip_margins,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string()), check_utf8=False),
        )
    except pa.ArrowInvalid as error:
        if "straddl" in str(error) and block_size < LARGEST_BLOCK:  # Arrow's word for a row longer than a block.
            return _parse(content, name, delimiter, width, skip_empty_lines, min(8 * block_size, LARGEST_BLOCK))
        if not ragged:
            raise
        raise _ragged(name, ragged[-1], delimiter) from None
    return grid, ragged


def _as_utf8(content: bytes, name: str, encoding: str | None) -> bytes:
    """UTF-8 needs no key and is not overruled by one, since a dataset's files may differ and the key is for all."""
    if content.isascii() and b"\0" not in content[:100]:
        return content
    marked = "utf-16" if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8"
    if encoding and b"\0" not in content[:100] and "\ufffd" not in content.decode(errors="replace"):
        encoding = None
    try:
        return content.decode(encoding or marked).removeprefix("\ufeff").encode()
    except LookupError:
        raise DaframeError(f"dataset.encoding={encoding} is not an encoding that Python knows.") from None
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise DaframeError(
            f"{name} is not {error.encoding} text (line {line}). Save it as UTF-8, or set dataset.encoding: "
            "Excel on Windows writes cp1252 in western Europe and the Americas."
        ) from None


def _fit(lines: list[bytes], delimiter: str) -> tuple[int, int]:
    """How many lines this delimiter cuts into the same number of cells, above one, and that number."""
    rows = quotes.without_quoted_cells(b"".join(lines), delimiter).splitlines()
    widths = Counter(row.count(delimiter.encode()) + 1 for row in rows)
    count, width = max(((count, width) for width, count in widths.items() if width > 1), default=(0, 1))
    return (count, width) if 3 * count >= widths.total() else (0, 1)


def _ragged(name: str, row: Any, delimiter: str) -> DaframeError:
    return DaframeError(
        f"{name}: row {row.number} has {row.actual_columns} cells where the others have {row.expected_columns}: "
        f"{row.text[:80]!r}. Mend it or, if the separator is not {delimiter!r}, set dataset.delimiter."
    )
