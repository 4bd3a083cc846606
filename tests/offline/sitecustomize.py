"""Keeps the tests, and every Python process that they start, from reaching another host.

conftest.py puts this folder on PYTHONPATH, where Python runs this file at its start. An attempt is refused, and also
written down, since the code that made it may catch the error.
"""

import ipaddress
import os
import socket
import sys

#: Names the file of refused attempts. Without it nothing is refused.
LOG = "DAFRAME_TEST_NETWORK_LOG"
#: The audit events whose second argument is an address, and those whose first is a host.
TO_ADDRESS = ("socket.connect", "socket.sendto", "socket.sendmsg")
ABOUT_HOST = ("socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr")


def is_local(host):
    host = os.fsdecode(host or "localhost")
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host in ("localhost", socket.gethostname())
    return address.is_loopback or address.is_unspecified


def refuse_other_hosts(event, arguments):
    if event in ABOUT_HOST:
        host = arguments[0]
    elif event in TO_ADDRESS and isinstance(arguments[1], tuple):  # A Unix socket's address is a path.
        host = arguments[1][0]
    else:
        return
    if LOG in os.environ and not is_local(host):
        with open(os.environ[LOG], "a") as log:  # noqa: PTH123 (importing pathlib would slow every process)
            print(host, file=log)
        # Not an OSError, which a download would wait out and try again.
        raise RuntimeError(f"A test may not reach {host}.")


sys.addaudithook(refuse_other_hosts)
