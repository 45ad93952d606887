"""Turns calls into activities: our own, ours run locally, or another team's."""

import asyncio
import functools
from collections import Counter
from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from temporalio import workflow
from temporalio.common import RawValue, RetryPolicy
from temporalio.workflow import ActivityCancellationType

from dagdefs import limits
from dagdefs.calls import (
    CALL_ACTIVITY,
    READ_ACTIVITY,
    AdapterProfile,
    Call,
    CallOrder,
    Effect,
    ReadOrder,
)
from dagdefs.plan import Plan
from dagdefs.subruns import Child
from dagdefs.values import dump_json
from workflows.captions import Caption
from workflows.children import start_child
from workflows.flights import Flight
from workflows.journal import Journal
from workflows.messages import RunInput, activity_id
from workflows.payloads import clear_payload, json_payload, pack
from workflows.replies import replies_to_reads, reply_to

# Attempts are made from workflow code, since Temporal's own retries leave no events behind.
_ONCE = RetryPolicy(maximum_attempts=1)
# Our activity keeps the node's timeout itself, and heartbeats show that its worker is alive.
_BACKSTOP_MS = limits.ADAPTER_WAIT_MS + 60_000
_HEARTBEAT = timedelta(seconds=8)
# Giving up on an unsafe call gains nothing, as it cannot be made again. Give it longer.
_UNSAFE_HEARTBEAT = timedelta(seconds=20)
_COMMAND_BYTES = 600
_LONGEST_PUT_OFF_S = 60


class Dispatcher:
    def __init__(self, run: RunInput, plan: Plan, journal: Journal) -> None:
        self._run = run
        self._plan = plan
        self._journal = journal
        self._attempts: Counter[str] = Counter()
        self._about: dict[str, Any] = {
            "request_id": run.request_id,
            "flow": plan.flow,
            "trace_context": run.trace_context,
        }
        self.bytes = 0
        """The most that its commands so far can weigh."""

    def start(self, call: Call) -> Flight:
        profile = self._plan.adapters.get(call.adapter)
        if profile and profile.task_queue:
            return self._start_outside(call, profile)
        run = self._run
        order = pack(CallOrder(**self._about, inline_bytes=run.inline_bytes, call=call))
        self.bytes += min(order.ByteSize(), run.inline_bytes)
        handle = workflow.start_activity(
            CALL_ACTIVITY,
            RawValue(order),
            heartbeat_timeout=_UNSAFE_HEARTBEAT if call.effect is Effect.UNSAFE else _HEARTBEAT,
            **_options(self._number(call), [call], _BACKSTOP_MS),
        )
        return _flight_of(call, handle)

    def start_child(self, child: Child) -> Flight:
        self.bytes += 2 * self._run.inline_bytes + _COMMAND_BYTES
        return start_child(child, self._run)

    def start_later(self, call: Call) -> Flight:
        """For a call that came back unsent. Another worker may take it, or this one be mended."""
        pause_s = min(0.1 * 2 ** min(self._attempts[call.node_id], 10), _LONGEST_PUT_OFF_S)

        async def later() -> Any:
            await workflow.sleep(pause_s, summary=Caption(f"{call.node_id} (missing_key)"))
            return await self.start(call).pending

        return _flight_of(call, asyncio.create_task(later()))

    def start_locally(self, reads: Sequence[Call], within_ms: int | None) -> Flight:
        """As one local activity, which costs the worker several times what a read does."""
        calls = {self._number(call): call for call in reads}
        inline_bytes = min(self._run.inline_bytes * len(reads), limits.MIB // 2)
        self.bytes += inline_bytes  # Its result is a command of this task.
        self._journal.note_calls(calls)
        order = ReadOrder(
            **self._about, inline_bytes=inline_bytes, calls=calls, within_ms=within_ms
        )
        handle = workflow.start_local_activity(
            READ_ACTIVITY,
            RawValue(json_payload(order.model_dump_json().encode())),  # It never leaves the worker.
            **_options(next(iter(calls)), reads, _BACKSTOP_MS),
        )
        by_node = {call.node_id: call for call in reads}
        read = functools.partial(replies_to_reads, count=len(reads))
        return Flight([*by_node], handle, read, is_local=True, calls=by_node)

    def take_back(self, call: Call) -> None:
        """It was not made, so it goes again under the same id, and is traced as one attempt."""
        self._attempts[call.node_id] -= 1

    def _start_outside(self, call: Call, profile: AdapterProfile) -> Flight:
        inputs = [dump_json(call.args["input"])] if "input" in call.args else []
        self.bytes += sum(map(len, inputs))
        self._journal.note_calls({(attempt := self._number(call)): call})
        handle = workflow.start_activity(
            call.args["name"],
            args=[RawValue(clear_payload(data)) for data in inputs],  # That worker has no key.
            task_queue=profile.task_queue,
            schedule_to_start_timeout=timedelta(milliseconds=profile.wait_ms or _BACKSTOP_MS),
            **_options(attempt, [call], 0),
        )
        # Cancelled, our own activity lets a write finish. This one might drop it half done.
        return Flight(
            [call.node_id],
            handle,
            lambda end: [reply_to(end, False)[0]],
            is_write=True,
            withdraw=lambda: None,
        )

    def _number(self, call: Call) -> str:
        self._attempts[call.node_id] += 1
        self.bytes += _COMMAND_BYTES
        return activity_id(call.node_id, self._attempts[call.node_id])


def _flight_of(call: Call, pending: asyncio.Future[Any]) -> Flight:
    is_write = call.effect is not Effect.READ
    calls = {call.node_id: call}
    return Flight([*calls], pending, lambda end: [reply_to(end, True)[0]], is_write, calls=calls)


def _options(attempt: str, calls: Sequence[Call], slack_ms: int) -> dict[str, Any]:
    longest_ms = max(call.timeout_ms for call in calls)
    summary = ", ".join(map(_summary, calls)).encode()[:200].decode(errors="ignore")
    options = {
        "activity_id": attempt,
        "summary": Caption(summary),
        "result_type": RawValue,
        "retry_policy": _ONCE,
        "start_to_close_timeout": timedelta(milliseconds=longest_ms + slack_ms),
    }
    if calls[0].effect is not Effect.READ:
        options["cancellation_type"] = ActivityCancellationType.WAIT_CANCELLATION_COMPLETED
    return options


def _summary(call: Call) -> str:
    via = f"fallback {call.fallback}, {call.adapter}" if call.fallback else call.adapter
    return f"{call.node_id} ({via})"
