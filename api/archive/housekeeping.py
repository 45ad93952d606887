"""Removes what has outlived its use, and checks on runs that have been open for long."""

import functools
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from sqlmodel import Session, col, select

from api.archive.tables import RunRow, UnreadRow
from api.audit.tables import EventRow
from api.runs import idempotency
from api.services import Services
from dagdefs.trace import RunStatus
from workflows.listing import Execution, find_execution

GRACE = timedelta(hours=1)
"""A run's first blob is written before Temporal hears of the run."""
_PAGE = 500


async def tidy(using: Services, grace: timedelta = GRACE) -> None:
    now = datetime.now(UTC)
    while await using.database.write(lambda it: idempotency.expire(it, now - using.key_lifetime)):
        pass
    await _check_open_runs(using, now - grace)
    for request_id in await using.blobs.owners(now - grace):
        if await _is_done_with(using, request_id):
            await using.blobs.delete(request_id)


async def _is_done_with(using: Services, request_id: str) -> bool:
    """While Temporal has any history of a run, it may be read or reset, which needs its blobs."""
    if await find_execution(using.runs, request_id):
        return False
    archived = await using.database.read(lambda session: _executions(session, request_id))
    if archived is None:
        return False
    return not any([await find_execution(using.runs, request_id, it) for it in archived])


def _executions(session: Session, request_id: str) -> Sequence[str | None] | None:
    """Those in the archive. None if the run is known, but neither erased nor wholly archived."""
    run = session.get(RunRow, request_id)
    unread = select(UnreadRow.execution_id).where(UnreadRow.request_id == request_id)
    if (run and not (run.closed_at or run.is_erased)) or session.exec(unread).first():
        return None
    query = select(EventRow.execution_id).where(EventRow.request_id == request_id)
    return session.exec(query.where(col(EventRow.execution_id).is_not(None))).all()


async def _check_open_runs(using: Services, started_before: datetime) -> None:
    """No sweep finds a run that closed and was deleted while every API process was down."""
    after = ""
    while runs := await using.database.read(functools.partial(_open_runs, started_before, after)):
        for run in runs:
            latest = await find_execution(using.runs, run.request_id)
            if latest is None:
                await using.archiver.give_up(Execution(run.request_id, run.execution_id or ""))
            elif not latest.is_open:
                await using.archiver.keep([latest])
        after = runs[-1].request_id


def _open_runs(started_before: datetime, after: str, session: Session) -> Sequence[RunRow]:
    query = select(RunRow).where(
        RunRow.status == RunStatus.RUNNING.value,
        RunRow.started_at < started_before,
        RunRow.request_id > after,
    )
    return session.exec(query.order_by(RunRow.request_id).limit(_PAGE)).all()
