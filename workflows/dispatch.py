"""Turns a call into an activity: our own, the same one run locally, or another team's."""

from collections import Counter
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from temporalio import workflow
from temporalio.common import RawValue, RetryPolicy
from temporalio.workflow import ActivityCancellationType, ActivityHandle

from dagdefs import limits
from dagdefs.calls import CALL_ACTIVITY, AdapterProfile, Call, CallOrder, Effect
from dagdefs.plan import Plan
from dagdefs.values import dump_json
from workflows.journal import Journal
from workflows.messages import RunInput, activity_id
from workflows.payloads import json_payload, pack

# Attempts are made from workflow code, since Temporal's own retries leave no events behind.
_ONCE = RetryPolicy(maximum_attempts=1)
# Our activity keeps the node's timeout itself, and heartbeats show that its worker is alive.
_BACKSTOP = timedelta(milliseconds=limits.ADAPTER_WAIT_MS, minutes=1)
_HEARTBEAT = timedelta(seconds=8)
# Giving up on an unsafe call gains nothing, as it cannot be made again. Give it longer.
_UNSAFE_HEARTBEAT = timedelta(seconds=20)
_COMMAND_BYTES = 600


@dataclass(frozen=True, slots=True)
class Flight:
    handle: ActivityHandle[RawValue | None]
    call: Call
    is_ours: bool
    is_local: bool = False


class Dispatcher:
    def __init__(self, run: RunInput, plan: Plan, journal: Journal) -> None:
        self._run = run
        self._plan = plan
        self._journal = journal
        self._attempts: Counter[str] = Counter()
        self.bytes = 0
        """The most that its commands so far can weigh."""

    def start(self, call: Call, locally: bool) -> Flight:
        self._attempts[call.node_id] += 1
        self.bytes += _COMMAND_BYTES
        options: dict[str, Any] = {
            "activity_id": activity_id(call.node_id, self._attempts[call.node_id]),
            "summary": _summary(call),
            "result_type": RawValue,
            "retry_policy": _ONCE,
            "start_to_close_timeout": timedelta(milliseconds=call.timeout_ms),
        }
        if call.effect is not Effect.READ:
            options["cancellation_type"] = ActivityCancellationType.WAIT_CANCELLATION_COMPLETED
        profile = self._plan.adapters.get(call.adapter)
        if profile and profile.task_queue:
            return self._start_outside(call, profile, options)
        options["start_to_close_timeout"] += _BACKSTOP
        return self._start_local(call, options) if locally else self._start_own(call, options)

    def _order(self, call: Call) -> RawValue:
        run = self._run
        return RawValue(
            pack(CallOrder(request_id=run.request_id, inline_bytes=run.inline_bytes, call=call))
        )

    def _start_own(self, call: Call, options: dict[str, Any]) -> Flight:
        order = self._order(call)
        self.bytes += min(order.payload.ByteSize(), self._run.inline_bytes)
        heartbeat = _UNSAFE_HEARTBEAT if call.effect is Effect.UNSAFE else _HEARTBEAT
        handle = workflow.start_activity(
            CALL_ACTIVITY, order, heartbeat_timeout=heartbeat, **options
        )
        return Flight(handle, call, is_ours=True)

    def _start_local(self, call: Call, options: dict[str, Any]) -> Flight:
        self.bytes += self._run.inline_bytes  # Its result is a command of this task.
        self._journal.note_call(options["activity_id"], call)
        handle = workflow.start_local_activity(CALL_ACTIVITY, self._order(call), **options)
        return Flight(handle, call, is_ours=True, is_local=True)

    def _start_outside(
        self, call: Call, profile: AdapterProfile, options: dict[str, Any]
    ) -> Flight:
        inputs = [dump_json(call.args["input"])] if "input" in call.args else []
        self.bytes += sum(map(len, inputs))
        self._journal.note_call(options["activity_id"], call)
        handle = workflow.start_activity(
            call.args["name"],
            args=[RawValue(json_payload(data)) for data in inputs],
            task_queue=profile.task_queue,
            schedule_to_start_timeout=timedelta(
                milliseconds=profile.wait_ms or limits.ADAPTER_WAIT_MS
            ),
            **options,
        )
        return Flight(handle, call, is_ours=False)


def _summary(call: Call) -> str:
    via = f"fallback {call.fallback}, {call.adapter}" if call.fallback else call.adapter
    return f"{call.node_id} ({via})".encode()[:200].decode(errors="ignore")
