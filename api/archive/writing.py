"""Writes a batch into the archive. Any number of archivers may write the same runs at once."""

from collections.abc import Sequence

import sqlalchemy as sa
from sqlmodel import Session, SQLModel, col, delete, or_, select, update

from api.archive.packing import Entry, Row
from api.archive.tables import BranchRow, PartRow, PlanRow, RunRow, UnreadRow
from api.audit.tables import EventRow
from api.callbacks import outbox
from api.store.database import insert
from dagdefs.trace import RunStatus
from workflows.listing import Execution

_OUTCOME = ("status", "total_ms", "failed_node", "error_code")
_FROM_HISTORY = (*_OUTCOME, "execution_id", "started_at", "business_key", "is_compensated")


def not_yet_kept(session: Session, executions: Sequence[Execution]) -> list[Execution]:
    """Those that are neither archived nor, if they are open, listed."""
    archived, listed = col(EventRow.execution_id), col(RunRow.execution_id)
    ids = [it.execution_id for it in executions]
    kept = set(session.exec(select(archived).where(archived.in_(ids))))
    if open_ids := [it.execution_id for it in executions if it.is_open]:
        kept.update(session.exec(select(listed).where(listed.in_(open_ids))))
    return [it for it in executions if it.execution_id not in kept]


def write_entries(session: Session, entries: Sequence[Entry]) -> list[Entry]:
    """Gives the closed executions that were new to the archive."""
    # Every writer locks its runs first, and in the same order, so none can deadlock.
    entries = sorted(entries, key=lambda it: it.run["request_id"])
    _write_lines(session, entries)
    erased = _keep_erased(session, [it.run["request_id"] for it in entries])
    closed = {it.run["execution_id"]: it for it in entries if it.event}
    added = _add_events(session, list(closed.values()), erased)
    for table, rows in _details(closed, added, erased).items():
        if rows:
            session.connection().execute(sa.insert(table), rows)
    for execution_id in added:
        _owe_callback(session, closed[execution_id])
    done = [it.run["execution_id"] for it in entries]
    session.exec(delete(UnreadRow).where(col(UnreadRow.execution_id).in_(done)))
    return [closed[execution_id] for execution_id in added]


def write_sightings(session: Session, lines: Sequence[Row]) -> None:
    """What the API saw for itself of runs whose history it has not read. History outranks it."""
    statement = insert(session, RunRow)
    upsert = statement.on_conflict_do_update(
        index_elements=["request_id"],
        set_={name: statement.excluded[name] for name in _OUTCOME},
        where=sa.and_(
            col(RunRow.status) == RunStatus.RUNNING.value,
            statement.excluded.status != RunStatus.RUNNING.value,
        ),
    )
    session.connection().execute(upsert, sorted(lines, key=lambda line: line["request_id"]))


def _owe_callback(session: Session, entry: Entry) -> None:
    if entry.closed and entry.closed.callback:
        outbox.add(session, entry.run["execution_id"], RunRow(**entry.run), entry.closed.callback)


def _write_lines(session: Session, entries: Sequence[Entry]) -> None:
    """A run that has closed never reopens, except as another execution."""
    statement = insert(session, RunRow)
    new, closed_at = statement.excluded, col(RunRow.closed_at)
    is_another = col(RunRow.execution_id).is_distinct_from(new.execution_id)
    was_seen_to_end = sa.and_(
        col(RunRow.execution_id).is_(None), col(RunRow.status) != RunStatus.RUNNING.value
    )
    upsert = statement.on_conflict_do_update(
        index_elements=["request_id"],
        set_={name: new[name] for name in _FROM_HISTORY}
        | {"closed_at": sa.func.coalesce(new.closed_at, closed_at)},
        where=sa.case(
            (new.closed_at.is_(None), sa.and_(is_another, ~was_seen_to_end)),
            else_=or_(closed_at.is_(None), closed_at <= new.closed_at),
        ),
    )
    session.connection().execute(upsert, [it.run for it in entries])


def _keep_erased(session: Session, request_ids: list[str]) -> set[str]:
    """A reset must not bring an erased run's data back."""
    statement = (
        update(RunRow)
        .where(col(RunRow.request_id).in_(request_ids), col(RunRow.is_erased))
        .values(business_key=None)
    )
    return set(session.connection().scalars(statement.returning(col(RunRow.request_id))))


def _add_events(session: Session, entries: list[Entry], erased: set[str]) -> dict[str, int]:
    """Gives the id of each new event, by its execution's."""
    events = [
        it.event | {"business_key": None} if it.event["request_id"] in erased else it.event
        for it in entries
        if it.event
    ]
    if not events:
        return {}
    _add_plans(session, {it.event["plan_hash"]: it.plan for it in entries if it.event})
    statement = insert(session, EventRow).on_conflict_do_nothing(index_elements=["execution_id"])
    returning = statement.returning(col(EventRow.execution_id), col(EventRow.id))
    return {row.execution_id: row.id for row in session.connection().execute(returning, events)}


def _add_plans(session: Session, plans: dict[str, bytes]) -> None:
    stored = session.exec(select(PlanRow.hash).where(col(PlanRow.hash).in_(plans)))
    for new in sorted(plans.keys() - set(stored)):
        statement = insert(session, PlanRow).values(hash=new, data=plans[new])
        session.exec(statement.on_conflict_do_nothing())


def _details(
    entries: dict[str, Entry], added: dict[str, int], erased: set[str]
) -> dict[type[SQLModel], list[Row]]:
    parts: list[Row] = []
    branches: list[Row] = []
    for execution_id, event_id in added.items():
        entry = entries[execution_id]
        if entry.run["request_id"] not in erased:
            parts += [part | {"event_id": event_id} for part in entry.parts]
        shared = {name: entry.run[name] for name in ("execution_id", "started_at", "closed_at")}
        branches += [shared | {"branch": branch} for branch in entry.branches]
    return {PartRow: parts, BranchRow: branches}
