"""`daframe`, `daframe -m` and `daframe adapt` in the terminal."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

import yaml
from rich.console import Console
from rich.markup import escape
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TaskID, TimeElapsedColumn, TimeRemainingColumn

from daframe import progress, registry
from daframe.config.request import Request
from daframe.files import shortest
from daframe.tracking import recorder

if TYPE_CHECKING:
    from daframe.sweeps.sweep import Sweep

#: Between lines of progress in a log file.
QUIET_SECONDS = 10


def main(request: Request) -> int:
    # Before the heavy imports, so that MLflow's are done in the meantime.
    with nullcontext() if request.show or request.multirun else recorder.started_ahead():
        return _run(request)


def _run(request: Request) -> int:
    from daframe.sweeps.api import configs_of, execute
    from daframe.sweeps.sweep import Sweep

    for where, why in registry.broken().items():
        print(f"daframe: the plugin {where} failed to load and is left out: {why}", file=sys.stderr)
    if request.show:
        print(yaml.safe_dump_all(configs_of(request), sort_keys=False, allow_unicode=True), end="")
        return 0

    with _bars() if sys.stderr.isatty() else progress.listening(_lines()):
        done = execute(request, _notify)
    if isinstance(done, Sweep):
        return _end_sweep(done)
    from daframe.reporting import summary

    folder = shortest(Path(str(done.folder)))
    print(summary(done).rstrip())
    print(f"\nRun          {done.run_id}")
    print(f"Predictions  {folder / 'predictions.csv'}")
    print(f"Report       {folder / 'report.html'}")
    if "to_label" in done.tables:
        print(f"To label     {folder / 'to_label.csv'}")
    return 0


def _notify(line: str) -> None:
    sys.stderr.write(f"{line}\n")  # One write, so that the lines of several workers don't mix.


def _end_sweep(sweep: "Sweep") -> int:
    skipped = sum(outcome.skipped for outcome in sweep.outcomes)
    failed = sum(outcome.error is not None for outcome in sweep.outcomes)
    print(sweep.summary.rstrip())
    print(f"\n{len(sweep.outcomes) - skipped - failed} jobs ran, {skipped} were skipped as finished, {failed} failed.")
    print(f"Tables and plots are in {shortest(sweep.folder)}", flush=True)
    if failed:
        print(f"daframe: {sweep.failures()}", file=sys.stderr)
    return int(failed > 0)


def _lines() -> progress.Listener:
    last = time.monotonic()

    def listen(what: str, done: int, total: int) -> None:
        nonlocal last
        if time.monotonic() - last > QUIET_SECONDS:
            last = time.monotonic()
            print(f"{what}: {done}/{total}", file=sys.stderr)

    return listen


@contextmanager
def _bars() -> Iterator[None]:
    """They are drawn only while work is under way, which leaves the terminal to a sweep's workers."""
    columns = "{task.description}", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), TimeRemainingColumn()
    bars = Progress(*columns, console=Console(stderr=True), transient=True)
    tasks: dict[str, TaskID] = {}

    def listen(what: str, done: int, total: int) -> None:
        if what not in tasks:
            tasks[what] = bars.add_task(escape(what))
        bars.update(tasks[what], completed=done, total=total)
        if done == total:
            bars.remove_task(tasks.pop(what))
        if tasks:
            bars.start()
        else:
            bars.stop()

    try:
        with progress.listening(listen):
            yield
    finally:
        bars.stop()
