"""A signed-in browser holds a random cookie, which any server can look up and no script read."""

import secrets
from datetime import UTC, datetime, timedelta
from urllib.parse import urlsplit

from sqlmodel import Session, col, delete
from starlette.requests import HTTPConnection
from starlette.responses import Response

from api.access.keys import digest_of
from api.access.roles import Principal
from api.access.tables import SessionRow


class Cookie:
    def __init__(self, name: str, is_secure: bool, follows_links: bool = False) -> None:
        # The prefix keeps a neighbouring host from planting one.
        self._name = f"__Host-{name}" if is_secure else name
        self._is_secure = is_secure
        self._follows_links = follows_links

    def read(self, request: HTTPConnection) -> str | None:
        return request.cookies.get(self._name)

    def set(self, response: Response, value: str, lifetime: timedelta) -> None:
        response.set_cookie(
            self._name,
            value,
            max_age=int(lifetime.total_seconds()),
            secure=self._is_secure,
            httponly=True,
            samesite="lax" if self._follows_links else "strict",
        )

    def clear(self, response: Response) -> None:
        self.set(response, "", timedelta())


def is_from_own_page(request: HTTPConnection) -> bool:
    """SameSite alone would let in a page on a sibling host, or on another port."""
    if site := request.headers.get("sec-fetch-site"):
        return site in ("same-origin", "none")
    if origin := request.headers.get("origin"):
        return urlsplit(origin).netloc == request.headers.get("host")
    return request.scope["method"] in ("GET", "HEAD")


def begin(session: Session, who: Principal, key_digest: str | None, lifetime: timedelta) -> str:
    """Gives the cookie's value."""
    secret, now = secrets.token_urlsafe(32), datetime.now(UTC)
    session.exec(delete(SessionRow).where(col(SessionRow.expires_at) < now))
    row = SessionRow(
        digest=digest_of(secret),
        actor=who.actor,
        name=who.name,
        roles=[*map(str, who.roles)],
        flows=[*who.flows],
        key_digest=key_digest,
        expires_at=now + lifetime,
    )
    session.add(row)
    return secret


def find(session: Session, secret: str) -> SessionRow | None:
    row = session.get(SessionRow, digest_of(secret))
    return row if row and row.expires_at > datetime.now(UTC) else None


def end(session: Session, secret: str) -> None:
    session.exec(delete(SessionRow).where(col(SessionRow.digest) == digest_of(secret)))
