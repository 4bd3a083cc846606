"""Objects ↔ files of plain values and arrays. Opening a file runs no code from it."""

from daframe.storage.archive import read, write
from daframe.storage.storable import check_storable

__all__ = ["check_storable", "read", "write"]
