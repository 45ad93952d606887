"""A bulk resume, as rows that any API process may work on. Each function is one transaction."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import sqlalchemy as sa
from sqlmodel import Session, col, delete, func, select, update

from api.archive.tables import RunRow
from api.audit.events import Kind, Subject, record_event
from api.errors import not_found
from api.resumes.schemas import BulkResume, Refusal, ResumeJob
from api.resumes.tables import JobRow, LinkRow, TaskRow, TaskState
from api.runs.starting import new_request_id
from api.triage.failures import unresumed
from dagdefs.trace import RunStatus

HOLD = timedelta(seconds=15)
"""Should a batch outlast it, another process repeats the batch, which is harmless."""

_KEPT = timedelta(days=30)
_BATCH_S = 0.2
_LARGEST_BATCH = 20
_REFUSALS_SHOWN = 1000
# Somebody meant to stop the others, so they are resumed only when their status is asked for.
_ACCIDENTS = (RunStatus.FAILED, RunStatus.TIMED_OUT)


@dataclass(frozen=True)
class Batch:
    job_id: str
    actor: str
    order: BulkResume
    request_ids: list[str]


def create(session: Session, order: BulkResume, actor: str) -> ResumeJob:
    """Its runs are fixed now, so it never takes up one of its own that fails again."""
    now = datetime.now(UTC)
    _delete_older(session, now - _KEPT)
    job_id = new_request_id()
    order = order.model_copy(update={"filter": order.filter.windowed()})
    session.add(
        JobRow(id=job_id, actor=actor, order=order.model_dump_json(), created_at=now, due_at=now)
    )
    session.flush()
    tasks = sa.select(
        sa.literal(job_id), col(RunRow.request_id), sa.literal(TaskState.WAITING.value)
    ).where(*unresumed(order.filter, _ACCIDENTS))
    session.exec(sa.insert(TaskRow).from_select(["job_id", "request_id", "state"], tasks))
    return progress(session, job_id)


def next_due(session: Session) -> datetime | None:
    query = select(JobRow.due_at).where(col(JobRow.due_at).is_not(None))
    return session.exec(query.order_by(col(JobRow.due_at)).limit(1)).first()


def take_batch(session: Session) -> Batch | None:
    """The job's row is locked meanwhile, so its rate holds for all processes together."""
    now = datetime.now(UTC)
    due = select(JobRow).where(col(JobRow.due_at) <= now).order_by(col(JobRow.due_at))
    if (job := session.exec(due.limit(1).with_for_update(skip_locked=True)).first()) is None:
        return None
    order = BulkResume.model_validate_json(job.order)
    rate = math.inf if order.dry_run else order.rate
    waiting = select(TaskRow).where(*_in_state(job.id, TaskState.WAITING))
    free = waiting.where(col(TaskRow.held_until).is_(None) | (col(TaskRow.held_until) < now))
    size = math.ceil(min(rate * _BATCH_S, _LARGEST_BATCH))
    tasks = session.exec(free.order_by(TaskRow.request_id).limit(size)).all()
    for task in tasks:
        task.held_until = now + HOLD
    job.due_at = now + timedelta(seconds=len(tasks) / rate if tasks else _BATCH_S)
    if not session.exec(waiting.limit(1)).first():
        job.due_at = None
    return Batch(job.id, job.actor, order, [task.request_id for task in tasks])


def finish(session: Session, job_id: str, results: Mapping[str, Refusal | None]) -> None:
    for request_id, refusal in results.items():
        task = session.get_one(TaskRow, (job_id, request_id))
        task.state = TaskState.REFUSED if refusal else TaskState.ACCEPTED
        if refusal:
            task.code, task.node_id, task.detail = refusal.code, refusal.node_id, refusal.detail


def stop(session: Session, job_id: str, actor: str) -> ResumeJob:
    """A batch that is under way goes on, and is counted when it ends."""
    _job(session, job_id, for_update=True).due_at = None
    statement = update(TaskRow).where(*_in_state(job_id, TaskState.WAITING))
    count = session.exec(statement.values(state=TaskState.STOPPED.value)).rowcount
    job = progress(session, job_id)
    if count and not job.dry_run:
        about = Subject(job.filter.flow)
        record_event(session, Kind.STOP_RESUMES, actor, about, job=job_id, count=count)
    return job


def progress(session: Session, job_id: str) -> ResumeJob:
    job = _job(session, job_id)
    order = BulkResume.model_validate_json(job.order)
    by_state = select(TaskRow.state, func.count()).where(TaskRow.job_id == job_id)
    counts = Counter(dict(session.exec(by_state.group_by(TaskRow.state)).all()))
    refused = select(TaskRow).where(*_in_state(job_id, TaskState.REFUSED))
    shown = session.exec(refused.order_by(TaskRow.request_id).limit(_REFUSALS_SHOWN))
    return ResumeJob(
        **dict(order),
        **{state.value: counts[state] for state in TaskState},
        id=job.id,
        created_at=job.created_at,
        created_by=job.actor,
        total=counts.total(),
        refusals=[Refusal.model_validate(it, from_attributes=True) for it in shown],
        outcomes={} if order.dry_run else _outcomes(session, job_id),
    )


def _outcomes(session: Session, job_id: str) -> dict[RunStatus, int]:
    query = (
        select(RunRow.status, func.count())
        .select_from(TaskRow)
        .join(LinkRow, col(LinkRow.resumed_from) == TaskRow.request_id)
        .outerjoin(RunRow, col(RunRow.request_id) == LinkRow.resumed_by)
        .where(*_in_state(job_id, TaskState.ACCEPTED))
        .group_by(RunRow.status)
    )
    outcomes: Counter[RunStatus] = Counter()
    for status, count in session.exec(query):
        outcomes[RunStatus(status or RunStatus.RUNNING)] += count  # Or not listed yet.
    return outcomes


def _in_state(job_id: str, state: TaskState) -> list[sa.ColumnElement[bool]]:
    return [col(TaskRow.job_id) == job_id, col(TaskRow.state) == state.value]


def _job(session: Session, job_id: str, for_update: bool = False) -> JobRow:
    if job := session.get(JobRow, job_id, with_for_update=for_update or None):
        return job
    raise not_found("No bulk resume has that id.")


def _delete_older(session: Session, cutoff: datetime) -> None:
    is_old = sa.and_(col(JobRow.created_at) < cutoff, col(JobRow.due_at).is_(None))
    session.exec(delete(TaskRow).where(col(TaskRow.job_id).in_(select(JobRow.id).where(is_old))))
    session.exec(delete(JobRow).where(is_old))
