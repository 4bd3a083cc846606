"""Writing a file so that a reader, or a failure, never finds half of it."""

import errno
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@contextmanager
def replacing(path: str | Path) -> Iterator[Path]:
    """A temporary path with the same suffix, whose file replaces `path` if the block ends without an error.

    As with a plain write, a link is followed and an earlier file keeps its permissions.
    """
    path = Path(path)
    if path.is_char_device() or path.is_fifo():  # Such as /dev/stdout, which has no content to protect.
        yield path
        return
    final = path.resolve()
    draft = final.with_name(f".{uuid4().hex}{path.suffix}")
    try:
        yield draft
        if final.is_file():
            shutil.copymode(final, draft)
        draft.replace(final)
    except OSError as error:
        if error.errno in _NO_ROOM or str(error.filename) == str(draft):
            raise OSError(error.errno, error.strerror, str(path)) from error
        raise
    finally:
        draft.unlink(missing_ok=True)


def write_text(path: str | Path, text: str) -> None:
    """Write UTF-8: all of it, or nothing."""
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8")


def shortest(path: Path) -> Path:
    """The path from the working directory, if it lies within it."""
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
