"""Claim ports on the loopback interface."""

import errno
import socket

from tracewalk.errors import CommandError

LOOPBACK = "127.0.0.1"


def claim(port: int, flag: str, host: str = LOOPBACK) -> socket.socket:
    """Listen on `port`, or raise an error that names it and the `flag` that changes it."""
    if not 1 <= port <= 65535:
        raise CommandError(f"{port} is not a port. Give {flag} a number from 1 to 65535.")
    # asyncio turns Nagle's algorithm off only for sockets that name their protocol.
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    listener = socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    try:
        # Without this, the last run's closed connections would hold the port for a minute.
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind((host, port))
        listener.listen()
    except OSError as error:
        listener.close()
        if isinstance(error, socket.gaierror) or error.errno == errno.EADDRNOTAVAIL:
            raise CommandError(f"{host} is not an address of this machine.") from error
        state = "is in use" if error.errno == errno.EADDRINUSE else f"is barred ({error.strerror})"
        raise CommandError(f"Port {port} {state}. Choose another with {flag}.") from error
    return listener


def require_free(port: int, flag: str) -> None:
    """Check a port on which another program is about to listen."""
    claim(port, flag).close()


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        probe.settimeout(1)
        return probe.connect_ex((LOOPBACK, port)) == 0
