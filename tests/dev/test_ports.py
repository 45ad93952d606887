import socket

import pytest

from tests.servers.ports import free_port
from tracewalk.dev.ports import LOOPBACK, claim, require_free
from tracewalk.errors import CommandError


def test_a_taken_port_is_named_with_its_flag():
    port = free_port()
    with claim(port, "--port"), pytest.raises(CommandError, match=f"{port} is in use.*--ui-port"):
        require_free(port, "--ui-port")


def test_a_port_with_only_closed_connections_is_free():
    port = free_port()
    with claim(port, "--port") as listener, socket.create_connection((LOOPBACK, port)) as client:
        listener.accept()[0].close()  # The side that closes first is left in TIME_WAIT.
        assert client.recv(1) == b""
    with claim(port, "--port") as listener:
        assert listener.getsockname() == (LOOPBACK, port)


@pytest.mark.parametrize("port", [-1, 0, 65536])
def test_a_number_that_is_no_port_is_refused(port):
    with pytest.raises(CommandError, match=r"not a port.*--port"):
        claim(port, "--port")
