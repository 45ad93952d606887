"""An `Idempotency-Key` names one run, for one caller and one flow."""

import hashlib
import json
from datetime import datetime

from sqlmodel import Field, Session, SQLModel

from api.store.database import insert
from dagdefs.trace import Request

ERASED = ""
"""The fingerprint of a request that has been erased. Its key still starts nothing."""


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
