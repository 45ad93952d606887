"""An `Idempotency-Key` names one run, for one caller and one flow."""

import hashlib
import json
from datetime import datetime

from sqlmodel import Field, Session, SQLModel, col, delete, select, update

from api.archive.tables import RunRow
from api.store.database import insert
from dagdefs.trace import Request, RunStatus

ERASED = ""
"""The fingerprint of a request that has been erased. Its key still starts nothing."""

_EXPIRED_AT_ONCE = 5_000


class KeyRow(SQLModel, table=True):
    __tablename__ = "idempotency_keys"

    caller: str = Field(primary_key=True)
    flow: str = Field(primary_key=True)
    key: str = Field(primary_key=True)
    request_id: str = Field(index=True)
    version: int
    fingerprint: str
    has_started: bool
    """Until then a resend starts the run, which Temporal lets happen only once."""
    created_at: datetime = Field(index=True)


def fingerprint(request: Request) -> str:
    """The same however the JSON was spaced or its keys were ordered."""
    parts = [request.body, request.query, request.headers]
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def find(session: Session, caller: str, flow: str, key: str) -> KeyRow | None:
    return session.get(KeyRow, (caller, flow, key))


def claim(session: Session, row: KeyRow) -> KeyRow:
    """Gives the row of whoever was first."""
    session.exec(insert(session, KeyRow).values(row.model_dump()).on_conflict_do_nothing())
    return session.get_one(KeyRow, (row.caller, row.flow, row.key))


def note_started(session: Session, row: KeyRow) -> None:
    session.get_one(KeyRow, (row.caller, row.flow, row.key)).has_started = True


def forget_request(session: Session, request_id: str) -> None:
    """A fingerprint has no salt, so it would confirm a guess at what was erased."""
    statement = update(KeyRow).where(col(KeyRow.request_id) == request_id)
    session.exec(statement.values(fingerprint=ERASED))


def expire(session: Session, created_before: datetime) -> int:
    """Deletes some of the old keys, and gives how many. One whose run is still open stays."""
    is_open = select(RunRow.request_id).where(
        RunRow.request_id == KeyRow.request_id, RunRow.status == RunStatus.RUNNING.value
    )
    old = select(KeyRow.request_id).where(KeyRow.created_at < created_before, ~is_open.exists())
    ids = session.exec(old.limit(_EXPIRED_AT_ONCE)).all()
    session.exec(delete(KeyRow).where(col(KeyRow.request_id).in_(ids)))
    return len(ids)
