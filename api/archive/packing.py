"""From a run's record to the rows that keep it, and back."""

import secrets
import threading
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

from cachetools import cached

from api.archive.announcing import ClosedRun
from api.audit.canonical import canonical, digest
from api.audit.events import Kind
from api.audit.parts import Part
from api.audit.tables import EventRow
from dagdefs.erasure import TraceValues, ending_in, skeleton_of, values_of, with_values
from dagdefs.masking import masked
from dagdefs.model import Model
from dagdefs.plan_cache import plan_cache, unpack_plan
from dagdefs.record import RunRecord
from dagdefs.trace import Answer, Failure, NodeData, Request, Signal, Trace
from dagdefs.values import Json, load_model

Row = dict[str, Any]

_SEARCHED_CHARS = 255
_ONLY_IN_THE_LIST = ("caller", "parent_id", "started_at", "closed_at", "total_ms", "is_compensated")


class _Payloads(Model):
    request: Request = Request()
    nodes: dict[str, NodeData] = {}
    signals: tuple[Signal, ...] = ()
    earlier_sub_runs: tuple[str, ...] = ()


@dataclass(frozen=True)
class Entry:
    """One execution, ready to be written. While it is open, it has only its line in the list."""

    run: Row
    event: Row | None = None
    plan: bytes = b""
    parts: list[Row] = field(default_factory=list)
    branches: list[str] = field(default_factory=list)
    closed: ClosedRun | None = None

    @property
    def size(self) -> int:
        return self.event["size"] if self.event else 0


def pack(record: RunRecord) -> Entry:
    shown = masked(record)
    run = _line(shown)
    if record.ending is None:
        return Entry(run)
    plan, plan_hash = _stored_plan(record.plan.packed)
    parts: list[Row] = [
        {"name": name, "salt": secrets.token_bytes(16), "data": data}
        for name, data in _parts(shown, record).items()
    ]
    trace = canonical(skeleton_of(record.trace, record.plan).model_dump(mode="json"))
    hashes = {part["name"]: digest(part["data"], part["salt"]) for part in parts}
    event = {name: it for name, it in run.items() if name not in _ONLY_IN_THE_LIST} | {
        "kind": Kind.RUN.value,
        "at": run["closed_at"],
        "actor": record.caller,
        "digest": record.plan.digest,
        "plan_hash": plan_hash,
        "part_hashes": canonical(hashes).decode(),
        "composite_trace": trace.decode(),
        "size": len(trace) + sum(len(part["data"]) for part in parts),
    }
    branches = [searchable(f"{node}:{port}") for node, port in record.trace.branch_taken.items()]
    return Entry(run, event, plan, parts, branches, ClosedRun.of(record))


def unpack(event: EventRow, plan: bytes, parts: Mapping[str, bytes]) -> RunRecord:
    """A part that is not given reads as it would once erased."""
    assert event.composite_trace
    assert event.execution_id
    trace = Trace.model_validate_json(event.composite_trace)
    if values := parts.get(Part.VALUES):
        trace = with_values(trace, TraceValues.model_validate_json(values))
    ending = ending_in(trace)
    if answer := parts.get(Part.ANSWER):
        ending = ending.model_copy(update={"answer": load_model(Answer, answer)})
    payloads = load_model(_Payloads, parts.get(Part.PAYLOADS, b"{}"))
    return RunRecord(
        execution_id=event.execution_id,
        plan=unpack_plan(plan),
        request=payloads.request,
        trace=trace,
        ending=ending,
        data=payloads.nodes,
        caller=event.actor,
        is_erased=values is None,
        signals=payloads.signals,
        earlier_sub_runs=payloads.earlier_sub_runs,
    )


def failure_columns(error: Failure | None) -> Row:
    return {"failed_node": error and error.node_id, "error_code": error and searchable(error.code)}


def searchable(text: str) -> str:
    """PostgreSQL can neither hold a NUL nor index a long text."""
    return text.replace("\0", "")[:_SEARCHED_CHARS]


def _line(record: RunRecord) -> Row:
    trace = record.trace
    return failure_columns(trace.error) | {
        "request_id": trace.request_id,
        "execution_id": record.execution_id,
        "caller": record.caller,
        "parent_id": trace.parent and trace.parent.request_id,
        "flow": trace.flow,
        "version": trace.version,
        "status": trace.status.value,
        "started_at": trace.started_at,
        "closed_at": record.ending and trace.started_at + timedelta(milliseconds=trace.total_ms),
        "total_ms": trace.total_ms,
        "business_key": trace.business_key,
        "is_compensated": any(it.compensation and it.compensation.sub_runs for it in trace.nodes),
    }


def _parts(shown: RunRecord, whole: RunRecord) -> dict[str, bytes]:
    parts = {part.value: data for part, data in _encoded(shown).items()}
    unmasked = {} if shown is whole else _encoded(whole)
    return parts | {part.unmasked: data for part, data in unmasked.items() if data != parts[part]}


def _encoded(record: RunRecord) -> dict[Part, bytes]:
    models: dict[Part, Model | None] = {
        Part.VALUES: values_of(record.trace),
        Part.ANSWER: record.ending.answer if record.ending else None,
        Part.PAYLOADS: _Payloads.model_construct(
            request=record.request,
            nodes=record.data,
            signals=record.signals,
            earlier_sub_runs=record.earlier_sub_runs,
        ),
    }
    return {part: canonical(_as_json(model)) for part, model in models.items() if model}


def _as_json(model: Model) -> Json:
    return model.model_dump(exclude_defaults=True)


@cached(plan_cache(lambda stored: stored[0]), lock=threading.Lock())
def _stored_plan(packed: bytes) -> tuple[bytes, str]:
    data = canonical(unpack_plan(packed).model_dump(mode="json", exclude_unset=True))
    return data, digest(data)
