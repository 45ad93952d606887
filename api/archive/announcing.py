"""Counts, logs and traces a run when it enters the archive.

That happens once, however often its workflow was replayed and however many API processes read its
history. It happens also to a run that was terminated, which no workflow code sees.
"""

import logging
from dataclasses import dataclass
from typing import Self

from opentelemetry.trace import Tracer

from api import spans
from api.metrics import Metrics
from dagdefs.definition import Callback
from dagdefs.record import RunRecord
from dagdefs.trace import Attempt, Trace

logger = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class ClosedRun:
    """A record without its payloads, which a batch should not hold on to."""

    trace: Trace
    trace_context: dict[str, str]
    outside_calls: list[tuple[str, Attempt]]
    """By node id, those made by another team's worker, which ours could not count."""
    callback: Callback | None

    @classmethod
    def of(cls, record: RunRecord) -> Self:
        outside = {name for name, it in record.plan.adapters.items() if it.task_queue}
        calls = [
            (node.node_id, attempt)
            for node in (record.trace.nodes if outside else ())
            for attempt in node.attempts or ()
            if attempt.adapter in outside
        ]
        return cls(record.trace, record.trace_context, calls, record.plan.definition.callback)


def announce(run: ClosedRun, metrics: Metrics, tracer: Tracer | None) -> None:
    trace = run.trace
    metrics.count_run(trace)
    for node_id, it in run.outside_calls:
        metrics.calls.count(trace.flow, node_id, it.adapter or "", it.error, it.duration_ms or 0)
    if tracer and run.trace_context:
        spans.write_run_span(tracer, trace, run.trace_context)
        for node_id, attempt in run.outside_calls:
            spans.write_call_span(tracer, trace, run.trace_context, node_id, attempt)
    if trace.error:
        _log_failure(trace, trace.error.node_id, trace.error.code)


def _log_failure(trace: Trace, node_id: str | None, code: str) -> None:
    where = {"request_id": trace.request_id, "flow": trace.flow, "version": trace.version}
    logger.warning("A run ended as %s", trace.status, extra=where | {"node": node_id, "code": code})
