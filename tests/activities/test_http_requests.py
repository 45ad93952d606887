import asyncio
import base64

import pytest
from aiohttp import web

from dagdefs.calls import Delivery
from tests.activities.backend import get, post
from tests.activities.calling import until, verdict


@pytest.mark.parametrize(
    ("base", "args", "target"),
    [
        ("", get(""), "/"),
        ("/v1", get(""), "/v1"),
        ("/v1", get("/"), "/v1/"),
        ("/v1/", get("/a"), "/v1/a"),
        ("/v1", get("a"), "/v1/a"),
        ("/v1", get("@other.test/a"), "/v1/@other.test/a"),
        ("/v1", get("/..%2F%7e%41%3F%23/a//b"), "/v1/..%2F%7e%41%3F%23/a//b"),
        ("/v1", get("?a=%26"), "/v1?a=%26"),
        ("", get("/a", query={"q": ["x&y=é #", "+"], "no": []}), "/a?q=x%26y%3D%C3%A9%20%23&q=%2B"),
        ("/v1?key=k", get("/a?b=1", query={"c": ["2"]}), "/v1/a?key=k&b=1&c=2"),
        ("/v1?key=k", get("/a?k%65y=1", query={"key": ["2"]}), "/v1/a?key=k"),
    ],
)
async def test_the_target_is_sent_exactly_below_the_base_url(http, backend, base, args, target):
    await http(base_url=backend.url + base).value(args)
    assert backend.requests == [f"GET {target}"]


async def test_a_dot_segment_pieced_together_from_templates_is_not_sent(http, backend):
    failure = await http().failure(get("/%2e%2E/admin"))
    assert verdict(failure) == ("template_error", Delivery.REFUSED, False)
    assert backend.requests == []


async def test_a_body_is_json_that_keeps_every_digit(http, backend):
    await http().value(post(body={"n": 10**30 + 1, "name": "é"}))
    [arrival] = backend.arrivals
    assert arrival.body.decode() == '{"n":1000000000000000000000000000001,"name":"é"}'
    assert arrival.headers["Content-Type"] == "application/json"
    assert arrival.headers["Idempotency-Key"] == "key-1"


async def test_a_null_body_differs_from_none(http, backend):
    await http().value(post(body=None))
    await http().value(post())
    sent = [(arrival.body, arrival.headers.get("Content-Type")) for arrival in backend.arrivals]
    assert sent == [(b"null", "application/json"), (b"", None)]


async def test_a_flow_may_name_the_content_type(http, backend):
    await http().value(post(body={}, headers={"content-type": "application/merge-patch+json"}))
    assert backend.arrivals[0].headers.getall("Content-Type") == ["application/merge-patch+json"]


async def test_a_flow_cannot_override_the_adapters_headers_in_any_case(http, backend):
    flows = {"x-token": "forged", "X-TOKEN": "forged", "X-Own": "kept"}
    await http(headers={"X-Token": "real"}).value(get(headers=flows))
    assert backend.arrivals[0].headers.getall("X-Token") == ["real"]
    assert backend.arrivals[0].headers["X-Own"] == "kept"


async def test_credentials_in_the_base_url_outrank_a_flows_header(http, backend):
    phone = http(base_url=backend.url.replace("//", "//ann:p%40ss@"))
    await phone.value(get(headers={"authorization": "forged"}))
    expected = "Basic " + base64.b64encode(b"ann:p@ss").decode()
    assert backend.arrivals[0].headers.getall("Authorization") == [expected]


async def test_variables_are_read_at_each_call(http, backend, monkeypatch):
    phone = http(base_url="${TEST_URL}/v1", headers={"X-Token": "t ${TEST_TOKEN} $${kept}"})
    monkeypatch.setenv("TEST_URL", backend.url)
    for token in ("first", "${TEST_URL}"):
        monkeypatch.setenv("TEST_TOKEN", token)
        await phone.value(get("/a"))
    tokens = [arrival.headers["X-Token"] for arrival in backend.arrivals]
    assert tokens == ["t first ${kept}", "t ${TEST_URL} ${kept}"]


async def test_a_variable_in_a_flows_data_stays_text(http, backend, monkeypatch):
    monkeypatch.setenv("TEST_TOKEN", "s3cret")
    await http().value(post(headers={"X-Own": "${TEST_TOKEN}"}, body="${TEST_TOKEN}"))
    [arrival] = backend.arrivals
    assert (arrival.headers["X-Own"], arrival.body) == ("${TEST_TOKEN}", b'"${TEST_TOKEN}"')


async def test_a_missing_variable_is_named_and_nothing_is_sent(http, backend):
    failure = await http(headers={"X-Token": "${TEST_UNSET}"}).failure(post())
    assert verdict(failure) == ("adapter_misconfigured", Delivery.REFUSED, False)
    assert "TEST_UNSET" in failure.message
    assert backend.requests == []


async def test_a_secrets_final_newline_is_dropped(http, backend, monkeypatch):
    monkeypatch.setenv("TEST_TOKEN", "s3cret\n")
    await http(headers={"X-Token": "${TEST_TOKEN}"}).value(get())
    assert backend.arrivals[0].headers["X-Token"] == "s3cret"


@pytest.mark.parametrize("entry", [{"headers": {"X-T": "${TEST_X}"}}, {"base_url": "${TEST_X}"}])
async def test_an_unusable_variable_is_refused_unquoted(http, monkeypatch, caplog, entry):
    monkeypatch.setenv("TEST_X", "s3cret\r\nX-More: 1")
    failure = await http(**entry).failure(get())
    assert verdict(failure) == ("adapter_misconfigured", Delivery.REFUSED, False)
    assert "s3cret" not in failure.message + caplog.text


async def test_no_cookie_is_kept(http, backend):
    backend.always(Set_Cookie="session=1")
    phone = http(base_url=f"http://localhost:{backend.port}")  # No jar takes an address's cookie.
    await phone.value(get())
    await phone.value(get())
    assert "Cookie" not in backend.arrivals[1].headers


async def test_a_proxy_in_the_environment_is_not_used(http, backend, serve, monkeypatch):
    proxy = await serve()
    monkeypatch.setenv("http_proxy", proxy.url)
    monkeypatch.setenv("no_proxy", "")
    await http().value(get())
    assert (backend.requests, proxy.requests) == (["GET /"], [])


async def test_no_call_waits_for_a_connection(http, backend):
    async def when_all_are_here(request):
        await until(lambda: len(backend.arrivals) == 110)
        return web.json_response("ok")

    backend.answer = when_all_are_here
    phone = http()
    assert await asyncio.gather(*(phone.value(get()) for _ in range(110))) == ["ok"] * 110
