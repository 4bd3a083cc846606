"""`daframe ui`: MLflow's interface on the store, for this machine only."""

import argparse
import os
import re
import socket
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import psutil

from daframe import tracking
from daframe.errors import DaframeError

if TYPE_CHECKING:
    from daframe.tracking.store import Store

HOST = "127.0.0.1"
#: How long the server has to close its connections before it is killed.
GRACE_SECONDS = 10


def main(argv: Sequence[str]) -> int:
    parser = argparse.ArgumentParser("daframe ui", description=f"Browse and compare the runs in MLflow, on {HOST}.")
    parser.add_argument("name", nargs="?", help="the experiment to open (default: that of the newest run)")
    parser.add_argument("--output-dir", default="outputs", metavar="DIR", help="the folder that holds mlflow.db")
    parser.add_argument("--port", type=int, default=5000)
    args = parser.parse_args([re.sub("^output_dir=", "--output-dir=", argument) for argument in argv])

    store = tracking.open_store(args.output_dir, create=False)
    if store.uri.startswith(("http://", "https://")):
        address = f"{str(store).rstrip('/')}/{_prepare(store, args.name)}"
        print(f"MLFLOW_TRACKING_URI names a server, which has its own interface. Open\n\n    {address}")
        return 0
    try:
        socket.create_server((HOST, args.port)).close()
    except (OSError, OverflowError) as error:
        raise DaframeError(f"Port {args.port} can't be used: {error}. Choose another with --port.") from error
    address = f"http://{HOST}:{args.port}/{_prepare(store, args.name)}"
    store.disconnect()
    print(f"Serving {store}. In a few seconds, open\n\n    {address}\n\nCtrl-C stops.", flush=True)
    return _serve(*server(store.uri, store.root, args.port))


def server(uri: str, root: Path, port: int) -> tuple[list[str], dict[str, str]]:
    """The command and the environment of a small MLflow server that contacts nothing."""
    options = {"backend-store-uri": uri, "default-artifact-root": root.as_uri(), "host": HOST, "port": port}
    command = [sys.executable, "-m", "mlflow", "server", "--workers=1", "--no-serve-artifacts"]
    quiet = {
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",  # With its default workers, that is 16 processes.
        "MLFLOW_ENABLE_AI_GATEWAY": "false",
        "PATH": "",  # The server asks Docker for its state if it finds it.
    }
    # On the first page, two of MLflow's threads race to import a module, and log pages of harmless errors.
    command += ["--uvicorn-opts=--log-level critical", *(f"--{key}={value}" for key, value in options.items())]
    return command, tracking.ENVIRONMENT | dict(os.environ) | quiet


def _prepare(store: "Store", name: str | None) -> str:
    """Make the runs ready to read, and return the page to open."""
    from daframe.sweeps import overview
    from daframe.tracking import view
    from daframe.tracking.runs import reap

    reap(store)
    if name is not None:
        opened = store.existing_experiment(name)
    elif newest := store.newest_run():
        opened = newest.info.experiment_id
    else:
        return view.NO_EXPERIMENT
    # The other experiments of a server may be other people's.
    for experiment_id in [found.experiment_id for found in store.experiments()] if store.path else [opened]:
        overview.complete(store, experiment_id)
        overview.arrange(store, experiment_id)
    return view.page(opened)


def _serve(command: list[str], environment: dict[str, str]) -> int:
    """Run the server until it ends or this command is interrupted, and leave none of its processes behind."""
    process = psutil.Popen(command, env=environment)
    family = [process]
    try:
        while True:
            # Once the server has died, nothing tells which processes were its workers.
            with suppress(psutil.NoSuchProcess):
                family = [process, *process.children(recursive=True)]
            with suppress(psutil.TimeoutExpired):
                return int(process.wait(timeout=1) != 0)
    except KeyboardInterrupt:
        return 0
    finally:
        _end(family)


def _end(processes: list[psutil.Process]) -> None:
    with suppress(psutil.NoSuchProcess):
        processes = list({*processes, *processes[0].children(recursive=True)})
    try:
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.terminate()
        psutil.wait_procs(processes, GRACE_SECONDS)
    finally:  # Also after a second Ctrl-C.
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.kill()
