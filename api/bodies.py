"""Reads a request's body, up to a limit."""

from fastapi import Request
from starlette.requests import ClientDisconnect

from api.errors import ApiError
from dagdefs.values import too_large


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
