import gzip
import json
import tracemalloc
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest
from aiohttp import web

from dagdefs import limits
from dagdefs.calls import Delivery
from tests.activities.backend import get
from tests.activities.calling import verdict


@pytest.mark.parametrize(
    ("content_type", "body", "expected"),
    [
        ("application/json", b'{"n": 100000000000000000000001}', {"n": 10**23 + 1}),
        ("Application/HAL+JSON", b"[1]", [1]),
        ("application/json", b'\xef\xbb\xbf"a"', "a"),
        ("application/json; charset=latin-1", b'"\xe9"', "é"),
        ("application/json", b"", None),
        ("text/plain", b"", None),
        ("text/plain", b"[1]", "[1]"),
        ("text/plain", "é".encode(), "é"),
        ("text/csv; charset=UTF-8", b"\xef\xbb\xbfa,b", "a,b"),
        ("text/plain; charset=windows-1252", b"\x80", "€"),
        ("text/plain; charset=utf-16", "é".encode("utf-16"), "é"),
    ],
)
async def test_an_answer_is_read_by_its_type(http, backend, content_type, body, expected):
    backend.always(body=body, Content_Type=content_type)
    assert await http().value(get()) == expected


@pytest.mark.parametrize(
    ("content_type", "body"),
    [
        ("application/json", b"<h1>s3cret</h1>"),
        ("application/json", b"NaN"),
        ("application/json", b"1e999"),
        ("image/png", b"\x89PNG"),
        ("text/plain; charset=s3cret", b"a"),
        ("text/plain; charset=zlib", b"a"),
        ("text/plain; charset=utf-7", b"+2AA-"),
    ],
)
async def test_an_answer_that_is_not_what_it_says_is_invalid(http, backend, content_type, body):
    backend.always(body=body, Content_Type=content_type)
    failure = await http().failure(get())
    assert verdict(failure) == ("invalid_response", Delivery.ANSWERED, False)
    assert "s3cret" not in failure.message


async def test_head_gives_null_whatever_the_length(http, backend):
    backend.always(Content_Length=str(10**10))
    assert await http().value({"method": "HEAD", "path": "/"}) is None


async def test_a_long_header_is_no_obstacle(http, backend):
    backend.always(body=b"ok", Content_Security_Policy="x" * 20_000)
    assert await http().value(get()) == "ok"


async def test_a_compressed_answer_may_fill_the_limit(http, backend):
    text = "x" * (limits.PAYLOAD_BYTES - 2)
    body = gzip.compress(json.dumps(text).encode(), 1)
    backend.always(body=body, Content_Encoding="gzip", Content_Type="application/json")
    assert len(await http().value(get())) == len(text)


async def test_a_compression_bomb_is_refused_in_bounded_memory(http, backend):
    bomb = gzip.compress(bytes(10 * limits.MIB)) * 100
    backend.always(body=bomb, Content_Encoding="gzip")
    tracemalloc.start()
    try:
        failure = await http().failure(get())
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert verdict(failure) == ("too_large", Delivery.ANSWERED, False)
    assert "20 MiB" in failure.message
    assert peak < 2 * limits.PAYLOAD_BYTES


async def test_an_answer_that_announces_too_much_is_not_awaited(http, backend):
    async def begin(request):
        response = web.StreamResponse(headers={"Content-Length": str(limits.PAYLOAD_BYTES + 1)})
        await response.prepare(request)
        await response.write(b"x")
        return response

    backend.answer = begin
    assert (await http().failure(get())).code == "too_large"


async def test_json_nested_past_the_limit_is_too_large(http, backend):
    backend.always(body=b"[" * 5000 + b"]" * 5000, Content_Type="application/json")
    assert (await http().failure(get())).code == "too_large"


@pytest.mark.parametrize("encoding", ["gzip", "br"])
async def test_broken_compression_is_an_invalid_response(http, backend, encoding):
    backend.always(body=b"not compressed at all", Content_Encoding=encoding)
    assert (await http().failure(get())).code == "invalid_response"


@pytest.mark.parametrize(
    ("status", "delivery", "retryable"),
    [
        (304, Delivery.ANSWERED, False),
        (400, Delivery.REFUSED, False),
        (401, Delivery.REFUSED, False),
        (408, Delivery.REFUSED, True),
        (429, Delivery.REFUSED, True),
        (500, Delivery.ANSWERED, True),
        (502, Delivery.UNKNOWN, True),
        (503, Delivery.ANSWERED, True),
        (504, Delivery.UNKNOWN, True),
        (599, Delivery.ANSWERED, True),
    ],
)
async def test_a_status_says_whether_the_backend_acted(http, backend, status, delivery, retryable):
    backend.answer = lambda request: web.Response(status=status, reason="s3cret", text="s3cret")
    failure = await http().failure(get())
    assert verdict(failure) == (f"http_{status}", delivery, retryable)
    assert "s3cret" not in failure.message
    assert len(backend.requests) == 1


@pytest.mark.parametrize(
    ("header", "wait_ms"),
    [
        ("2", 2000),
        ("0.5", 500),
        ("9" * 400, limits.DURATION_MS),
        ("Sun, 06 Nov 1994 08:49:37 GMT", 0),
        ("Sun Nov  6 08:49:37 1994", 0),
        ("-1", None),
        ("nan", None),
        ("", None),
    ],
    ids=lambda value: str(value)[:30],
)
async def test_retry_after_is_passed_on(http, backend, header, wait_ms):
    backend.always(429, Retry_After=header)
    assert (await http().failure(get())).retry_after_ms == wait_ms


async def test_retry_after_may_be_a_date(http, backend):
    in_an_hour = format_datetime(datetime.now(UTC) + timedelta(hours=1), usegmt=True)
    backend.always(503, Retry_After=in_an_hour)
    assert 3_500_000 < (await http().failure(get())).retry_after_ms <= 3_600_000
