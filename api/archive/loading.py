"""Reads a run back from the archive."""

from collections.abc import Collection
from dataclasses import dataclass

from sqlmodel import Session, col, select

from api.archive.packing import unpack
from api.archive.tables import PartRow, PlanRow, RunRow
from api.audit.parts import Part
from api.audit.tables import EventRow
from dagdefs.record import RunRecord


@dataclass(frozen=True)
class Archived:
    latest: RunRecord
    execution_ids: set[str | None]
    """All that the archive has for the request."""


def load(
    session: Session, request_id: str, parts: Collection[Part], unmasked: bool = False
) -> Archived | None:
    """The trace's values always come with it. Of the other parts, only those asked for."""
    query = select(EventRow, PlanRow.data).join(PlanRow).where(EventRow.request_id == request_id)
    if not (rows := session.exec(query).all()):
        return None
    event, plan = max(rows, key=lambda row: (row[0].at, row[0].id))
    record = unpack(event, plan, _parts(session, event, {Part.VALUES, *parts}, unmasked))
    return Archived(record, {it.execution_id for it, _ in rows})


def is_archived(session: Session, request_id: str) -> bool:
    run = session.get(RunRow, request_id)
    return bool(run and run.closed_at)


def _parts(
    session: Session, event: EventRow, parts: Collection[Part], unmasked: bool
) -> dict[str, bytes]:
    names = [*parts, *(part.unmasked for part in parts if unmasked)]
    query = select(PartRow.name, PartRow.data).where(
        PartRow.event_id == event.id, col(PartRow.name).in_(names)
    )
    found = dict(session.exec(query).all())
    return {part: found.get(part.unmasked, found[part]) for part in parts if part in found}
