"""Changes and finds schedules. Each function is one transaction's work."""

from collections.abc import Sequence
from datetime import UTC, datetime

from sqlmodel import Session, col, delete, select, update

from api.audit.events import Kind, Subject, record_event
from api.errors import ApiError, not_found
from api.schedules.schemas import ScheduleSettings
from api.schedules.tables import FiringRow, ScheduleRow
from api.store.database import insert
from dagdefs.values import Json, dump_json

_AUDITED = {"cron", "time_zone", "overlap", "catch_up_ms", "paused"}


def save(
    session: Session, name: str, settings: ScheduleSettings, actor: str, only_new: bool
) -> tuple[ScheduleRow, bool]:
    """Also gives whether it is new."""
    given = settings.model_dump(mode="json", exclude={"body"}, exclude_none=True)
    given["body"] = dump_json(settings.body)
    blank = {"name": name, "paused": False, "is_applied": False, "changed_at": datetime.now(UTC)}
    adding = insert(session, ScheduleRow).values(blank | given).on_conflict_do_nothing()
    is_new = session.scalar(adding.returning(col(ScheduleRow.name))) is not None
    if only_new and not is_new:
        raise ApiError(412, "schedule_exists", f"A schedule is named `{name}` already.")
    row = locked(session, name)
    if changed := [it for it in given if is_new or getattr(row, it) != given[it]]:
        row.sqlmodel_update(given)
        # Not the body itself: what is sealed can never be erased.
        told = row.model_dump(include=_AUDITED) | {"body_changed": "body" in changed}
        _note_change(session, row, Kind.SET_SCHEDULE, actor, **told)
    return row, is_new


def set_paused(
    session: Session, name: str, paused: bool, actor: str | None, reason: str | None = None
) -> ScheduleRow:
    row = locked(session, name)
    if row.paused != paused:
        row.paused = paused
        kind = Kind.PAUSE_SCHEDULE if paused else Kind.UNPAUSE_SCHEDULE
        _note_change(session, row, kind, actor, reason=reason)
    return row


def adopt_pause(session: Session, seen: ScheduleRow, paused: bool) -> None:
    """For a schedule that somebody paused or unpaused in Temporal itself."""
    row = session.get(ScheduleRow, seen.name, with_for_update=True)
    if row and row.changed_at == seen.changed_at:
        set_paused(session, row.name, paused, None, "It was done in Temporal.")


def remove(session: Session, name: str, actor: str) -> None:
    row = locked(session, name)
    session.exec(delete(FiringRow).where(col(FiringRow.schedule) == name))
    session.delete(row)
    record_event(session, Kind.DELETE_SCHEDULE, actor, Subject(row.flow), schedule=name)


def note_applied(session: Session, applied: ScheduleRow) -> None:
    """If the row has changed since, this may have overwritten a newer copy, so it is due again."""
    statement = update(ScheduleRow).where(col(ScheduleRow.name) == applied.name)
    session.exec(statement.values(is_applied=col(ScheduleRow.changed_at) == applied.changed_at))


def find(session: Session, name: str) -> ScheduleRow:
    return _found(session.get(ScheduleRow, name), name)


def locked(session: Session, name: str) -> ScheduleRow:
    return _found(session.get(ScheduleRow, name, with_for_update=True), name)


def matching(session: Session, **equalities: Json) -> Sequence[ScheduleRow]:
    query = select(ScheduleRow).filter_by(**equalities)
    return session.exec(query.order_by(ScheduleRow.name)).all()


def _found(row: ScheduleRow | None, name: str) -> ScheduleRow:
    if row is None:
        raise not_found(f"No schedule is named `{name}`.")
    return row


def _note_change(
    session: Session, row: ScheduleRow, how: Kind, actor: str | None, **detail: Json
) -> None:
    row.changed_at, row.changed_by, row.is_applied = datetime.now(UTC), actor, False
    record_event(session, how, actor, Subject(row.flow), schedule=row.name, **detail)
