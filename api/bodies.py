"""Reads a request's body, up to a limit."""

from fastapi import Request
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from api.errors import ApiError
from dagdefs import limits
from dagdefs.values import too_large


class BodyLimit:
    """For the bodies that FastAPI reads itself: whole, and before it checks the caller's role."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        size = 0

        async def counted() -> Message:
            nonlocal size
            message = await receive()
            if (size := size + len(message.get("body", b""))) > limits.PAYLOAD_BYTES:
                raise too_large("The body", limits.PAYLOAD_BYTES)
            return message

        await self._app(scope, counted, send)


async def read_body(request: Request, most: int) -> bytes:
    if request.headers.get("content-encoding", "identity") != "identity":
        raise ApiError(415, "unsupported_media_type", "Send the body without Content-Encoding.")
    if int(request.headers.get("content-length", 0)) > most:
        raise too_large("The body", most)
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > most:
                raise too_large("The body", most)
    except ClientDisconnect:
        raise ApiError(400, "bad_request", "The body was cut off.") from None
    return bytes(body)
