"""The callbacks that are owed. Each function is one transaction's work, or a part of one."""

import random
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from sqlalchemy import ColumnElement
from sqlmodel import Session, col, select

from api.archive.tables import RunRow
from api.audit.events import Kind, Subject, record_event
from api.callbacks.tables import CallbackRow, CallbackState
from api.flows.tables import VersionRow
from api.store.database import insert
from dagdefs.calls import CallFailure
from dagdefs.definition import Callback
from dagdefs.plan import Plan

_SOONEST = timedelta(seconds=1)
_LATEST = timedelta(hours=1)
_NEVER_AGAIN = "http_410"


def add(session: Session, execution_id: str, run: RunRow, callback: Callback) -> None:
    """In the transaction that archives the run, so that no crash comes between them."""
    if run.parent_id:  # A sub-run answers to its parent.
        return
    now = datetime.now(UTC)
    about = run.model_dump(include={"request_id", "caller", "flow", "version"})
    row = CallbackRow(id=execution_id, **about, **dict(callback), created_at=now, due_at=now)
    session.exec(insert(session, CallbackRow).values(row.model_dump()).on_conflict_do_nothing())


def add_for_lost(session: Session, run: RunRow) -> None:
    """Its plan went with its history, but its version is still stored."""
    version = session.get(VersionRow, (run.flow, run.version))
    if version and (callback := Plan.model_validate_json(version.plan).definition.callback):
        add(session, run.execution_id or run.request_id, run, callback)


def adapters_with_work(session: Session) -> Sequence[str]:
    return session.exec(select(CallbackRow.adapter).where(*_is_due()).distinct()).all()


def claim(session: Session, adapter: str, most: int, hold: timedelta) -> Sequence[CallbackRow]:
    """No other process takes them until `hold` has passed."""
    query = select(CallbackRow).where(CallbackRow.adapter == adapter, *_is_due())
    query = query.order_by(col(CallbackRow.due_at)).limit(most).with_for_update(skip_locked=True)
    rows, now = session.exec(query).all(), datetime.now(UTC)
    for row in rows:
        row.attempts += 1
        row.due_at, row.last_attempt_at, row.tried_since = now + hold, now, row.tried_since or now
    return rows


def release(session: Session, claimed: CallbackRow) -> None:
    if row := _still_held(session, claimed):
        row.due_at = datetime.now(UTC)


def note_delivered(session: Session, claimed: CallbackRow) -> None:
    row = session.get(CallbackRow, claimed.id, with_for_update=True)
    if row and row.state != CallbackState.DELIVERED:
        row.code = row.detail = None
        _close(session, row, CallbackState.DELIVERED)


def note_failed(
    session: Session, claimed: CallbackRow, failure: CallFailure, patience: timedelta
) -> bool:
    """Gives whether it was given up on. The wait is as long as the trouble, so it doubles."""
    if not (row := _still_held(session, claimed)):
        return False
    now = datetime.now(UTC)
    since = row.tried_since or now
    row.code, row.detail = failure.code, failure.message
    if now - since >= patience or failure.code == _NEVER_AGAIN:
        _close(session, row, CallbackState.GIVEN_UP)
        return True
    wait = min(max(now - since, _SOONEST), _LATEST) * random.uniform(0.8, 1)
    asked = timedelta(milliseconds=failure.retry_after_ms or 0)
    row.due_at = min(now + max(wait, asked), since + patience)
    return False


def _is_due() -> tuple[ColumnElement[bool], ...]:
    is_pending = col(CallbackRow.state) == CallbackState.PENDING.value
    return is_pending, col(CallbackRow.due_at) <= datetime.now(UTC)


def _still_held(session: Session, claimed: CallbackRow) -> CallbackRow | None:
    row = session.get(CallbackRow, claimed.id, with_for_update=True)
    return row if row and row.due_at == claimed.due_at else None


def _close(session: Session, row: CallbackRow, state: CallbackState) -> None:
    row.state, row.due_at = state.value, None
    told = row.model_dump(include={"id", "adapter", "state", "attempts", "code"})
    about = Subject(row.flow, row.version, row.request_id)
    record_event(session, Kind.CALLBACK, None, about, **told)
