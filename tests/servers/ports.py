"""Ports for the servers that tests start.

They lie below those that the kernel hands out. Temporal asks it for several as it starts, and
crashes if it is given one that a test has chosen and not yet bound. Each test process has a
range of its own.
"""

import itertools
import os
import random
import socket

from tracewalk.dev.ports import LOOPBACK

_FIRST = 20_000 + 1_000 * (int(os.environ.get("PYTEST_XDIST_WORKER", "gw0")[2:]) % 12)
_STEPS = itertools.count(random.randrange(1_000))


def free_port():
    for step in itertools.islice(_STEPS, 1_000):
        try:
            with socket.create_server((LOOPBACK, port := _FIRST + step % 1_000)):
                return port
        except OSError:
            continue
    raise RuntimeError(f"Ports {_FIRST} to {_FIRST + 999} are all in use.")
