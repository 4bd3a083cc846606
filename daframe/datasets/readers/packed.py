"""Compressed files and zip archives."""

import bz2
import gzip
import lzma
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import IO, Any

from daframe.errors import DaframeError
from daframe.preparation.limits import check_bytes

BLOCK_BYTES = 2**24
ZIP_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA)
#: The bit of a zip member's flags that marks it as encrypted.
ENCRYPTED = 1


def read_bytes(path: Path) -> bytes:
    """A file's content, unpacked, and given up as soon as it passes the limit."""
    if path.suffix.lower() not in COMPRESSIONS:
        return path.read_bytes()
    content = BytesIO()
    for block in COMPRESSIONS[path.suffix.lower()](path):
        content.write(block)
        check_bytes(content.tell(), path.name)
    return content.getvalue()


def check_archive(path: Path) -> None:
    """Refuse a zip-based file that can't be unpacked, or whose unpacked size is past the limit."""
    with zipfile.ZipFile(path) as archive:
        members = archive.infolist()
    if any(member.flag_bits & ENCRYPTED for member in members):
        raise DaframeError(f"{path.name} is encrypted. Unpack it with its password first.")
    if unreadable := {member.compress_type for member in members}.difference(ZIP_METHODS):
        method = min(unreadable)
        method_name = zipfile.compressor_names.get(method, f"method {method}")  # type: ignore[attr-defined]
        raise DaframeError(f"{path.name} is compressed with {method_name}, which Python can't read. Unpack it first.")
    check_bytes(sum(member.file_size for member in members), path.name)


def _blocks(stream: IO[bytes] | gzip.GzipFile) -> Iterator[bytes]:
    with stream:
        while block := stream.read(BLOCK_BYTES):
            yield block


def _only_member(path: Path) -> Iterator[bytes]:
    check_archive(path)
    with zipfile.ZipFile(path) as archive:
        members = [m for m in archive.infolist() if not m.is_dir() and not m.filename.startswith("__MACOSX")]
        if len(members) != 1:
            raise DaframeError(f"{path.name} holds {len(members)} files, not one. Unpack it first.")
        yield from _blocks(archive.open(members[0]))


def _zstandard(path: Path) -> Iterator[bytes]:
    import pyarrow

    return _blocks(pyarrow.input_stream(path, compression="zstd"))


def _every_stream(new_decompressor: Callable[[], Any], path: Path) -> Iterator[bytes]:
    """`bz2.open` and `lzma.open` take a damaged or padded later stream for the end of the file, and drop its rows."""
    decompressor = None
    for block in _blocks(path.open("rb")):
        while block:
            if decompressor is None:
                block = block.lstrip(b"\0")  # The padding between streams.
                if not block:
                    break
                decompressor = new_decompressor()
            yield decompressor.decompress(block, BLOCK_BYTES)
            while not (decompressor.eof or decompressor.needs_input):
                yield decompressor.decompress(b"", BLOCK_BYTES)
            block = decompressor.unused_data
            if decompressor.eof:
                decompressor = None
    if decompressor:
        raise EOFError("it is cut short")


COMPRESSIONS: dict[str, Callable[[Path], Iterator[bytes]]] = {
    ".gz": lambda path: _blocks(gzip.open(path)),  # noqa: SIM115 (`_blocks` closes it)
    ".bz2": partial(_every_stream, bz2.BZ2Decompressor),
    ".xz": partial(_every_stream, lzma.LZMADecompressor),
    ".zip": _only_member,
    ".zst": _zstandard,
}
