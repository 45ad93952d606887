"""An adapter's pool of connections. It sends a request once, and never on a closed socket."""

import os
import select
import ssl
from typing import Any
from weakref import WeakSet

import aiohttp
from aiohttp.connector import Connection

from activities.http.config import HttpConfig
from activities.http.request import Request
from activities.secret import Secret, misconfigured
from activities.sending import sending
from dagdefs import limits
from dagdefs.calls import CallError, Delivery


class Connections:
    def __init__(self, config: HttpConfig) -> None:
        self._config = config
        self._session: aiohttp.ClientSession | None = None

    async def send(self, request: Request) -> aiohttp.ClientResponse:
        self._session = self._session or _open_session(self._config)
        return await self._session.request(
            request.method,
            request.url,
            headers=request.headers,
            data=request.body,
            allow_redirects=False,
        )

    async def close(self) -> None:
        if self._session:
            await self._session.close()


def connection_lost() -> CallError:
    message = "The connection was lost before the answer was complete."
    return CallError("connection_error", message, Delivery.UNKNOWN, retryable=True)


def _open_session(config: HttpConfig) -> aiohttp.ClientSession:
    connector = _Connector(
        limit=0,  # Calls queue at the adapter's gate, where waiting is not part of their timeout.
        keepalive_timeout=config.keep_alive_ms / 1000,
        ssl=_trusting(config.ca_file) if config.ca_file else True,
    )
    return aiohttp.ClientSession(
        connector=connector,
        cookie_jar=aiohttp.DummyCookieJar(),
        headers={"User-Agent": "tracewalk"},
        skip_auto_headers=["Content-Type"],
        timeout=aiohttp.ClientTimeout(),
        max_field_size=64 * limits.KIB,
        middlewares=[_send_once],
    )


def _trusting(ca_file: Secret) -> ssl.SSLContext:
    context = ssl.create_default_context()
    try:
        context.load_verify_locations(ca_file.reveal())
    except OSError:
        raise misconfigured("The adapter's `ca_file` is not a readable PEM file.") from None
    return context


async def _send_once(
    request: aiohttp.ClientRequest, handler: aiohttp.ClientHandlerType
) -> aiohttp.ClientResponse:
    """aiohttp silently repeats a GET, PUT or DELETE if it sees a lost connection, so it may not."""
    try:
        return await handler(request)
    except aiohttp.ClientConnectorError as error:
        message = f"Could not connect: {_cause(error)}."
        raise CallError("connection_error", message, Delivery.REFUSED, retryable=True) from None
    except aiohttp.ClientResponseError:
        raise CallError("invalid_response", "The answer is not HTTP.", Delivery.UNKNOWN) from None
    except (aiohttp.ClientError, OSError):
        raise connection_lost() from None


def _cause(error: aiohttp.ClientConnectorError) -> str:
    """In our own words, since aiohttp's name the host."""
    if isinstance(error, aiohttp.ClientConnectorCertificateError):
        return "the certificate is untrusted, expired or for another host"
    if isinstance(error, aiohttp.ClientSSLError):
        return "the TLS handshake failed"
    if isinstance(error, aiohttp.ClientConnectorDNSError):
        return "the host name was not found"
    return os.strerror(error.errno).lower() if error.errno else "no address answered"


class _Connector(aiohttp.TCPConnector):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._used: WeakSet[object] = WeakSet()

    async def connect(self, *args: Any, **kwargs: Any) -> Connection:
        connection = await super().connect(*args, **kwargs)
        while connection.protocol in self._used and _has_hung_up(connection):
            connection.close()
            connection = await super().connect(*args, **kwargs)
        self._used.add(connection.protocol)
        sending()
        return connection


def _has_hung_up(idle: Connection) -> bool:
    """A busy event loop learns of a close late, so ask the kernel. Idle sockets have no input."""
    if idle.transport is None:
        return True
    poll = select.poll()
    poll.register(idle.transport.get_extra_info("socket").fileno(), select.POLLIN)
    return bool(poll.poll(0))
