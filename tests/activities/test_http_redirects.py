import pytest
from aiohttp import web

from dagdefs.calls import Delivery, Effect
from tests.activities.backend import get, post
from tests.activities.calling import verdict


def redirect(backend, status, location="/next", then=200):
    backend.answer = lambda request: (
        web.Response(status=status, headers={"Location": location})
        if request.path == "/"
        else web.json_response("there", status=then)
    )


async def test_a_redirect_is_not_followed_by_default(http, backend):
    redirect(backend, 302)
    assert verdict(await http().failure(get())) == ("http_302", Delivery.ANSWERED, False)
    assert backend.requests == ["GET /"]


async def test_a_redirect_within_the_origin_keeps_the_headers(http, backend):
    redirect(backend, 301, "next?signature=%7e%2F")
    assert await http(redirects="same_origin", headers={"X-Token": "t"}).value(get()) == "there"
    assert backend.requests[1] == "GET /next?signature=%7e%2F"
    assert backend.arrivals[1].headers["X-Token"] == "t"


async def test_another_origin_needs_its_own_permission(http, backend, serve):
    other = await serve()
    redirect(backend, 302, other.url)
    assert (await http(redirects="same_origin").failure(get())).code == "http_302"
    assert other.requests == []


async def test_another_origin_gets_no_header_and_no_body(http, backend, serve):
    other = await serve()
    redirect(backend, 307, other.url)
    phone = http(redirects="any_origin", headers={"X-Token": "t"})
    assert await phone.value(get(headers={"X-Own": "o"}, body=1)) == "ok"
    assert (await phone.failure(post(body=1), effect=Effect.IDEMPOTENT)).code == "http_307"
    [arrival] = other.arrivals
    assert set(arrival.headers) == {"Host", "User-Agent", "Accept", "Accept-Encoding"}
    assert arrival.body == b""


@pytest.mark.parametrize("status", [301, 302, 307, 308])
async def test_only_a_call_that_is_safe_to_repeat_is_sent_on(http, backend, status):
    redirect(backend, status)
    phone = http(redirects="same_origin")
    assert (await phone.failure(post(body=1), effect=Effect.UNSAFE)).code == f"http_{status}"
    assert await phone.value(post(body=1), effect=Effect.IDEMPOTENT) == "there"
    assert backend.requests == ["POST /", "POST /", "POST /next"]
    assert backend.arrivals[2].body == b"1"


async def test_see_other_fetches_the_result_of_an_unsafe_call(http, backend):
    redirect(backend, 303)
    assert await http(redirects="same_origin").value(post(body=1), effect=Effect.UNSAFE) == "there"
    assert backend.requests == ["POST /", "GET /next"]
    assert backend.arrivals[1].body == b""


async def test_a_refusal_after_see_other_does_not_mean_that_nothing_happened(http, backend):
    redirect(backend, 303, then=404)
    failure = await http(redirects="same_origin").failure(post(), effect=Effect.UNSAFE)
    assert (failure.code, failure.delivery) == ("http_404", Delivery.ANSWERED)


async def test_a_loop_ends(http, backend):
    redirect(backend, 302, "/")
    assert (await http(redirects="same_origin").failure(get())).code == "http_302"
    assert len(backend.requests) == 6


@pytest.mark.parametrize("location", ["file:///none", "http://[", "http://127.0.0.1:port/"])
async def test_an_unusable_location_is_not_followed(http, backend, location):
    redirect(backend, 302, location)
    assert (await http(redirects="any_origin").failure(get())).code == "http_302"
