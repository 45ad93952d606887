"""The activities that make calls: one attempt at each, through any adapter."""

import asyncio
import contextlib
import logging
from collections import Counter
from collections.abc import Mapping

from opentelemetry.trace import Tracer
from temporalio import activity
from temporalio.exceptions import ApplicationError, ApplicationErrorCategory

from activities.adapter import Adapter, AdapterConfig
from activities.attempt import Attempt
from activities.gate import Gate
from activities.metrics import CallMetrics
from activities.spans import end_span, start_call_span
from dagdefs import limits
from dagdefs.calls import (
    CALL_ACTIVITY,
    READ_ACTIVITY,
    WITHDRAWN,
    Call,
    CallError,
    CallFailure,
    CallOrder,
    CallReport,
    Delivery,
    Order,
    ReadOrder,
    ReadReport,
)

logger = logging.getLogger(__name__)

HEARTBEAT_SECONDS = 2.0


class Caller:
    """A worker's adapters, with the activities that call them."""

    def __init__(
        self,
        configs: Mapping[str, AdapterConfig],
        kinds: Mapping[str, type[Adapter]],
        metrics: CallMetrics | None = None,
        tracer: Tracer | None = None,
    ) -> None:
        self._metrics = metrics
        self._tracer = tracer
        self._adapters = {name: kinds[config.kind](config) for name, config in configs.items()}
        self._gates = {name: Gate(config) for name, config in configs.items()}
        self._reading: Counter[str] = Counter()

    @activity.defn(name=CALL_ACTIVITY)
    async def call(self, order: CallOrder) -> CallReport:
        heartbeat = _Heartbeat()
        try:
            report = await self._attempt(order.call, order)
        finally:
            heartbeat.stop()
        if report.failure:
            raise _failed(report, report.failure)
        return report

    @activity.defn(name=READ_ACTIVITY)
    async def read(self, order: ReadOrder) -> ReadReport:
        """Declines while too many runs wait here, or one slow backend would hold up every flow."""
        run, reports = order.request_id, {}
        if run in self._reading or len(self._reading) < limits.RUNS_READING_LOCALLY:
            self._reading[run] += 1
            try:
                reports = await self._read_all(order)
            finally:
                self._reading[run] -= 1
                if not self._reading[run]:
                    del self._reading[run]
        return ReadReport(request_id=run, inline_bytes=order.inline_bytes, reports=reports)

    def find(self, name: str) -> tuple[Adapter, Gate]:
        if name not in self._adapters:
            message = f"The worker's adapters file has no adapter `{name}`."
            raise CallError("unknown_adapter", message, Delivery.REFUSED)
        return self._adapters[name], self._gates[name]

    async def close(self) -> None:
        await asyncio.gather(*(adapter.close() for adapter in self._adapters.values()))

    async def _read_all(self, order: ReadOrder) -> dict[str, CallReport]:
        now = asyncio.get_running_loop().time()
        deadline = None if order.within_ms is None else now + order.within_ms / 1000
        attempts = {
            attempt_id: asyncio.create_task(self._attempt(call, order, deadline))
            for attempt_id, call in order.calls.items()
        }
        # A cancellation reaches each attempt, which reports a lost worker or raises it again.
        with contextlib.suppress(asyncio.CancelledError):
            await asyncio.gather(*attempts.values(), return_exceptions=True)
        return {attempt_id: attempt.result() for attempt_id, attempt in attempts.items()}

    async def _attempt(self, call: Call, order: Order, deadline: float | None = None) -> CallReport:
        """Counted and traced, even if it is cancelled."""
        attempt, span = Attempt(call), start_call_span(self._tracer, order, call)
        error: str | None = WITHDRAWN.code
        try:
            report = await self._report(attempt, call, order, deadline)
            error = report.failure.code if report.failure else None
            return report
        finally:
            if self._metrics:
                where = (order.flow, call.node_id, call.adapter)
                self._metrics.count(*where, error, attempt.duration_ms)
            if span:
                end_span(span, error)

    async def _report(
        self, attempt: Attempt, call: Call, order: Order, deadline: float | None
    ) -> CallReport:
        value = failure = None
        try:
            async with asyncio.timeout_at(deadline) as limit:
                value = await attempt.make(*self.find(call.adapter))
        except CallError as error:
            failure = WITHDRAWN if limit.expired() else error.failure
            _log_failure(order, call, failure)
        return CallReport(
            request_id=order.request_id,
            inline_bytes=order.inline_bytes,
            started_at=attempt.started_at,
            duration_ms=attempt.duration_ms,
            value=value,
            failure=failure,
        )


class _Heartbeat:
    """The first beat comes after a whole interval, so a quick call sends none."""

    def __init__(self) -> None:
        self._schedule()

    def stop(self) -> None:
        self._timer.cancel()

    def _schedule(self) -> None:
        self._timer = asyncio.get_running_loop().call_later(HEARTBEAT_SECONDS, self._beat)

    def _beat(self) -> None:
        activity.heartbeat()
        self._schedule()


def _log_failure(order: Order, call: Call, failure: CallFailure) -> None:
    run = {"request_id": order.request_id, "flow": order.flow}
    where = {"node": call.node_id, "adapter": call.adapter, "code": failure.code}
    logger.warning("A call failed: %s", failure.message, extra=run | where)


def _failed(report: CallReport, failure: CallFailure) -> ApplicationError:
    return ApplicationError(
        failure.message,
        report,
        type=failure.code,
        non_retryable=True,
        category=ApplicationErrorCategory.BENIGN,  # Or the SDK logs a traceback.
    )
