import json
import socket

import pytest

from activities.adapter_file import read_adapters
from activities.call import Caller
from activities.kinds import BUILT_IN_KINDS
from tests.activities.backend import Backend
from tests.activities.calling import Phone


@pytest.fixture
async def dial():
    """Makes a Phone for one entry of an adapters file."""
    callers = []

    def dial(kinds=BUILT_IN_KINDS, **entry):
        callers.append(Caller(read_adapters(json.dumps({"A": entry}).encode(), kinds), kinds))
        return Phone(callers[-1])

    yield dial
    for caller in callers:
        await caller.close()


@pytest.fixture
async def serve():
    backends = []

    async def serve(tls=None):
        backends.append(Backend())
        await backends[-1].start(tls)
        return backends[-1]

    yield serve
    for backend in backends:
        await backend.stop()


@pytest.fixture
async def backend(serve):
    return await serve()


@pytest.fixture
def http(dial, backend):
    return lambda **entry: dial(**{"kind": "http", "base_url": backend.url} | entry)


@pytest.fixture
def closed_port():
    """Ours for the length of the test, with nothing listening."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


@pytest.fixture
def silent_port():
    """Takes connections, and never says a word."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield listener.getsockname()[1]
