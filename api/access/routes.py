"""Signing a browser in and out."""

import base64
import hashlib
import logging
import secrets
from dataclasses import asdict
from datetime import timedelta
from typing import Annotated, Any, NamedTuple, Self
from urllib.parse import parse_qsl, urlencode

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.responses import RedirectResponse

from api.access import keys, sessions
from api.access.credentials import Credentials, bearer_token
from api.access.oidc import Provider
from api.access.roles import (
    LOCAL,
    PUBLIC,
    SIGNED_IN,
    Calling,
    Permission,
    Principal,
    Role,
    unauthorized,
)
from api.errors import ApiError, not_found, problems
from api.services import Using
from dagdefs.model import Model

logger = logging.getLogger(__name__)

router = APIRouter(prefix="/v1/auth", tags=["access"], responses=problems(503))

_TO_SIGN_IN = timedelta(minutes=10)


class SignInMethods(Model):
    oidc: bool
    """Whether `/v1/auth/login` leads to an identity provider."""


class Identity(Model):
    actor: str
    """As the audit log has it."""
    name: str
    roles: tuple[Role, ...]
    flows: tuple[str, ...]
    """Those that it may start as a runner."""
    permissions: list[Permission]
    can_sign_out: bool


class _Attempt(NamedTuple):
    """Ties the provider's answer to the browser that asked for it."""

    state: str
    nonce: str
    verifier: str
    page: str
    """The query of the canvas's page to come back to. It cannot name another site."""

    @classmethod
    def new(cls, page: str) -> Self:
        state, nonce, verifier = (secrets.token_urlsafe(32) for _ in range(3))
        return cls(state, nonce, verifier, page)

    @classmethod
    def read(cls, cookie: str | None) -> Self:
        found = dict(parse_qsl(cookie or ""))
        return cls(*(found.get(name, "") for name in cls._fields))

    @property
    def challenge(self) -> str:
        digest = hashlib.sha256(self.verifier.encode()).digest()
        return base64.urlsafe_b64encode(digest).decode().rstrip("=")

    def back(self, **more: str) -> RedirectResponse:
        return RedirectResponse(f"/?{urlencode([*parse_qsl(self.page), *more.items()])}", 303)


async def _credentials(using: Using) -> Credentials:
    if using.credentials is None:
        raise not_found("This server has no sign-in.")
    return using.credentials


Checking = Annotated[Credentials, Depends(_credentials)]
_NO_CONTENT: dict[str, Any] = {"status_code": 204, "response_class": Response}
_REDIRECT: dict[str, Any] = {"status_code": 303, "response_class": RedirectResponse}


@router.get("/methods", dependencies=[PUBLIC])
async def get_sign_in_methods(using: Using) -> SignInMethods:
    """How a person can sign in, besides with an API key."""
    provider = using.credentials and using.credentials.provider
    return SignInMethods(oidc=bool(provider and provider.config.client_id))


@router.get("/me", dependencies=[SIGNED_IN])
async def get_identity(who: Calling) -> Identity:
    """Who the server takes the caller for, and what they may do."""
    permissions = sorted(who.permissions)
    return Identity(**asdict(who), permissions=permissions, can_sign_out=who is not LOCAL)


@router.post("/session", dependencies=[SIGNED_IN], responses=problems(404), **_NO_CONTENT)
async def sign_in_with_key(
    request: Request, response: Response, who: Calling, credentials: Checking
) -> None:
    """Trade the API key in `Authorization` for a cookie, so that no page has to keep the key."""
    key = bearer_token(request) or ""
    if not key.startswith(keys.PREFIX):
        raise ApiError(403, "forbidden", "Only an API key can be traded for a session.")
    await _begin_session(credentials, response, who, keys.digest_of(key))


@router.delete("/session", dependencies=[SIGNED_IN], responses=problems(404), **_NO_CONTENT)
async def sign_out(request: Request, response: Response, credentials: Checking) -> None:
    """End this browser's session, on every server."""
    if secret := credentials.session_cookie.read(request):
        await credentials.database.write(lambda session: sessions.end(session, secret))
    credentials.session_cookie.clear(response)


@router.get("/login", dependencies=[PUBLIC], responses=problems(404, 422), **_REDIRECT)
async def begin_sign_in(
    credentials: Checking, page: Annotated[str, Query(max_length=1000)] = ""
) -> Response:
    """Send the browser to the identity provider. `page` is the canvas's query to come back to."""
    provider, attempt = _provider(credentials), _Attempt.new(page)
    try:
        endpoint = await provider.sign_in_page()
    except ApiError:
        return attempt.back(sign_in="unavailable")
    query = {
        "response_type": "code",
        "client_id": provider.config.client_id or "",
        "redirect_uri": _callback(credentials),
        "scope": provider.config.scopes,
        "state": attempt.state,
        "nonce": attempt.nonce,
        "code_challenge": attempt.challenge,
        "code_challenge_method": "S256",
    }
    response = RedirectResponse(
        f"{endpoint}{'&' if '?' in endpoint else '?'}{urlencode(query)}", 303
    )
    credentials.sign_in_cookie.set(response, urlencode(attempt._asdict()), _TO_SIGN_IN)
    return response


@router.get("/callback", dependencies=[PUBLIC], responses=problems(404, 422), **_REDIRECT)
async def finish_sign_in(
    request: Request, credentials: Checking, state: str = "", code: str = "", error: str = ""
) -> Response:
    """Where the identity provider sends the browser back to."""
    provider = _provider(credentials)
    attempt = _Attempt.read(credentials.sign_in_cookie.read(request))
    if not (state and secrets.compare_digest(state.encode(), attempt.state.encode())):
        return attempt.back(sign_in="expired")
    try:
        if not code:
            raise unauthorized(f"The identity provider answered {error[:100]!r}.")
        who = await provider.redeem(code, attempt.verifier, attempt.nonce, _callback(credentials))
        response = attempt.back()
        await _begin_session(credentials, response, who)
    except ApiError as refusal:
        logger.warning("A sign-in failed. %s", refusal)
        response = attempt.back(sign_in=refusal.details.code)
    credentials.sign_in_cookie.clear(response)
    return response


def _provider(credentials: Credentials) -> Provider:
    if not (credentials.provider and credentials.provider.config.client_id):
        raise not_found("This server has no identity provider to sign in with.")
    return credentials.provider


def _callback(credentials: Credentials) -> str:
    return f"{credentials.public_url}{router.prefix}/callback"


async def _begin_session(
    credentials: Credentials, response: Response, who: Principal, key_digest: str | None = None
) -> None:
    lifetime = credentials.session_lifetime
    secret = await credentials.database.write(
        lambda session: sessions.begin(session, who, key_digest, lifetime)
    )
    credentials.session_cookie.set(response, secret, lifetime)
