"""A failure of the store, told apart from those of the experiment that it records."""

import re

from daframe.errors import DaframeError

MAX_REASON = 400


class StoreError(DaframeError):
    """The store can't be reached, read or written. `code` is MLflow's own, if it gave one."""

    def __init__(self, message: str, code: str | None = None) -> None:
        super().__init__(message)
        self.code = code


def reason_of(error: BaseException) -> str:
    """A library's message on one line, without the query that failed."""
    if getattr(error, "sqlite_errorname", None) == "SQLITE_IOERR_SHMSIZE":
        return "its log can't grow, as happens when the disk is full."  # SQLite says only "disk I/O error".
    message = re.split(r"\[SQL:|\(Background on this error", str(error))[0]
    return without_password(" ".join(message.split()))[:MAX_REASON]


def without_password(text: str) -> str:
    return re.sub(r"://[^/@\s]*@", "://", text)
