"""Access tokens from the OAuth2 client credentials grant."""

import asyncio
import contextvars
import time
from urllib.parse import quote_plus, urlencode

from aiohttp import encode_basic_auth
from multidict import CIMultiDict
from pydantic import BaseModel, Field, ValidationError

from activities.http.answer import read_answer
from activities.http.config import OAuth2Config
from activities.http.connections import Connections
from activities.http.request import Request, reveal_url
from dagdefs.calls import CallError, Delivery

_FETCH_SECONDS = 10
_RENEW_EARLY_SECONDS = 30


class _Grant(BaseModel):
    access_token: str = Field(pattern=r"^[ -~]+$")
    expires_in: float | None = None


class Tokens:
    """Keeps one token. Calls that find none all wait for the same request."""

    def __init__(self, config: OAuth2Config, connections: Connections) -> None:
        self._config = config
        self._connections = connections
        self._token = ""
        self._renew_at = 0.0
        self._renewal: asyncio.Task[str | CallError] | None = None

    async def get(self) -> str:
        if time.monotonic() < self._renew_at:
            return self._token
        if self._renewal is None or self._renewal.done():
            # The request is no one call's: it outlives a timeout, and does not count as sending.
            self._renewal = asyncio.create_task(self._renew(), context=contextvars.Context())
        outcome = await asyncio.shield(self._renewal)
        if isinstance(outcome, CallError):
            raise outcome
        return outcome

    def reject(self, token: str) -> None:
        if token == self._token:  # Or another call has replaced it already.
            self._renew_at = 0.0

    def close(self) -> None:
        if self._renewal:
            self._renewal.cancel()

    async def _renew(self) -> str | CallError:
        """Returns its error, since every call that waited for it may have gone."""
        asked_at = time.monotonic()
        try:
            grant = await self._fetch()
        except CallError as error:
            return error
        lifetime = grant.expires_in or float("inf")
        self._token = grant.access_token
        self._renew_at = asked_at + lifetime - min(_RENEW_EARLY_SECONDS, lifetime / 2)
        return self._token

    async def _fetch(self) -> _Grant:
        request = _token_request(self._config)
        try:
            async with asyncio.timeout(_FETCH_SECONDS):
                answer = await read_answer(await self._connections.send(request))
            return _Grant.model_validate(answer)
        except CallError as error:
            failure = error.failure
            raise _no_token(failure.message, failure.retryable, failure.retry_after_ms) from None
        except TimeoutError:
            raise _no_token(f"It took longer than {_FETCH_SECONDS} s.", retryable=True) from None
        except ValidationError:
            raise _no_token("The answer holds no usable token.", retryable=False) from None


def _token_request(config: OAuth2Config) -> Request:
    client_id, secret = config.client_id.reveal().strip(), config.client_secret.reveal().strip()
    form = {name: value.reveal() for name, value in config.params.items()}
    form["grant_type"] = "client_credentials"
    if config.scope:
        form["scope"] = config.scope
    headers = CIMultiDict(
        {"Content-Type": "application/x-www-form-urlencoded", "Accept": "application/json"}
    )
    if config.credentials_in == "body":
        form |= {"client_id": client_id, "client_secret": secret}
    else:  # RFC 6749, section 2.3.1, has both parts form-encoded first.
        headers["Authorization"] = encode_basic_auth(quote_plus(client_id), quote_plus(secret))
    url = reveal_url(config.token_url, "token_url")
    return Request("POST", url, headers, urlencode(form).encode())


def _no_token(why: str, retryable: bool, retry_after_ms: int | None = None) -> CallError:
    return CallError(
        "oauth2_failed",
        f"The request for an OAuth2 token failed. {why}",
        Delivery.REFUSED,
        retryable=retryable,
        retry_after_ms=retry_after_ms,
    )
