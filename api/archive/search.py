"""Filtered pages of runs and of audit events, newest first."""

import base64
from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple

import sqlalchemy as sa
from pydantic import Field, model_validator
from sqlmodel import Session, col

from api.archive.batches import IS_BATCH
from api.archive.tables import BranchRow, RunRow
from api.audit.canonical import instant
from api.audit.events import Kind
from api.audit.schemas import AuditEvent, EventList
from api.audit.tables import EventRow
from api.errors import ApiError
from api.flows.schemas import MAX_VERSION
from api.parameters import Instant, Term, in_utc
from api.resumes import links
from api.runs.schemas import RunList, RunSummary
from dagdefs.model import Model
from dagdefs.trace import RunStatus


class RunFilters(Model):
    flow: Term | None = None
    version: int | None = Field(None, ge=1, le=MAX_VERSION)
    status: RunStatus | None = None
    since: Instant | None = None
    """At this time or later. Without a zone, UTC."""
    until: Instant | None = None
    """Before this time."""
    failed_node: Term | None = None
    error_code: Term | None = None
    branch: Term | None = Field(None, pattern=r"^\w+:[^\x00]+$", examples=["d1:no"])
    """A router's id and the port that it took, in a run that has ended."""
    business_key: Term | None = None
    limit: int = Field(50, ge=1, le=1000)
    cursor: Term | None = None
    """The `next_cursor` of the page before."""

    @model_validator(mode="before")
    @classmethod
    def _blank_is_no_filter(cls, given: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in given.items() if value != ""}

    def equalities(self) -> dict[str, Any]:
        others = {"since", "until", "branch", "limit", "cursor"}
        return self.model_dump(mode="json", exclude=others, exclude_none=True)


class EventFilters(RunFilters):
    kind: Kind | None = None
    actor: Term | None = None
    request_id: Term | None = None


class _Order(NamedTuple):
    time: Any
    tie_break: Any


def find_runs(session: Session, filters: RunFilters, caller: str | None = None) -> RunList:
    query = _matching(RunRow, RunSummary, filters)
    if filters.flow is None:  # Batches would crowd the list.
        query = query.where(~IS_BATCH)
    if caller is not None:
        query = query.where(col(RunRow.caller) == caller)
    order = _Order(RunRow.started_at, RunRow.request_id)
    if filters.branch:
        query = _that_took(filters.branch, query, RunRow)
        order = _Order(BranchRow.started_at, RunRow.request_id)
    rows, cursor = _page(session, query, order, filters)
    runs = {row["request_id"]: dict(row) for row in rows}
    for link in links.touching(session, runs.keys()):
        runs.get(link.resumed_by, {})["resumed_from"] = link.resumed_from
        if link.has_started:
            runs.get(link.resumed_from, {})["resumed_by"] = link.resumed_by
    shown = [RunSummary.model_validate(run, extra="ignore") for run in runs.values()]
    return RunList(runs=shown, next_cursor=cursor)


def find_events(session: Session, filters: EventFilters) -> EventList:
    query = _matching(EventRow, AuditEvent, filters)
    order = _Order(EventRow.at, EventRow.id)
    if filters.branch:
        query = _that_took(filters.branch, query, EventRow)
        order = _Order(BranchRow.closed_at, EventRow.id)
    rows, cursor = _page(session, query, order, filters)
    return EventList(
        events=[AuditEvent.model_validate(it, extra="ignore") for it in rows], next_cursor=cursor
    )


def _matching(
    table: type[RunRow | EventRow], shown: type[Model], filters: RunFilters
) -> sa.Select[Any]:
    columns = [getattr(table, name) for name in shown.model_fields if name in table.model_fields]
    return sa.select(*columns).filter_by(**filters.equalities())


def _that_took(
    branch: str, query: sa.Select[Any], table: type[RunRow | EventRow]
) -> sa.Select[Any]:
    is_same_run = col(BranchRow.execution_id) == table.execution_id
    return query.join(BranchRow, is_same_run).where(col(BranchRow.branch) == branch)


def _page(
    session: Session, query: sa.Select[Any], order: _Order, filters: RunFilters
) -> tuple[Sequence[sa.RowMapping], str | None]:
    if filters.since:
        query = query.where(order.time >= filters.since)
    if filters.until:
        query = query.where(order.time < filters.until)
    if filters.cursor:
        time, last = _read_cursor(filters.cursor, order)
        query = query.where(order.time <= time, (order.time < time) | (order.tie_break < last))
    query = query.add_columns(order.time.label("_time"), order.tie_break.label("_last"))
    query = query.order_by(order.time.desc(), order.tie_break.desc()).limit(filters.limit + 1)
    rows = session.connection().execute(query).mappings().all()
    page = rows[: filters.limit]
    return page, _cursor_after(page[-1]) if len(rows) > len(page) else None


def _cursor_after(row: sa.RowMapping) -> str:
    return base64.urlsafe_b64encode(f"{instant(row['_time'])} {row['_last']}".encode()).decode()


def _read_cursor(cursor: str, order: _Order) -> tuple[datetime, str | int]:
    try:
        time, last = base64.urlsafe_b64decode(cursor).decode().replace("\0", "").split(" ", 1)
        is_event = order.tie_break is EventRow.id
        return in_utc(datetime.fromisoformat(time)), int(last[:18]) if is_event else last
    except ValueError:
        raise ApiError(
            422, "invalid_input", "`cursor` is not a `next_cursor` of this list."
        ) from None
