"""Recording a single run, from a second process if one was started ahead.

Importing MLflow and opening a store take as long as all the rest of a small run, and so they are done on another core.
The command and that process take turns, with pickles through its stdin and stdout:

    command                          recording process
    a `Start`                    →   opens the store and starts the run, and answers with its `Place`
    SEALED, if it gets so far    →   sends the results to the store while the command draws the report
    FINISH, or a `Failure`       →   ends the run, closes the store, answers None and exits

Either answer may be a DaframeError. If the command dies, the process ends the run as interrupted.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from daframe import tracking
from daframe.errors import DaframeError
from daframe.tracking import folders, liveness
from daframe.tracking.errors import Failure, StoreError, not_recorded
from daframe.tracking.saving import Place

SEALED, FINISH = "sealed", "finish"
#: How long an interrupted command lets the process go on with a store that doesn't answer.
GRACE_SECONDS = 10


@dataclass(frozen=True)
class Start:
    """The output folder, and the run's name, config and tags."""

    root: Path
    name: str
    config: dict[str, Any]
    tags: dict[str, str]


#: The run's place, and a function to call once its folder is sealed.
Started = tuple[Place, Callable[[], None]]
_waiting: list["_Process"] = []


@contextmanager
def started_ahead() -> Iterator[None]:
    """Start the process now, for the first single run within the block. There is no gain once MLflow is imported."""
    if "mlflow" in sys.modules:
        yield
        return
    _waiting.append(process := _Process())
    try:
        yield
    finally:
        _waiting.clear()
        process.close()


@contextmanager
def recording_alone(start: Start) -> Iterator[Started]:
    """A RUNNING run, which ends as the block does: FINISHED, FAILED or KILLED."""
    if _waiting:
        with _waiting.pop().recording(start) as started:
            yield started
    else:
        store = tracking.open_store(start.root)
        from daframe.tracking.runs import single_run

        with single_run(store, start.name, start.config, start.tags) as run:
            yield run.place, lambda: None


class _Process:
    def __init__(self) -> None:
        # It finds the modules that this process finds, and computes nothing that would need threads.
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"}
        self._child: Any = subprocess.Popen(
            [sys.executable, "-P", "-m", "daframe.tracking.recording_process"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=environment,
            start_new_session=True,  # Ctrl-C is for the command, which then has the run marked KILLED.
        )
        self._has_run = False

    @contextmanager
    def recording(self, start: Start) -> Iterator[Started]:
        self._has_run = True
        # The run lives as long as this process does, whatever becomes of the other.
        place = self._ask(Start(start.root, start.name, start.config, start.tags | liveness.tags()))
        try:
            yield place, lambda: self._tell(SEALED)
        except BaseException as error:
            with suppress(DaframeError):  # The run's own error is the one to show.
                self._ask(Failure.of(error))
            raise
        self._ask(FINISH, place.folder)

    def close(self) -> None:
        with suppress(OSError):
            self._child.stdin.close()
        try:
            with suppress(subprocess.TimeoutExpired):
                self._child.wait(GRACE_SECONDS if self._has_run else 0)
        finally:
            self._child.kill()
            self._child.wait()
            self._child.stdout.close()

    def _tell(self, message: object) -> None:
        with suppress(OSError):  # That the process has gone shows when its answer is due.
            pickle.dump(message, self._child.stdin)
            self._child.stdin.flush()

    def _ask(self, message: object, folder: Path | None = None) -> Any:
        self._tell(message)
        try:
            answer = pickle.load(self._child.stdout)
        except EOFError:
            answer = StoreError(f"The process that records the run ended early, with exit code {self._child.wait()}.")
            if folder and folders.is_sealed(folder):
                answer = not_recorded(folder, answer)
        if isinstance(answer, Exception):
            raise answer
        return answer
