"""From what a request carries to who sent it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import timedelta

from starlette.requests import HTTPConnection

from api.access import keys, sessions
from api.access.oidc import Provider
from api.access.roles import Principal, Role, unauthorized
from api.access.webhooks import Webhook
from api.errors import ApiError
from api.store.database import Database


@dataclass
class Credentials:
    database: Database
    provider: Provider | None
    webhooks: Mapping[str, Webhook]
    public_url: str | None
    session_lifetime: timedelta
    session_cookie: sessions.Cookie = field(init=False)
    sign_in_cookie: sessions.Cookie = field(init=False)
    """Lasts while the browser is away at the identity provider."""

    def __post_init__(self) -> None:
        self.keyring = keys.keyring(self.database)
        is_secure = not (self.public_url or "").startswith("http://")
        self.session_cookie = sessions.Cookie("tracewalk", is_secure)
        self.sign_in_cookie = sessions.Cookie("tracewalk-sign-in", is_secure, follows_links=True)

    async def identify(self, request: HTTPConnection) -> Principal:
        if token := bearer_token(request):
            if self.provider and not token.startswith(keys.PREFIX):
                return await self.provider.bearer_of(token)
            return await self._holder_of(keys.digest_of(token))
        if secret := self.session_cookie.read(request):
            if not sessions.is_from_own_page(request):
                raise ApiError(403, "forbidden", "Only the canvas may use its sign-in.")
            return await self._signed_in(secret)
        raise unauthorized("Send an API key or a token, as `Authorization: Bearer ...`.")

    async def _holder_of(self, digest: str) -> Principal:
        if holder := await self.keyring.find(digest):
            return holder
        raise unauthorized("The API key is unknown, revoked or expired.")

    async def _signed_in(self, secret: str) -> Principal:
        row = await self.database.read(lambda session: sessions.find(session, secret))
        if row is None:
            raise unauthorized("Your session has ended. Sign in again.")
        if row.key_digest:
            return await self._holder_of(row.key_digest)
        return Principal(row.actor, row.name, Role.among(row.roles), tuple(row.flows))


def bearer_token(request: HTTPConnection) -> str | None:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else None
