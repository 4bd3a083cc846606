"""The program that `recorder` starts. It imports MLflow, but nothing that fits or draws."""

import gc
import os
import pickle
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, BinaryIO

from daframe import tracking
from daframe.errors import DaframeError
from daframe.tracking.errors import Failure, StoreError
from daframe.tracking.recorder import FINISH, SEALED

#: MLflow imports these if it finds them, which takes a third of its time, and records a run without them.
OPTIONAL = ("pandas", "polars", "pyarrow", "scipy")
GONE = Failure("The command has ended.", interrupted=True)


def record(messages: BinaryIO, answers: BinaryIO) -> None:
    tracking.configure_mlflow()
    if not tracking.server_uri():  # A server's plugins, such as for logging in, may need any library.
        with _hidden(OPTIONAL):
            from daframe.tracking import database
        # The command names its output folder only after its own imports, and may need a new store then.
        with suppress(OSError):
            database.empty_store()
    from daframe.tracking import runs

    if (start := _next(messages)) is GONE:
        return
    try:
        with runs.single_run(tracking.open_store(start.root), start.name, start.config, start.tags) as run:
            _answer(run.place, answers)
            while (message := _next(messages)) == SEALED:
                with suppress(StoreError):  # Finishing tries again, and reports the error.
                    run.send_result()
            if message != FINISH:
                run.end_after(message)
    except (DaframeError, OSError) as error:
        _answer(error, answers)
    else:
        _answer(None, answers)


@contextmanager
def _hidden(libraries: Sequence[str]) -> Iterator[None]:
    """Within the block, importing them fails as if they weren't installed."""
    hidden = [name for name in libraries if name not in sys.modules]
    modules: dict[str, Any] = sys.modules
    modules.update(dict.fromkeys(hidden))
    try:
        yield
    finally:
        for name in hidden:
            del modules[name]


def _next(messages: BinaryIO) -> Any:
    try:
        return pickle.load(messages)
    except (EOFError, pickle.UnpicklingError):
        return GONE


def _answer(answer: object, answers: BinaryIO) -> None:
    with suppress(OSError):  # That the command has gone shows when its next message is due.
        pickle.dump(answer, answers)
        answers.flush()


if __name__ == "__main__":
    # On Windows Ctrl-C reaches this process too, and a scheduler or a container sends SIGTERM to every process.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    gc.disable()  # Nearly all that it makes are modules, which stay.
    channel, sys.stdout = sys.stdout.buffer, sys.stderr  # What a library prints is no answer.
    record(sys.stdin.buffer, channel)
    os._exit(0)  # The command waits for this, and unloading MLflow would take a noticeable time.
