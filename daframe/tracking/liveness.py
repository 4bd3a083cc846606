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
#: The time of the boot is known only to the second.
SAME_START_SECONDS = 2


def tags() -> dict[str, str]:
    process = {"host": socket.gethostname(), "pid": os.getpid()} | _start_of(os.getpid())
    return {PROCESS: json.dumps(process), HEARTBEAT: str(int(time.time()))}


def is_dead(run_tags: Mapping[str, str]) -> bool:
    """False for the runs of other programs, which have no such tags."""
    if PROCESS not in run_tags:
        return False
    owner = json.loads(run_tags[PROCESS])
    if owner["host"] != socket.gethostname():
        return time.time() - int(run_tags[HEARTBEAT]) > SILENCE_SECONDS
    try:
        if psutil.Process(owner["pid"]).status() == psutil.STATUS_ZOMBIE:
            return True
        start = _start_of(owner["pid"])
    except psutil.NoSuchProcess:
        return True
    # Process ids are reused, so the start must be the same too.
    return not any(abs(start[key] - owner[key]) <= SAME_START_SECONDS for key in start if key in owner)


def _start_of(pid: int) -> dict[str, float]:
    """By the clock and since the boot. Setting the clock moves one of the two: on Linux the first."""
    boot = psutil.boot_time()
    started = psutil.Process(pid).create_time()
    return {"started": started, "after_boot": started - boot}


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
