from datetime import timedelta

import aiohttp
import pytest
from yarl import URL

from tests.api.replies import ECHO, problem
from tests.servers.guarded import guarded_product
from tests.servers.identity_provider import CLIENT_ID, IdentityProvider


def cookie_of(reply):
    return {"Cookie": reply.headers["Set-Cookie"].partition(";")[0]}


async def sign_in_with_key(guarded, name):
    reply = await (await guarded.caller(name, "author")).send("POST", "/v1/auth/session")
    assert reply.status == 204
    return reply


async def visit_provider(browser, page=""):
    """Gives the cookie of the attempt, and where the provider sends the browser back to."""
    away = await browser.send("GET", "/v1/auth/login", params={"page": page})
    async with aiohttp.request("GET", away.headers["Location"], allow_redirects=False) as back:
        return cookie_of(away), URL(back.headers["Location"]).path_qs


@pytest.fixture
async def browser(guarded):
    """It keeps no cookie by itself, since the server's address is a number."""
    return await guarded.client()


async def test_a_sign_in_comes_back_to_its_page_and_to_no_other_site(browser):
    attempt, callback = await visit_provider(browser, "replay=r 1&//elsewhere.example")
    done = await browser.send("GET", callback, headers=attempt)
    assert done.headers["Location"] == "/?replay=r+1"
    who = (await browser.send("GET", "/v1/auth/me", headers=cookie_of(done))).json
    assert (who["actor"], who["roles"]) == ("oidc:u-1", ["operator"])


async def test_a_code_signs_in_only_the_browser_that_asked_for_it(browser):
    (_, callback), (other_attempt, other_callback) = [await visit_provider(browser) for _ in "ab"]
    swapped = URL(other_callback).update_query(code=URL(callback).query["code"]).path_qs
    for path, cookie, failure in (
        (callback, {}, "expired"),
        (callback, other_attempt, "expired"),
        (swapped, other_attempt, "unauthorized"),
    ):
        reply = await browser.send("GET", path, headers=cookie)
        assert reply.headers["Location"] == f"/?sign_in={failure}"
        assert "tracewalk=" not in str(reply.headers.getall("Set-Cookie", []))


@pytest.mark.parametrize(
    ("claims", "page"),
    [
        ({"nonce": "another"}, "/?sign_in=unauthorized"),
        ({"azp": "another"}, "/?sign_in=unauthorized"),
        ({"aud": [CLIENT_ID, "another"]}, "/?sign_in=unauthorized"),
        ({"aud": [CLIENT_ID, "another"], "azp": CLIENT_ID}, "/?"),
        ({"aud": [CLIENT_ID]}, "/?"),
    ],
)
async def test_an_id_token_must_be_for_this_client_and_this_sign_in(
    browser, provider, monkeypatch, claims, page
):
    monkeypatch.setattr(provider, "person", provider.person | claims)
    attempt, callback = await visit_provider(browser)
    reply = await browser.send("GET", callback, headers=attempt)
    assert reply.headers["Location"] == page


async def test_a_client_without_a_secret_names_itself_in_the_form(temporal_address, tmp_path):
    async with IdentityProvider() as provider:
        provider.is_public = True
        async with guarded_product(temporal_address, tmp_path, {}, **provider.settings) as guarded:
            browser = await guarded.client()
            attempt, callback = await visit_provider(browser)
            assert (await browser.send("GET", callback, headers=attempt)).headers[
                "Location"
            ] == "/?"


@pytest.mark.parametrize("endpoint", [None, "http://idp.example/authorize"])
async def test_no_browser_is_sent_to_a_sign_in_page_that_is_missing_or_has_no_tls(
    temporal_address, tmp_path, endpoint
):
    async with IdentityProvider() as provider:
        provider.overrides["authorization_endpoint"] = endpoint
        async with guarded_product(temporal_address, tmp_path, {}, **provider.settings) as guarded:
            reply = await (await guarded.client()).send("GET", "/v1/auth/login")
    assert reply.headers["Location"] == "/?sign_in=unavailable"


async def test_a_probe_needs_no_credential_for_head_either(browser):
    statuses = [(await browser.send("HEAD", it)).status for it in ("/readyz", "/v1/flows")]
    assert statuses == [200, 401]


@pytest.mark.parametrize(
    "source",
    [
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {},
    ],
)
async def test_no_other_page_can_act_with_the_cookie(guarded, browser, source):
    cookie = cookie_of(await sign_in_with_key(guarded, "victim"))
    forged = await browser.send("PUT", "/v1/flows/f", json=ECHO, headers=cookie | source)
    assert problem(forged) == (403, "forbidden")
    own = cookie | {"Origin": guarded.url}
    assert (await browser.send("PUT", "/v1/flows/f", json=ECHO, headers=own)).status < 300


async def test_a_copied_cookie_is_useless_after_signing_out(guarded, browser):
    cookie = cookie_of(await sign_in_with_key(guarded, "leaver")) | {"Origin": guarded.url}
    assert (await browser.send("DELETE", "/v1/auth/session", headers=cookie)).status == 204
    assert (await browser.send("GET", "/v1/auth/me", headers=cookie)).status == 401


async def test_a_session_ends_with_its_lifetime(guarded, browser, monkeypatch):
    monkeypatch.setattr(guarded.services.credentials, "session_lifetime", timedelta())
    cookie = cookie_of(await sign_in_with_key(guarded, "late"))
    reply = await browser.send("GET", "/v1/auth/me", headers=cookie)
    assert reply.json["detail"] == "Your session has ended. Sign in again."


async def test_neither_a_session_nor_a_token_can_be_made_to_last_longer(guarded, browser, provider):
    cookie = cookie_of(await sign_in_with_key(guarded, "stayer")) | {"Origin": guarded.url}
    for headers in (cookie, {"Authorization": f"Bearer {provider.token()}"}):
        assert (await browser.send("POST", "/v1/auth/session", headers=headers)).status == 403


async def test_by_default_the_cookie_is_for_https_and_this_host_alone(temporal_address, tmp_path):
    async with guarded_product(temporal_address, tmp_path, {}, public_url=None) as guarded:
        name, *flags = (await sign_in_with_key(guarded, "a")).headers["Set-Cookie"].split("; ")
    assert name.startswith("__Host-tracewalk=")
    assert {"Secure", "HttpOnly", "SameSite=strict", "Path=/"} <= set(flags)
