"""Reads many runs from the archive, a batch at a time."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlmodel import Session, col, select

from api.archive.packing import unpack
from api.archive.tables import PartRow, PlanRow, RunRow
from api.audit.parts import Part
from api.audit.tables import EventRow
from api.trials.recording import sub_run_ids
from api.trials.schemas import BacktestFilters
from api.trials.verdicts import PastRun
from dagdefs import limits
from dagdefs.erasure import TraceValues
from dagdefs.record import RunRecord

_PARTS = [(part.value, part.unmasked) for part in Part]
_LATEST = select(EventRow.id, EventRow.size).join(
    RunRow, col(RunRow.execution_id) == EventRow.execution_id
)
_PAGE = 1_000
_BATCH_RUNS = 250
_BATCH_BYTES = 16 * limits.MIB


class Entry(NamedTuple):
    event_id: int
    size: int


class Stored(NamedTuple):
    event: Any
    plan: bytes
    parts: dict[str, bytes]

    def record(self) -> RunRecord:
        parts = self.parts
        whole = {it: parts.get(unmasked, parts[it]) for it, unmasked in _PARTS if it in parts}
        return unpack(self.event, self.plan, whole)

    def hides_values(self) -> bool:
        return any(unmasked in self.parts for _, unmasked in _PARTS)


def past_run(stored: Stored, fetch: Callable[[list[str]], list[Stored]]) -> PastRun:
    """`fetch` reads its sub-runs, by their request ids."""
    record, hides_values = stored.record(), stored.hides_values()
    sub_runs: dict[str, RunRecord] = {}
    level = [record] if record.plan.has_sub_runs else []
    while ids := [it for run in level for node in run.trace.nodes for it in sub_run_ids(node)]:
        below = [it for at in range(0, len(ids), _PAGE) for it in fetch(ids[at : at + _PAGE])]
        hides_values |= any(it.hides_values() for it in below)
        level = [it.record() for it in below]
        sub_runs |= {run.trace.request_id: run for run in level}
    if not hides_values:
        return PastRun(record, sub_runs)
    shown = TraceValues.model_validate_json(stored.parts.get(Part.VALUES, b"{}"))
    return PastRun(record, sub_runs, shown.evidence)


def choose(session: Session, flow: str, filters: BacktestFilters) -> list[Entry]:
    """The latest execution of each run that matches and is archived, newest first."""
    equal = filters.model_dump(mode="json", include={"version", "status"}, exclude_none=True)
    query = _LATEST.where(*(getattr(RunRow, it) == equal[it] for it in equal), RunRow.flow == flow)
    if filters.since:
        query = query.where(RunRow.started_at >= filters.since)
    if filters.until:
        query = query.where(RunRow.started_at < filters.until)
    newest = query.order_by(col(RunRow.started_at).desc()).limit(filters.limit)
    return [Entry(*row) for row in session.connection().execute(newest)]


def batches(entries: Sequence[Entry]) -> Iterator[list[int]]:
    batch: list[int] = []
    size = 0
    for entry in entries:
        if batch and (len(batch) == _BATCH_RUNS or size + entry.size > _BATCH_BYTES):
            yield batch
            batch, size = [], 0
        batch.append(entry.event_id)
        size += entry.size
    if batch:
        yield batch


def read_by_request(session: Session, ids: list[str], plans: dict[str, bytes]) -> list[Stored]:
    event_ids = session.connection().scalars(_LATEST.where(col(RunRow.request_id).in_(ids)))
    return read(session, list(event_ids), plans)


def read(session: Session, event_ids: list[int], plans: dict[str, bytes]) -> list[Stored]:
    """`plans` keeps those that have been read, by their hashes."""
    names = ("id", "execution_id", "actor", "plan_hash", "composite_trace")
    events = sa.select(*(getattr(EventRow, it) for it in names))
    connection = session.connection()
    by_id = {it.id: it for it in connection.execute(events.where(col(EventRow.id).in_(event_ids)))}
    for new in {event.plan_hash for event in by_id.values()} - plans.keys():
        plans[new] = session.get_one(PlanRow, new).data
    parts: dict[int, dict[str, bytes]] = defaultdict(dict)
    query = select(PartRow.event_id, PartRow.name, PartRow.data)
    for event_id, name, data in connection.execute(
        query.where(col(PartRow.event_id).in_(event_ids))
    ):
        parts[event_id][name] = data
    return [Stored(by_id[it], plans[by_id[it].plan_hash], parts[it]) for it in event_ids]
