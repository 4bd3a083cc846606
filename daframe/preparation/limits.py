"""The largest input that the readers take. Each is checked from a file's size or header where it has one."""

from daframe.arrays import require_memory
from daframe.errors import DaframeError

MAX_BYTES = 4 * 2**30
MAX_ROWS = 10_000_000
MAX_COLUMNS = 20_000
MAX_SPARSE_COLUMNS = 10_000_000
#: How many times its own size a file or a matrix takes on its way to the method.
COPIES = 5
_ADVICE = "Use a sample of the rows, or fewer columns."


def check_bytes(size: int, name: str) -> None:
    """Refuse content that, unpacked, is past the limit or can't fit in memory."""
    if size > MAX_BYTES:
        raise DaframeError(f"{name} holds more than the limit of {MAX_BYTES / 2**30:g} GiB. {_ADVICE}")
    require_memory(COPIES * size / 8, f"Reading {name}", _ADVICE)


def check_shape(rows: int, columns: int, name: str, sparse: bool = False) -> None:
    """Refuse a table that is past a limit or can't fit in memory."""
    widest = MAX_SPARSE_COLUMNS if sparse else MAX_COLUMNS
    for count, limit, what in (rows, MAX_ROWS, "rows"), (columns, widest, "columns"):
        if count > limit:
            raise DaframeError(f"{name} has {count:,} {what}, and the limit is {limit:,}. {_ADVICE}")
    if not sparse:
        require_memory(COPIES * rows * columns, f"{name}, with {rows:,} rows and {columns:,} columns,", _ADVICE)
