"""Which run resumed which."""

import uuid
from collections.abc import Collection, Mapping, Sequence

import sqlalchemy as sa
from pydantic import TypeAdapter
from sqlmodel import Session, col, select, update

from api.archive.tables import RunRow
from api.audit.events import Kind, Subject, record_event
from api.resumes.tables import LinkRow
from api.store.database import insert
from dagdefs.errors import CannotResume
from dagdefs.resuming import ERASED, Settlement
from dagdefs.trace import Trace

SETTLEMENTS = TypeAdapter(dict[str, Settlement])

_IDS = uuid.UUID("b2f6c1d4-8a57-4e0b-9c36-51d7e0a4f983")


def successor_id(request_id: str) -> str:
    return str(uuid.uuid5(_IDS, request_id))


def claim(
    session: Session,
    trace: Trace,
    version: int | None,
    settlements: Mapping[str, Settlement],
    actor: str,
    job_id: str | None,
) -> bool:
    """Gives whether this was the first to resume the run. Only the first is audited."""
    run = session.get(RunRow, trace.request_id, with_for_update=True)
    if run and run.is_erased:
        raise CannotResume(*ERASED)
    link = LinkRow(
        resumed_from=trace.request_id,
        resumed_by=successor_id(trace.request_id),
        version=version or trace.version,
        moves=version is not None,
        settlements=SETTLEMENTS.dump_json(dict(settlements)),
    )
    statement = insert(session, LinkRow).values(link.model_dump()).on_conflict_do_nothing()
    if session.scalar(statement.returning(col(LinkRow.resumed_by))) is None:
        return False
    # Without their results, which must stay erasable. The new run's record has those.
    settled = {name: it.model_dump(exclude={"result"}) for name, it in settlements.items()}
    record_event(
        session,
        Kind.RESUME,
        actor,
        Subject(trace.flow, trace.version, trace.request_id),
        resumed_by=link.resumed_by,
        to_version=link.version,
        settlements=settled or None,
        job=job_id,
    )
    return True


def note_started(session: Session, request_id: str) -> None:
    statement = update(LinkRow).where(col(LinkRow.resumed_from) == request_id)
    session.exec(statement.values(has_started=True, settlements=None))


def forget_settlements(session: Session, request_id: str) -> None:
    statement = update(LinkRow).where(col(LinkRow.resumed_from) == request_id)
    session.exec(statement.values(settlements=None))


def is_resumed() -> sa.Exists:
    """Of a `RunRow`."""
    return sa.exists().where(
        col(LinkRow.resumed_from) == RunRow.request_id, col(LinkRow.has_started)
    )


def touching(session: Session, request_ids: Collection[str]) -> Sequence[LinkRow]:
    ends = col(LinkRow.resumed_from).in_(request_ids) | col(LinkRow.resumed_by).in_(request_ids)
    return session.exec(select(LinkRow).where(ends)).all()


def successor(session: Session, request_id: str) -> str | None:
    link = session.get(LinkRow, request_id)
    return link.resumed_by if link and link.has_started else None


def relatives(session: Session, request_id: str) -> set[str]:
    """The other runs in its chain of resumes. The last of them may never have started."""
    chain, new = {request_id}, {request_id}
    while new:
        links = touching(session, new)
        new = {end for link in links for end in (link.resumed_from, link.resumed_by)} - chain
        chain |= new
    return chain - {request_id}
