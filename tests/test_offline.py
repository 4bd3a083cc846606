"""The guard against other hosts. These tests raise Python's audit events themselves, and open no socket."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

TESTS = Path(__file__).parent
ATTEMPTS = """
import subprocess, sys
from contextlib import suppress

import pytest

ATTEMPT = "import sys; sys.audit('socket.getaddrinfo', 'host.invalid', 443, 0, 0, 0)"

def test_caught():
    with suppress(RuntimeError):
        exec(ATTEMPT)

def test_in_a_process():
    subprocess.run([sys.executable, "-c", ATTEMPT])

def test_innocent():
    pass

@pytest.mark.pretrained
def test_allowed():
    exec(ATTEMPT)
"""


@pytest.fixture
def log(tmp_path, monkeypatch):
    monkeypatch.setenv("DAFRAME_TEST_NETWORK_LOG", str(tmp_path / "hosts.txt"))
    return tmp_path / "hosts.txt"


@pytest.mark.parametrize("host", ["192.0.2.1", "2001:db8::1", "host.invalid"])
@pytest.mark.parametrize("event", ["socket.connect", "socket.sendto"])
def test_other_hosts_are_refused_and_written_down(event, host, log):
    with pytest.raises(RuntimeError, match=host):
        sys.audit(event, None, (host, 443))
    assert log.read_text().split() == [host]


def test_this_machine_is_allowed(log):
    for address in ("127.0.0.1", 80), ("::1", 80, 0, 0), ("localhost", 80), "a/unix/socket":
        sys.audit("socket.connect", None, address)
    assert not log.exists()


def test_an_attempt_fails_its_test_even_if_caught_or_made_by_another_process(tmp_path):
    shutil.copy(TESTS / "conftest.py", tmp_path)
    shutil.copytree(TESTS / "offline", tmp_path / "offline")
    (tmp_path / "test_attempts.py").write_text(ATTEMPTS)
    env = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
    env["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    done = subprocess.run([sys.executable, "-m", "pytest", "-q"], cwd=tmp_path, env=env, capture_output=True, text=True)
    failed = [line.split()[1].partition("::")[2] for line in done.stdout.splitlines() if line.startswith("ERROR")]
    assert failed == ["test_caught", "test_in_a_process"] and "4 passed" in done.stdout, done.stdout
