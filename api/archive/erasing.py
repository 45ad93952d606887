"""Removes a run's personal data. What was sealed stays as it was, so every proof still holds."""

from sqlmodel import Session, col, delete, select, update

from api.archive.tables import PartRow, RunRow
from api.audit.events import Kind, Subject, record_event
from api.audit.tables import EventRow
from api.resumes.links import forget_settlements
from api.runs import idempotency
from api.store.database import Lock, take_lock


def erase(session: Session, request_id: str, actor: str, reason: str | None) -> bool:
    """Every execution, past or future, of an archived run. Gives False if it was erased already."""
    take_lock(session, Lock.SEAL)
    run = session.get_one(RunRow, request_id, with_for_update=True)
    if run.is_erased:
        return False
    run.is_erased, run.business_key = True, None
    is_of_run = col(EventRow.request_id) == request_id
    events = select(EventRow.id).where(is_of_run)
    session.exec(delete(PartRow).where(col(PartRow.event_id).in_(events)))
    session.exec(update(EventRow).where(is_of_run).values(business_key=None))
    idempotency.forget_request(session, request_id)
    forget_settlements(session, request_id)
    record_event(
        session, Kind.ERASE, actor, Subject(run.flow, run.version, request_id), reason=reason
    )
    return True
