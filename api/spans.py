"""OpenTelemetry spans for the request that starts a run, and for the run."""

import contextlib
import random
from collections.abc import Iterator, Mapping
from contextvars import ContextVar
from datetime import datetime

from opentelemetry.trace import SpanKind, Tracer

from activities.spans import W3C, call_attributes, end_span, headers_for, run_span_id, under_run
from dagdefs.trace import Attempt, Trace

_WANTED_SPAN_ID: ContextVar[int | None] = ContextVar("wanted_span_id", default=None)


def next_span_id() -> int:
    """For the tracer's id generator, which is the only way to choose a span's id."""
    return _WANTED_SPAN_ID.get() or random.getrandbits(64) or 1


@contextlib.contextmanager
def start_span(
    tracer: Tracer | None, flow: str, request_id: str, headers: Mapping[str, str]
) -> Iterator[dict[str, str]]:
    """Gives the trace context for the run to keep."""
    if tracer is None:
        yield {}
        return
    attributes = {"tracewalk.request_id": request_id, "tracewalk.flow": flow}
    span = tracer.start_span(f"start {flow}", W3C.extract(headers), SpanKind.SERVER, attributes)
    error: str | None = "unavailable"
    try:
        yield headers_for(span)
        error = None
    finally:
        end_span(span, error)


def write_run_span(tracer: Tracer, trace: Trace, trace_context: Mapping[str, str]) -> None:
    attributes: dict[str, str | int] = {
        "tracewalk.request_id": trace.request_id,
        "tracewalk.flow": trace.flow,
        "tracewalk.version": trace.version,
        "tracewalk.status": trace.status.value,
    }
    if trace.error and trace.error.node_id:
        attributes["tracewalk.failed_node"] = trace.error.node_id
    wanted = _WANTED_SPAN_ID.set(run_span_id(trace.request_id))
    parent, began = W3C.extract(trace_context), _ns(trace.started_at)
    span = tracer.start_span(f"run {trace.flow}", parent, attributes=attributes, start_time=began)
    _WANTED_SPAN_ID.reset(wanted)
    error = trace.error.code if trace.error else None
    end_span(span, error, _ns(trace.started_at, trace.total_ms))


def write_call_span(
    tracer: Tracer, trace: Trace, trace_context: Mapping[str, str], node_id: str, attempt: Attempt
) -> None:
    span = tracer.start_span(
        f"call {node_id}",
        under_run(trace.request_id, trace_context),
        SpanKind.CLIENT,
        call_attributes(trace.request_id, trace.flow, node_id, attempt.adapter or ""),
        start_time=_ns(attempt.started_at),
    )
    end_span(span, attempt.error, _ns(attempt.started_at, attempt.duration_ms or 0))


def _ns(at: datetime, later_ms: int = 0) -> int:
    return round(at.timestamp() * 1e6) * 1000 + later_ms * 1_000_000
