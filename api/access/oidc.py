"""An OpenID Connect provider: its tokens, and its half of a browser's sign-in."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeVar
from urllib.parse import quote_plus, urlsplit

import aiohttp
import jwt
from pydantic import BaseModel, field_validator

from api.access.roles import Principal, Role, unauthorized
from api.access.snapshot import Snapshot
from api.errors import ApiError

logger = logging.getLogger(__name__)

M = TypeVar("M", bound=BaseModel)
Claims = Mapping[str, Any]

REFRESH_S = 300
_TRUSTED_S = 3600  # For so long, tokens are still checked while the provider is down.
_CLOCK_SKEW_S = 30
_ASYMMETRIC = [f"{kind}{bits}" for kind in ("RS", "PS", "ES") for bits in (256, 384, 512)] + [
    "EdDSA"
]


@dataclass(frozen=True)
class OidcConfig:
    issuer: str
    audience: str | None
    """Of bearer tokens. Without it, none is accepted."""
    client_id: str | None
    """Of the canvas. Without it, people sign in with an API key."""
    client_secret: str | None
    scopes: str
    roles_claim: str
    flows_claim: str
    role_names: Mapping[str, Role]
    """What each value of the roles claim grants."""


def require_tls(url: str) -> str:
    """Whoever could alter the provider's keys in transit could sign any token."""
    parts = urlsplit(url)
    is_local = parts.scheme == "http" and parts.hostname in ("localhost", "127.0.0.1", "::1")
    if parts.scheme != "https" and not is_local:
        raise ValueError("should start with https://")
    return url


class Discovery(BaseModel):
    issuer: str
    jwks_uri: str
    authorization_endpoint: str | None = None
    token_endpoint: str | None = None

    _has_tls = field_validator("jwks_uri", "authorization_endpoint", "token_endpoint")(
        lambda url: url and require_tls(url)
    )


class _KeySet(BaseModel):
    keys: list[dict[str, Any]]


class _Tokens(BaseModel):
    id_token: str | None = None
    error: str = "no ID token"


class Provider:
    def __init__(self, config: OidcConfig) -> None:
        self.config = config
        self.keys = Snapshot(self._fetch_keys, _TRUSTED_S, gap_s=1)
        self._discovery: Discovery | None = None

    async def discover(self) -> Discovery:
        return self._discovery or await self._rediscover()

    async def sign_in_page(self) -> str:
        if url := (await self.discover()).authorization_endpoint:
            return url
        raise _unavailable(self.config.issuer, "it has no authorization_endpoint")

    async def bearer_of(self, token: str) -> Principal:
        if self.config.audience is None:
            raise unauthorized("This server takes API keys only.")
        return self._principal(await self._verified(token, self.config.audience))

    async def redeem(self, code: str, verifier: str, nonce: str, redirect_uri: str) -> Principal:
        """Who signed in, given the code that their browser brought back."""
        client_id, secret = self.config.client_id or "", self.config.client_secret
        form = {"grant_type": "authorization_code", "code": code, "code_verifier": verifier}
        # Beside HTTP Basic, some providers take a client_id for a second set of credentials.
        form |= {"redirect_uri": redirect_uri} | ({} if secret else {"client_id": client_id})
        basic = secret and aiohttp.encode_basic_auth(quote_plus(client_id), quote_plus(secret))
        url = (await self.discover()).token_endpoint or ""
        tokens = await _ask(url, _Tokens, form, {"Authorization": basic} if basic else {})
        if tokens.id_token is None:
            raise unauthorized(f"The identity provider refused the code: {tokens.error}.")
        claims = await self._verified(tokens.id_token, client_id)
        if claims.get("nonce") != nonce:
            raise unauthorized("The ID token belongs to another sign-in.")
        if not _was_issued_to(client_id, claims):
            raise unauthorized("The ID token was issued to another client.")
        return self._principal(claims)

    async def _verified(self, token: str, audience: str) -> Claims:
        try:
            return jwt.decode(
                token,
                await self._key_for(jwt.get_unverified_header(token)),
                _ASYMMETRIC,
                {"require": ["exp", "iss", "aud", "sub"]},
                audience=audience,
                issuer=self.config.issuer,
                leeway=_CLOCK_SKEW_S,
            )
        except jwt.PyJWTError as error:
            raise unauthorized(f"The token is not valid: {str(error).rstrip('.')}.") from None

    async def _key_for(self, header: Claims) -> jwt.PyJWK:
        if (algorithm := header.get("alg")) not in _ASYMMETRIC:
            raise jwt.InvalidAlgorithmError("it is not signed with an asymmetric algorithm")
        key = await self.keys.find(header.get("kid", ""))
        if key is None or key.get("alg", algorithm) != algorithm:
            raise jwt.InvalidKeyError("the identity provider has no such key")
        return jwt.PyJWK(key, algorithm)

    async def _fetch_keys(self) -> dict[str, dict[str, Any]]:
        found = await _ask((await self._rediscover()).jwks_uri, _KeySet)
        keys = {key.get("kid", ""): key for key in found.keys if key.get("use", "sig") == "sig"}
        if len(keys) == 1:  # OpenID Connect Core 10.1: then a token need not name it.
            [keys[""]] = keys.values()
        return keys

    async def _rediscover(self) -> Discovery:
        url = f"{self.config.issuer.rstrip('/')}/.well-known/openid-configuration"
        found = await _ask(url, Discovery)
        if found.issuer != self.config.issuer:
            raise _unavailable(url, f"it names another issuer, {found.issuer}")
        self._discovery = found
        return found

    def _principal(self, claims: Claims) -> Principal:
        subject, names = claims["sub"], self.config.role_names
        if not (subject and subject.isprintable()):
            raise unauthorized("The token names nobody.")
        roles = {names[it] for it in _listed(claims, self.config.roles_claim) if it in names}
        name = claims.get("email") or claims.get("preferred_username") or subject
        flows = tuple(_listed(claims, self.config.flows_claim))
        return Principal(f"oidc:{subject}", str(name), Role.among(roles), flows)


def _was_issued_to(client_id: str, claims: Claims) -> bool:
    """OpenID Connect Core 3.1.3.7: it is not enough to be one of several audiences."""
    return claims.get("azp", claims["aud"]) in (client_id, [client_id])


def _listed(claims: Claims, name: str) -> list[str]:
    """A claim with that very name, else the one at that dotted path. Text is split at spaces."""
    found: Any = claims
    for step in [name] if name in claims else name.split("."):
        found = found.get(step) if isinstance(found, Mapping) else None
    if isinstance(found, list):
        return [it for it in found if isinstance(it, str)]
    return found.split() if isinstance(found, str) else []


async def _ask(
    url: str,
    answer: type[M],
    form: Mapping[str, str] | None = None,
    headers: Mapping[str, str] | None = None,
) -> M:
    try:
        async with aiohttp.request(
            "POST" if form else "GET",
            url,
            data=form,
            headers=headers,
            allow_redirects=False,
            raise_for_status=form is None,
            timeout=aiohttp.ClientTimeout(total=5),
        ) as reply:
            return answer.model_validate_json(await reply.read())
    except (aiohttp.ClientError, TimeoutError, ValueError) as error:
        raise _unavailable(url, str(error) or "it does not answer") from None


def _unavailable(url: str, cause: str) -> ApiError:
    logger.warning("The identity provider at %s cannot be used: %s", url, cause)
    return ApiError(503, "unavailable", "The identity provider is unavailable. Try again shortly.")
