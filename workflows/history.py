"""Reads a history, whole or partial, into the record of its run. Nothing is evaluated again."""

from collections.abc import Awaitable, Callable, Iterable
from datetime import UTC, datetime, timedelta
from typing import Any

from temporalio.api.common.v1 import Payload
from temporalio.api.failure.v1 import Failure as FailureProto
from temporalio.api.history.v1 import (
    ActivityTaskScheduledEventAttributes,
    HistoryEvent,
    MarkerRecordedEventAttributes,
)
from temporalio.converter import DataConverter
from temporalio.exceptions import ApplicationError, CancelledError

from dagdefs.calls import CallOrder, ReadReport
from dagdefs.plan_cache import unpack_plan
from dagdefs.record import RunRecord
from dagdefs.trace import CANCELLED, Ending, Failure, RunStatus
from dagdefs.values import M, load_model
from workflows.facts import AttemptFacts, RunFacts
from workflows.messages import JOURNAL_KEY, JournalPage, RunInput, RunResult, SignalMessage
from workflows.replies import reply_to

Meter = Callable[[int], Awaitable[None]]
"""Is told the size of each payload, and may hold the reader up before that is parsed."""

_LOCAL_ACTIVITY_MARKER = "core_local_activity"
_EPOCH = datetime.fromtimestamp(0, UTC)


class HistoryReader:
    """Takes a history in any number of pieces, so that a live view reads each event once."""

    def __init__(
        self, converter: DataConverter, execution_id: str, meter: Meter | None = None
    ) -> None:
        self._converter = converter
        self._meter = meter
        self._execution_id = execution_id
        self._scheduled: dict[int, AttemptFacts] = {}
        self._children: set[str] = set()
        self._facts: RunFacts

    async def read(self, events: Iterable[HistoryEvent]) -> None:
        for event in events:
            kind = event.WhichOneof("attributes") or ""
            if not kind.startswith("workflow_task_"):
                at = _EPOCH + timedelta(microseconds=event.event_time.ToMicroseconds())
                await self._read(kind.removesuffix("_event_attributes"), event, at)
                self._facts.latest = at

    def record(self) -> RunRecord:
        return self._facts.record(self._execution_id)

    async def _read(self, kind: str, event: HistoryEvent, at: datetime) -> None:
        details: Any = getattr(event, f"{kind}_event_attributes", None)
        match kind:
            case "workflow_execution_started":
                run, plan = details.input.payloads
                packed = (await self._open(plan)).data
                self._facts = RunFacts(await self._load(RunInput, run), unpack_plan(packed), at)
                self._facts.children = self._children
            case "workflow_properties_modified" if JOURNAL_KEY in details.upserted_memo.fields:
                page = details.upserted_memo.fields[JOURNAL_KEY]
                self._facts.add_page(await self._load(JournalPage, page))
            case "activity_task_scheduled":
                self._scheduled[event.event_id] = await self._attempt(details, at)
            case "activity_task_started":
                self._scheduled[details.scheduled_event_id].started_at = at
            case "activity_task_completed":
                payload = next(iter(details.result.payloads), Payload())
                await self._end(self._scheduled[details.scheduled_event_id], payload, at)
            case "activity_task_failed" | "activity_task_timed_out":
                await self._end(self._scheduled[details.scheduled_event_id], details.failure, at)
            case "activity_task_canceled":
                await self._end(self._scheduled[details.scheduled_event_id], CancelledError(), at)
            case "start_child_workflow_execution_initiated":
                self._children.add(details.workflow_id)
            case "marker_recorded" if details.marker_name == _LOCAL_ACTIVITY_MARKER:
                await self._local_reads(details)
            case "workflow_execution_update_accepted":
                sent = details.accepted_request.input.args.payloads[0]
                self._facts.signals.append((await self._load(SignalMessage, sent)).signal)
            case "workflow_execution_completed":
                result = await self._load(RunResult, details.result.payloads[0])
                if result.journal:
                    self._facts.add_page(result.journal)
                self._facts.ending = result.told()
            case _:
                self._facts.ending = self._facts.ending or await ending_of(event, self._converter)

    async def _attempt(
        self, details: ActivityTaskScheduledEventAttributes, at: datetime
    ) -> AttemptFacts:
        # Another team's activity could have any name and input, but it never has a heartbeat.
        is_ours = bool(details.heartbeat_timeout.ToMilliseconds())
        if is_ours:
            order = await self._load(CallOrder, details.input.payloads[0])
            self._facts.calls[details.activity_id] = order.call
        attempt = self._facts.attempt(details.activity_id, at)
        attempt.is_ours, attempt.started_at = is_ours, at
        return attempt

    async def _local_reads(self, marker: MarkerRecordedEventAttributes) -> None:
        """Reads that were cancelled or lost have no report. The journal lists those."""
        if not marker.HasField("failure"):
            result = await self._load(ReadReport, marker.details["result"].payloads[0])
            for attempt_id, report in result.reports.items():
                self._facts.attempt(attempt_id, report.started_at).take(report)

    async def _end(
        self, attempt: AttemptFacts, end: Payload | FailureProto | BaseException, at: datetime
    ) -> None:
        if isinstance(end, Payload):
            end = await self._open(end)
        elif isinstance(end, FailureProto):
            end = await _open_failure(end, self._converter)
        attempt.reply, report = reply_to(end, attempt.is_ours)
        attempt.ended_at = at
        if report:
            attempt.take(report)

    async def _load(self, model: type[M], payload: Payload) -> M:
        return load_model(model, (await self._open(payload)).data)

    async def _open(self, payload: Payload) -> Payload:
        opened = await _open_payload(payload, self._converter)
        if self._meter:
            await self._meter(len(opened.data))
        return opened


async def ending_of(event: HistoryEvent, converter: DataConverter) -> Ending | None:
    """None unless this is the event that closed its run."""
    match event.WhichOneof("attributes"):
        case "workflow_execution_completed_event_attributes":
            result = event.workflow_execution_completed_event_attributes.result.payloads[0]
            return load_model(RunResult, (await _open_payload(result, converter)).data).told()
        case "workflow_execution_failed_event_attributes":
            failure = event.workflow_execution_failed_event_attributes.failure
            error = await _open_failure(failure, converter)
            if isinstance(error, ApplicationError) and error.details:
                return load_model(RunResult, error.details[0].payload.data).told()
            return _ended(RunStatus.FAILED, "internal_error", "The run failed outside any node.")
        case "workflow_execution_canceled_event_attributes":
            return Ending(status=RunStatus.CANCELLED, error=CANCELLED)
        case "workflow_execution_terminated_event_attributes":
            return _ended(RunStatus.TERMINATED, "terminated", "The run was terminated in Temporal.")
        case "workflow_execution_timed_out_event_attributes":
            return _ended(RunStatus.TIMED_OUT, "timeout", "No worker ended the run in time.")
    return None


def _ended(status: RunStatus, code: str, message: str) -> Ending:
    return Ending(status=status, error=Failure(code=code, message=message))


async def _open_payload(payload: Payload, converter: DataConverter) -> Payload:
    assert converter.payload_codec is not None
    return (await converter.payload_codec.decode([payload]))[0]


async def _open_failure(failure: FailureProto, converter: DataConverter) -> BaseException:
    copy = FailureProto()
    copy.CopyFrom(failure)  # Decoding changes it in place.
    return await converter.decode_failure(copy)
