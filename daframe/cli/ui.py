"""`daframe ui`: MLflow's interface on the store, for this machine only."""

import argparse
import os
import socket
import sys
from collections.abc import Sequence
from pathlib import Path

from daframe import tracking
from daframe.errors import DaframeError

HOST = "127.0.0.1"


def main(argv: Sequence[str]) -> int:  # noqa: RET503
    parser = argparse.ArgumentParser("daframe ui", description=f"Browse and compare the runs in MLflow, on {HOST}.")
    parser.add_argument("--output-dir", default="outputs", metavar="DIR", help="the folder that holds mlflow.db")
    parser.add_argument("--port", type=int, default=5000)
    args = parser.parse_args([f"--output-dir={arg[11:]}" if arg.startswith("output_dir=") else arg for arg in argv])

    store = tracking.open_store(args.output_dir, create=False)
    if store.uri.startswith(("http://", "https://")):
        print(f"MLFLOW_TRACKING_URI names a server, which has its own interface: {store}")
        return 0
    from daframe.tracking.runs import reap

    reap(store)
    try:
        socket.create_server((HOST, args.port)).close()
    except (OSError, OverflowError) as error:
        raise DaframeError(f"Port {args.port} can't be used: {error}. Choose another with --port.") from error
    latest = store.newest_run()
    store.disconnect()
    # Without the query, the interface opens on its pages for language models.
    page = f"experiments/{latest.info.experiment_id}/runs" if latest else "experiments"
    address = f"http://{HOST}:{args.port}/#/{page}?workflowType=machine_learning"
    print(f"Serving {store}. In a few seconds, open\n\n    {address}\n\nCtrl-C stops.", flush=True)
    command, environment = server(store.uri, store.root, args.port)
    # The server takes this process's place, so that signals reach it and our imports' memory is freed.
    os.execve(sys.executable, command, environment)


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
