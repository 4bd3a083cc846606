"""The `daframe` command. Nothing heavy is imported before the arguments are understood."""

import atexit
import gc
import io
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from types import FrameType

from daframe.cli import arguments
from daframe.errors import DaframeError

#: Each is a module of this package with a function `main(argv) -> int`.
SUBCOMMANDS = ("assess", "predict", "report", "rerun", "ui", "plugins")


class Terminated(KeyboardInterrupt):
    """SIGTERM, which ends the work as Ctrl-C does."""


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command and return its exit code."""
    argv = list(sys.argv[1:] if argv is None else argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # Not every terminal can show ± or the user's own names.
    thresholds = gc.get_threshold()
    # Importing scikit-learn and MLflow makes a million objects that stay; looking them over takes a fifth of a run.
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)
    previous = signal.signal(signal.SIGTERM, _terminate)
    try:
        if argv and argv[0] in SUBCOMMANDS:
            return import_module(f"daframe.cli.{argv[0]}").main(argv[1:])
        request = arguments.parse(argv, SUBCOMMANDS)
        return import_module("daframe.cli.experiment").main(request)
    except BrokenPipeError:
        # The reader, such as `head`, has had enough; Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (DaframeError, OSError) as error:
        if os.environ.get("HYDRA_FULL_ERROR") == "1":
            raise
        print(f"daframe: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt as interrupt:
        print("daframe: interrupted. Finished runs are kept.", file=sys.stderr)
        return 128 + (signal.SIGTERM if isinstance(interrupt, Terminated) else signal.SIGINT)
    finally:
        signal.signal(signal.SIGTERM, previous)
        gc.set_threshold(*thresholds)


def _terminate(number: int, frame: FrameType | None) -> None:
    raise Terminated
