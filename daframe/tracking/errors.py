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
    return without_password(" ".join(str(error).partition("[SQL:")[0].split()))[:MAX_REASON]


def without_password(text: str) -> str:
    return re.sub(r"://[^/@\s]*@", "://", text)
