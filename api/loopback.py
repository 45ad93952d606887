"""With no sign-in, a web page from elsewhere must not be able to use the API through a browser."""

import re

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from api.access.roles import LOCAL
from api.errors import ApiError

_LOOPBACK_HOST = re.compile(r"(localhost|127\.0\.0\.1|\[::1\])(:[0-9]+)?", re.IGNORECASE)


class LoopbackOnly:
    """`Host` gives away DNS rebinding, and `Origin` a request from another site."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and (header := _foreign_header(Headers(scope=scope))):
            message = f"This server has no sign-in, so it refuses a foreign {header}."
            await ApiError(403, "forbidden", message).response()(scope, receive, send)
        else:
            scope["user"] = LOCAL
            await self._app(scope, receive, send)


def _foreign_header(headers: Headers) -> str | None:
    host = headers.get("host", "")
    if not _LOOPBACK_HOST.fullmatch(host):
        return "Host"
    return None if headers.get("origin") in (None, f"http://{host}") else "Origin"
