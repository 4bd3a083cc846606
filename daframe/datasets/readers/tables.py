"""Excel, Parquet and ARFF files."""

import csv
import re
from pathlib import Path

import pandas as pd
import pyarrow as pa

from daframe.datasets.readers.base import Content, Options
from daframe.datasets.readers.grid import HEAD_ROWS, to_table
from daframe.datasets.readers.packed import check_archive, read_bytes
from daframe.errors import DaframeError
from daframe.preparation import cells
from daframe.preparation.limits import check_bytes, check_shape

#: How an .xls file begins, and so does any newer workbook that has a password.
COMPOUND_FILE = b"\xd0\xcf\x11\xe0"


def read_excel(path: Path, options: Options) -> Content:
    """The sheet that is asked for, or the only one with cells, or the only one with the known columns."""
    from python_calamine import CalamineError

    if path.suffix.lower() != ".xls":
        with path.open("rb") as file:
            if file.read(len(COMPOUND_FILE)) == COMPOUND_FILE:
                raise DaframeError(f"{path.name} has a password, or is a renamed .xls file. Save it again without one.")
        check_archive(path)
    try:
        with pd.ExcelFile(path, engine="calamine") as book:
            names = [str(name) for name in book.sheet_names]
            if options.sheet is not None:
                names = [cells.locate(options.sheet, names, f"sheet of {path.name}:")]
            sheets = pd.read_excel(book, names, header=None, dtype=str, na_filter=False)
    except CalamineError as error:
        raise DaframeError(f"{path.name} can't be read: {error}") from error
    sheets = {name: sheet.fillna("") for name, sheet in sheets.items() if not sheet.empty}
    known = set(map(cells.fold, options.names))
    shared = {
        name: len(known & set(map(cells.fold, sheet[:HEAD_ROWS].to_numpy().flat))) for name, sheet in sheets.items()
    }
    best = [name for name in sheets if shared[name] == max(shared.values())]
    if len(best) != 1:
        raise DaframeError(
            f"{path.name} has the sheets {', '.join(best)}. Choose with dataset.sheet and dataset.target_sheet."
            if best
            else f"{path.name} is empty."
        )
    sheet = sheets[best[0]]
    grid = pa.table({str(i): pa.array(column, pa.large_string()) for i, column in sheet.items()})
    return to_table(grid, path.name, options)


def read_parquet(path: Path, options: Options) -> Content:
    import pyarrow.parquet

    with pyarrow.parquet.ParquetFile(path) as file:
        about = file.metadata
        check_shape(about.num_rows, about.num_columns, path.name)
        check_bytes(sum(about.row_group(i).total_byte_size for i in range(about.num_row_groups)), path.name)
        table = file.read()
    # A list or a record in a cell has no place among features until it is spread over columns.
    if nested := [field.name for field in table.schema if pa.types.is_nested(field.type)]:
        raise DaframeError(f"{path.name}: column {nested[0]!r} holds lists or records. Give each value a column.")
    rows = table.to_pandas(integer_object_nulls=True)
    rows = rows.reset_index(drop=not any(rows.index.names))
    return Content(path.name, rows.rename(columns=cells.text))


def read_arff(path: Path, options: Options) -> Content:
    """Dense or sparse rows, as a table. Nominal attributes come as pandas categories."""
    import arff

    text = read_bytes(path).decode(options.encoding or "utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
    # The library has no date attributes; as text they are read like any other table's dates.
    text = re.sub(r"""(?im)^(@attribute\s+(?:'.*?'|".*?"|\S+)\s+)date\b.*""", r"\1string", text)
    if re.search(r"(?im)^ *@data[ \t]+[^%\s]", text):
        raise DaframeError(f"{path.name} has a row on the line of @data. Give it a line of its own.")
    try:
        document = arff.load(text.split("\n"))
    except arff.ArffException as error:
        # Its own `str` formats the message, and fails if the quoted row has a percent sign.
        reason = error.message.replace("line %d", f"line {error.line}").replace("%%", "%")
        raise DaframeError(f"{path.name} can't be read as ARFF: {reason[:300]}") from None
    except csv.Error as error:
        raise DaframeError(f"{path.name} can't be read as ARFF: {error}. Put long values in quotes.") from error
    types = dict(document["attributes"])
    rows = pd.DataFrame(document["data"], columns=list(types))
    nominal = {name: "category" for name, kind in types.items() if isinstance(kind, list)}
    return Content(path.name, rows.astype(nominal).rename(columns=cells.text))
