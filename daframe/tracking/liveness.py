"""Whether the process behind a RUNNING run is still there. SIGKILL gives it no chance to say so itself."""

import json
import os
import socket
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress

import psutil

PROCESS, HEARTBEAT = "daframe.process", "daframe.heartbeat"
BEAT_SECONDS = 60
#: A run on another machine counts as dead after so long a silence.
SILENCE_SECONDS = 600


def tags() -> dict[str, str]:
    process = {"host": socket.gethostname(), "pid": os.getpid(), "started": psutil.Process().create_time()}
    return {PROCESS: json.dumps(process), HEARTBEAT: str(int(time.time()))}


def is_dead(run_tags: Mapping[str, str]) -> bool:
    """False for the runs of other programs, which have no such tags."""
    if PROCESS not in run_tags:
        return False
    owner = json.loads(run_tags[PROCESS])
    if owner["host"] != socket.gethostname():
        return time.time() - int(run_tags[HEARTBEAT]) > SILENCE_SECONDS
    try:
        process = psutil.Process(owner["pid"])
        # Process ids are reused. Start times shift a little when the clock is set.
        return process.status() == psutil.STATUS_ZOMBIE or abs(process.create_time() - owner["started"]) > 2
    except psutil.NoSuchProcess:
        return True


@contextmanager
def beating(set_tag: Callable[[str, str], object]) -> Iterator[None]:
    """Renew the heartbeat while the block runs."""
    done = threading.Event()

    def beat() -> None:
        while not done.wait(BEAT_SECONDS):
            with suppress(Exception):  # A missed beat is no reason to disturb the work.
                set_tag(HEARTBEAT, str(int(time.time())))

    threading.Thread(target=beat, daemon=True).start()
    try:
        yield
    finally:
        done.set()
