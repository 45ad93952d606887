"""Turns an HTTP response into a call's result or its failure."""

import asyncio
import codecs
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

import aiohttp
from aiohttp.http_exceptions import ContentEncodingError

from activities.failures import status_error
from activities.http.connections import connection_lost
from dagdefs import limits
from dagdefs.calls import CallError, Delivery
from dagdefs.errors import FlowError
from dagdefs.values import Json, parse_json, too_large

_PARSED_IN_A_THREAD_BYTES = limits.MIB


async def read_answer(response: aiohttp.ClientResponse) -> Json:
    async with response:
        if not 200 <= response.status < 300:
            raise status_error(response.status, _wait_ms(response.headers.get("Retry-After", "")))
        try:
            body = await _read_body(response)
            if len(body) > _PARSED_IN_A_THREAD_BYTES:
                return await asyncio.to_thread(_parse, body, response)
            return _parse(body, response) if body else None
        except FlowError as error:
            code = "too_large" if error.code == "too_large" else "invalid_response"
            raise CallError(code, error.message, Delivery.ANSWERED) from None


async def _read_body(response: aiohttp.ClientResponse) -> bytes:
    body = bytearray()
    try:
        while chunk := await response.content.readany():
            body += chunk
            if max(len(body), response.content_length or 0) > limits.PAYLOAD_BYTES:
                raise too_large("The backend's answer", limits.PAYLOAD_BYTES)
    except (aiohttp.ClientError, aiohttp.http.HttpProcessingError, OSError) as error:
        if isinstance(error.__cause__, ContentEncodingError):
            raise FlowError("invalid_response", "The answer cannot be decompressed.") from None
        raise connection_lost() from None
    return bytes(body)


def _parse(body: bytes, response: aiohttp.ClientResponse) -> Json:
    is_json = response.content_type.endswith(("/json", "+json"))
    try:
        charset = codecs.lookup(response.charset or "utf-8").name
        if is_json and charset == "utf-8":
            return parse_json(body)
        utf8 = body.decode(charset).encode()
    except (LookupError, ValueError):
        raise FlowError("invalid_response", "The answer is not text in its charset.") from None
    return parse_json(utf8) if is_json else utf8.decode("utf-8-sig")


def _wait_ms(retry_after: str) -> int | None:
    try:
        seconds = float(retry_after) if retry_after[:1].isdigit() else _seconds_until(retry_after)
    except (ValueError, OverflowError):
        return None
    return round(min(max(seconds * 1000, 0), limits.DURATION_MS))


def _seconds_until(http_date: str) -> float:
    moment = parsedate_to_datetime(http_date)
    return (moment.replace(tzinfo=moment.tzinfo or UTC) - datetime.now(UTC)).total_seconds()
