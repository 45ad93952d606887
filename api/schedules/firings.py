"""What became of each time at which a schedule was due. Each function is one transaction's work.

Every change locks the schedule's row, so firings take their turns one by one on any number of
servers, and an attempt that was overtaken changes nothing.
"""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from sqlmodel import Session, col, delete, select

from api.archive.tables import RunRow
from api.audit.events import Kind, Subject, record_event
from api.audit.tables import EventRow
from api.errors import not_found
from api.runs.starting import new_request_id
from api.schedules import store
from api.schedules.schemas import Firing
from api.schedules.tables import UNSETTLED, FiringOutcome, FiringRow, ScheduleRow

KEPT = 100
TOO_LATE = (FiringOutcome.MISSED, "too_late", "Nothing took it up within `catch_up_ms`.")

_WITH_STATUS = select(FiringRow, RunRow.status).outerjoin(
    RunRow, col(RunRow.request_id) == FiringRow.request_id
)


def note_if_new(session: Session, name: str, due_at: datetime) -> FiringRow | None:
    store.locked(session, name)
    return None if session.get(FiringRow, (name, due_at)) else note(session, name, due_at)


def note(session: Session, name: str, due_at: datetime, actor: str | None = None) -> FiringRow:
    schedule = store.locked(session, name)
    _forget_old(session, name)
    row = FiringRow(
        schedule=name,
        due_at=due_at,
        request_id=new_request_id(),
        triggered_by=actor,
        outcome=FiringOutcome.WAITING,
    )
    if schedule.is_too_late_for(due_at):
        row.outcome, row.code, row.detail = TOO_LATE
    if actor:
        about = Subject(schedule.flow, request_id=row.request_id)
        record_event(session, Kind.TRIGGER_SCHEDULE, actor, about, schedule=name)
    session.add(row)
    return row


def take_turn(session: Session, firing: FiringRow, after: str | None) -> bool:
    """Unless the turn has passed from `after` to another firing, or this one has been settled."""
    schedule, row = _locked(session, firing)
    if not (row and row.outcome in UNSETTLED and schedule.turn in (after, row.request_id)):
        return False
    schedule.turn, schedule.turn_at = row.request_id, datetime.now(UTC)
    row.outcome = FiringOutcome.STARTING
    return True


def settle(
    session: Session, seen: FiringRow, outcome: FiringOutcome, code: str | None, detail: str | None
) -> bool:
    """A run that has started is a fact. Any other verdict holds only for the state it saw."""
    _, row = _locked(session, seen)
    if not row or row.outcome == outcome:
        return False
    if outcome is not FiringOutcome.STARTED and row.outcome != seen.outcome:
        return False
    row.outcome, row.code, row.detail = outcome, code, detail
    return True


def has_successor(session: Session, firing: FiringRow) -> bool:
    later = select(FiringRow.due_at).where(
        FiringRow.schedule == firing.schedule,
        FiringRow.due_at > firing.due_at,
        col(FiringRow.outcome).in_([*UNSETTLED, FiringOutcome.STARTED]),
    )
    return session.exec(later).first() is not None


def unsettled_triggers(session: Session) -> Sequence[tuple[ScheduleRow, FiringRow]]:
    query = select(ScheduleRow, FiringRow).join(FiringRow)
    is_trigger = col(FiringRow.triggered_by).is_not(None)
    return session.exec(query.where(is_trigger, col(FiringRow.outcome).in_(UNSETTLED))).all()


def note_cancel(session: Session, schedule: ScheduleRow) -> None:
    """That of the run which has the turn. It is asked for until it has ended, but logged once."""
    store.locked(session, schedule.name)
    about = {"kind": Kind.CANCEL, "actor": schedule.caller, "request_id": schedule.turn}
    if session.exec(select(EventRow.id).filter_by(**about)).first() is None:
        run = Subject(schedule.flow, request_id=schedule.turn)
        record_event(session, Kind.CANCEL, schedule.caller, run)


def latest(session: Session, name: str, limit: int) -> list[Firing]:
    query = _WITH_STATUS.where(FiringRow.schedule == name).order_by(col(FiringRow.due_at).desc())
    return [_shown(*row) for row in session.exec(query.limit(limit))]


def find(session: Session, name: str, due_at: datetime) -> Firing:
    query = _WITH_STATUS.where(FiringRow.schedule == name, FiringRow.due_at == due_at)
    if row := session.exec(query).first():
        return _shown(*row)
    raise not_found(f"The schedule `{name}` has been deleted.")


def _shown(row: FiringRow, status: str | None) -> Firing:
    hidden = {"schedule"} if row.outcome == FiringOutcome.STARTED else {"schedule", "request_id"}
    return Firing.model_validate(row.model_dump(exclude=hidden) | {"status": status})


def _locked(session: Session, firing: FiringRow) -> tuple[ScheduleRow, FiringRow | None]:
    schedule = store.locked(session, firing.schedule)
    return schedule, session.get(FiringRow, (firing.schedule, firing.due_at))


def _forget_old(session: Session, name: str) -> None:
    """Not within the longest catch-up window, where a launcher that ran again would start anew."""
    is_its, due_at = col(FiringRow.schedule) == name, col(FiringRow.due_at)
    last_kept = select(due_at).where(is_its).order_by(due_at.desc()).offset(KEPT - 1).limit(1)
    is_old = due_at < datetime.now(UTC) - timedelta(days=1)
    session.exec(delete(FiringRow).where(is_its, is_old, due_at < last_kept.scalar_subquery()))
