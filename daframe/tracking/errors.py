"""A failure of the store, told apart from those of the experiment that it records."""

import re
import traceback
from dataclasses import dataclass
from pathlib import Path
from typing import Self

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


def describe(error: BaseException) -> str:
    return str(error) if isinstance(error, DaframeError) else f"{type(error).__name__}: {error}"


def not_recorded(folder: Path, error: StoreError) -> StoreError:
    """For a run that is complete in its folder."""
    return StoreError(
        f"The run finished, and `daframe predict` can use its folder {folder}. The next run will try again to record "
        f"it. {error}"
    )


@dataclass(frozen=True)
class Failure:
    """What cut a run short, as plain values that another process can be sent."""

    message: str
    details: str = ""
    interrupted: bool = False

    @classmethod
    def of(cls, error: BaseException) -> Self:
        return cls(describe(error), "".join(traceback.format_exception(error)), isinstance(error, KeyboardInterrupt))
