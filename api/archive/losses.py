"""Runs that are in the list, but whose history Temporal deleted before it was archived."""

from sqlmodel import Session, select

from api.archive.tables import RunRow
from api.audit.events import Kind
from api.audit.tables import EventRow


def lost_run(session: Session, request_id: str) -> RunRow | None:
    loss = select(EventRow.id).where(
        EventRow.request_id == request_id, EventRow.kind == Kind.RUN_LOST
    )
    return session.get(RunRow, request_id) if session.exec(loss).first() else None
