"""Executions that could not be archived. Each is tried again until it is, or until it is gone."""

from datetime import UTC, datetime, timedelta

from sqlmodel import Session, col, delete, func, select

from api.archive.tables import RunRow, UnreadRow
from api.audit.events import Kind, Subject, record_event
from api.audit.tables import EventRow
from api.callbacks import outbox
from api.store.database import insert
from dagdefs.trace import RunStatus
from workflows.listing import Execution

_SOONEST = timedelta(seconds=1)
_LATEST = timedelta(minutes=5)
_AT_ONCE = 100


def put_off(session: Session, execution: Execution, task_queue: str, error: Exception) -> None:
    """The wait is as long as the trouble has lasted, so it doubles."""
    now = datetime.now(UTC)
    row = UnreadRow(
        execution_id=execution.execution_id,
        request_id=execution.request_id,
        task_queue=task_queue,
        since=now,
        retry_at=now,
        error=type(error).__name__,  # Its message could quote the run's data.
    )
    session.exec(insert(session, UnreadRow).values(row.model_dump()).on_conflict_do_nothing())
    if kept := session.get(UnreadRow, execution.execution_id, with_for_update=True):
        kept.retry_at = now + min(max(now - kept.since, _SOONEST), _LATEST)
        kept.error = row.error


def due(session: Session, task_queue: str) -> list[Execution]:
    query = select(UnreadRow).where(
        UnreadRow.task_queue == task_queue, UnreadRow.retry_at <= datetime.now(UTC)
    )
    rows = session.exec(query.order_by(col(UnreadRow.retry_at)).limit(_AT_ONCE))
    return [Execution(row.request_id, row.execution_id) for row in rows]


def count(session: Session, task_queue: str) -> int:
    return session.exec(select(func.count()).where(UnreadRow.task_queue == task_queue)).one()


def give_up(session: Session, execution: Execution) -> bool:
    """For one whose history Temporal has deleted. Gives whether that is news of a loss."""
    run = session.get(RunRow, execution.request_id, with_for_update=True)
    session.exec(delete(UnreadRow).where(col(UnreadRow.execution_id) == execution.execution_id))
    is_listed = run and run.execution_id in (None, execution.execution_id)
    if run and is_listed and run.status == RunStatus.RUNNING:
        run.status, run.error_code = RunStatus.TERMINATED, "history_lost"
        outbox.add_for_lost(session, run)
    if _is_accounted_for(session, execution):
        return False
    about = Subject(run.flow, run.version) if run else Subject()
    about = about._replace(request_id=execution.request_id)
    record_event(session, Kind.RUN_LOST, None, about, execution_id=execution.execution_id or None)
    return True


def _is_accounted_for(session: Session, execution: Execution) -> bool:
    told = select(EventRow.id).where(
        EventRow.request_id == execution.request_id,
        (EventRow.execution_id == execution.execution_id) | (EventRow.kind == Kind.RUN_LOST),
    )
    return session.exec(told).first() is not None
