"""OpenTelemetry spans for calls. They hold names and codes, never a URL, a message or a value."""

import hashlib
from collections.abc import Mapping
from contextvars import ContextVar
from types import MappingProxyType

from opentelemetry import trace
from opentelemetry.context import Context
from opentelemetry.trace import NonRecordingSpan, Span, SpanContext, SpanKind, StatusCode, Tracer
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from dagdefs.calls import Call, Order

W3C = TraceContextTextMapPropagator()
TRACE_HEADERS: ContextVar[Mapping[str, str]] = ContextVar("trace", default=MappingProxyType({}))
"""What the current call should send to its backend."""


def run_span_id(request_id: str) -> int:
    """A run's span is written after it has ended, so its calls must be able to work out its id."""
    return int.from_bytes(hashlib.sha256(request_id.encode()).digest()[:8])


def headers_for(span: Span) -> dict[str, str]:
    headers: dict[str, str] = {}
    W3C.inject(headers, trace.set_span_in_context(span))
    return headers


def under_run(request_id: str, trace_context: Mapping[str, str]) -> Context:
    start = trace.get_current_span(W3C.extract(trace_context)).get_span_context()
    run = SpanContext(
        start.trace_id, run_span_id(request_id), True, start.trace_flags, start.trace_state
    )
    return trace.set_span_in_context(NonRecordingSpan(run))


def call_attributes(request_id: str, flow: str, node_id: str, adapter: str) -> dict[str, str]:
    names = {"request_id": request_id, "flow": flow, "node": node_id, "adapter": adapter}
    return {f"tracewalk.{name}": value for name, value in names.items()}


def start_call_span(tracer: Tracer | None, order: Order, call: Call) -> Span | None:
    """A worker that exports nothing still hands the trace on to its backends."""
    if not order.trace_context:
        return None
    parent = under_run(order.request_id, order.trace_context)
    span = trace.get_current_span(parent)
    if tracer:
        attributes = call_attributes(order.request_id, order.flow, call.node_id, call.adapter)
        span = tracer.start_span(f"call {call.node_id}", parent, SpanKind.CLIENT, attributes)
    TRACE_HEADERS.set(headers_for(span))
    return span


def end_span(span: Span, error: str | None, at_ns: int | None = None) -> None:
    if error:
        span.set_attribute("error.type", error)
        span.set_status(StatusCode.ERROR, error)
    span.end(at_ns)
