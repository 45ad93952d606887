import asyncio
import base64
from urllib.parse import parse_qs

import pytest
from aiohttp import web

from dagdefs.calls import Delivery, Effect
from tests.activities.backend import get, post
from tests.activities.calling import verdict


@pytest.fixture
async def issuer(serve):
    """Grants t1, then t2, and so on."""
    issuer = await serve()
    issuer.lifetime = 3600
    issuer.answer = lambda request: web.json_response(
        {"access_token": f"t{len(issuer.arrivals)}", "expires_in": issuer.lifetime}
    )
    return issuer


@pytest.fixture
def oauth(http, issuer, monkeypatch):
    monkeypatch.setenv("TEST_SECRET", "s3cret:&")
    usual = {"token_url": issuer.url, "client_id": "app", "client_secret": "${TEST_SECRET}"}
    return lambda **settings: http(oauth2=usual | settings)


def tokens(backend):
    return [" ".join(arrival.headers.getall("Authorization")) for arrival in backend.arrivals]


def revoke_first_token(backend):
    backend.answer = lambda request: web.Response(
        status=401 if request.headers["Authorization"] == "Bearer t1" else 200
    )


async def test_concurrent_and_later_calls_share_one_token(oauth, issuer, backend):
    phone = oauth(scope="read write")
    await asyncio.gather(*(phone.value(get()) for _ in range(10)))
    await phone.value(get(headers={"authorization": "forged"}))
    assert tokens(backend) == ["Bearer t1"] * 11
    [asked] = issuer.arrivals
    assert asked.body == b"grant_type=client_credentials&scope=read+write"
    assert tokens(issuer) == ["Basic " + base64.b64encode(b"app:s3cret%3A%26").decode()]


async def test_credentials_may_go_in_the_body(oauth, issuer):
    await oauth(credentials_in="body", params={"audience": "crm"}).value(get())
    assert parse_qs(issuer.arrivals[0].body.decode()) == {
        "grant_type": ["client_credentials"],
        "client_id": ["app"],
        "client_secret": ["s3cret:&"],
        "audience": ["crm"],
    }


async def test_an_expired_token_is_renewed(oauth, issuer, backend):
    issuer.lifetime = "0.02"
    phone = oauth()
    await phone.value(get())
    await asyncio.sleep(0.03)
    await phone.value(get())
    assert tokens(backend) == ["Bearer t1", "Bearer t2"]


async def test_calls_that_meet_a_revoked_token_renew_it_once_and_go_on(oauth, issuer, backend):
    revoke_first_token(backend)
    phone = oauth()
    await asyncio.gather(*(phone.value(get()) for _ in range(10)))
    assert (len(issuer.requests), tokens(backend).count("Bearer t2")) == (2, 10)


async def test_an_unsafe_call_is_not_sent_again_but_the_next_has_a_new_token(oauth, backend):
    revoke_first_token(backend)
    phone = oauth()
    failure = await phone.failure(post(), effect=Effect.UNSAFE)
    assert verdict(failure) == ("http_401", Delivery.REFUSED, False)
    await phone.value(post(), effect=Effect.UNSAFE)
    assert tokens(backend) == ["Bearer t1", "Bearer t2"]


async def test_a_second_401_stands(oauth, backend):
    backend.always(401)
    assert (await oauth().failure(get())).code == "http_401"
    assert len(backend.requests) == 2


@pytest.mark.parametrize(
    ("status", "body", "retryable"),
    [(400, b'"s3cret"', False), (502, b"", True), (200, b'{"access_token": "s3cret\\n"}', False)],
)
async def test_with_no_token_nothing_is_sent(oauth, issuer, backend, status, body, retryable):
    grant = issuer.answer
    issuer.always(status, body, Content_Type="application/json")
    phone = oauth()
    failure = await phone.failure(post())
    assert verdict(failure) == ("oauth2_failed", Delivery.REFUSED, retryable)
    assert "s3cret" not in failure.message
    assert backend.requests == []
    issuer.answer = grant
    assert await phone.value(get()) == "ok"


async def test_a_call_that_times_out_awaiting_a_token_spoils_no_other(oauth, issuer):
    grant, released = issuer.answer, asyncio.Event()

    async def slowly(request):
        await released.wait()
        return grant(request)

    issuer.answer = slowly
    phone = oauth()
    hasty = asyncio.ensure_future(phone.failure(post(), timeout_ms=200))
    await asyncio.sleep(0.01)
    patient = phone.start(get())
    assert verdict(await hasty) == ("timeout", Delivery.REFUSED, True)
    released.set()
    assert ((await patient).value, len(issuer.requests)) == ("ok", 1)
