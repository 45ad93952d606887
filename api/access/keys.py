"""API keys. Only a digest is stored, and a fast one will do, since a key is 256 random bits."""

import hashlib
import secrets
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from sqlmodel import Session, col, select

from api.access.roles import Principal, Role
from api.access.snapshot import Snapshot
from api.access.tables import ApiKeyRow
from api.audit.events import Kind, record_event
from api.store.database import Database

PREFIX = "twk_"
REFRESH_S = 2
TRUSTED_S = 5
"""The longest that a revoked key can go on working."""


class Grant(NamedTuple):
    name: str
    roles: list[Role]
    flows: list[str]
    expires_at: datetime | None


def digest_of(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def create_key(session: Session, grant: Grant, actor: str) -> str:
    """Gives the key, which nothing can recover later. Its id is the part between the `_`."""
    key_id, now = secrets.token_hex(6), datetime.now(UTC)
    key = f"{PREFIX}{key_id}_{secrets.token_hex(32)}"
    row = ApiKeyRow(id=key_id, digest=digest_of(key), created_at=now, **grant._asdict())
    session.add(row)
    told = row.model_dump(mode="json", include={"id", *Grant._fields})
    record_event(session, Kind.CREATE_API_KEY, actor, **told)
    return key


def revoke_keys(session: Session, id_or_name: str, actor: str) -> list[ApiKeyRow]:
    rows = [row for row in live_keys(session) if id_or_name in (row.id, row.name)]
    for row in rows:
        row.revoked_at = datetime.now(UTC)
        record_event(session, Kind.REVOKE_API_KEY, actor, id=row.id, name=row.name)
    return rows


def all_keys(session: Session) -> Sequence[ApiKeyRow]:
    return session.exec(select(ApiKeyRow).order_by(col(ApiKeyRow.created_at))).all()


def live_keys(session: Session) -> list[ApiKeyRow]:
    rows = session.exec(select(ApiKeyRow).where(col(ApiKeyRow.revoked_at).is_(None)))
    return [row for row in rows if not has_expired(row)]


def has_expired(row: ApiKeyRow) -> bool:
    return row.expires_at is not None and row.expires_at <= datetime.now(UTC)


def keyring(database: Database) -> Snapshot[Principal]:
    """The holder of each live key, by its digest."""

    def holders(session: Session) -> dict[str, Principal]:
        return {
            it.digest: Principal(f"key:{it.name}", it.name, Role.among(it.roles), tuple(it.flows))
            for it in live_keys(session)
        }

    return Snapshot(lambda: database.read(holders), TRUSTED_S, gap_s=0.1)
