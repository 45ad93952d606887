"""Drives the scheduler from workflow code.

Replies are taken one at a time, in the order in which they came. How Temporal batches them differs
between a run and its replay, so nothing here may depend on that.
"""

import asyncio
from collections import deque
from datetime import timedelta
from typing import Any

from temporalio import workflow
from temporalio.api.common.v1 import Payload

from dagdefs import limits
from dagdefs.calls import WITHDRAWN, Call, Effect
from dagdefs.definition import Mode
from dagdefs.graph import Graph
from dagdefs.nodes.contract import Reply
from dagdefs.outcomes import Abort, Event, Outcome, StartTimer
from dagdefs.scheduler import Scheduler
from dagdefs.trace import Ending, Failure, RunStatus
from workflows.dispatch import Dispatcher, Flight
from workflows.journal import Journal
from workflows.messages import RunInput
from workflows.replies import reply_to

# Past either of these the run rests on a timer, which ends its workflow task. A task must be quick,
# and Temporal terminates a run whose commands pass 4 MiB in one.
_STEPS_BETWEEN_RESTS = 400_000
_BYTES_BETWEEN_RESTS = 5 * limits.MIB // 2
# Added to a timeout that is cut to fit the flow's, so that the flow's is the one that is seen.
_OVERSHOOT_MS = 20

_HISTORY_FULL = Failure(
    code="too_large",
    message=f"The run's history is over the limit of {limits.HISTORY_EVENTS} events "
    f"or {limits.in_mib(limits.HISTORY_BYTES)}.",
)


class Driver:
    def __init__(self, run: RunInput, graph: Graph) -> None:
        self._definition = graph.plan.definition
        self._scheduler = Scheduler(graph, run.request_id, run.request)
        self._journal = Journal(run)
        self._dispatcher = Dispatcher(run, graph.plan, self._journal)
        self._backlog: deque[Event] = deque()
        self._flights: dict[str, Flight] = {}
        self._timers: dict[str, asyncio.Task[None]] = {}
        self._arrivals: deque[tuple[str, asyncio.Future[Any]]] = deque()
        self._has_write = False
        self._stopped = False
        self._rest: asyncio.Task[None] | None = None
        self._rested_at = (0, 0)
        self._alarm: asyncio.Task[None] | None = None

    async def run(self) -> Ending:
        while True:
            self._work()
            self._write_journal()
            if not self._backlog and (ending := self._scheduler.ending()):
                return ending
            await self._wait()

    def _work(self) -> None:
        self._rest = None
        self._stop_if_due()
        while not self._is_tired():
            if self._backlog or self._fill_backlog():
                self._carry_out(self._backlog.popleft())
            elif self._arrivals:
                self._deliver(*self._arrivals.popleft())
            else:
                return
        self._rested_at = self._scheduler.work, self._dispatcher.bytes
        self._rest = asyncio.create_task(workflow.sleep(0.001, summary="rest"))

    def _is_tired(self) -> bool:
        steps, size = self._rested_at
        return (
            self._scheduler.work - steps > _STEPS_BETWEEN_RESTS
            or self._dispatcher.bytes - size > _BYTES_BETWEEN_RESTS
        )

    def _write_journal(self) -> None:
        if self._journal.business_key is None and (key := self._scheduler.ledger.business_key()):
            self._journal.note_business_key(key)
        # While a local activity runs the task goes on, and one page will do for all of it.
        if self._rest or not any(flight.is_local for flight in self._flights.values()):
            self._journal.flush()

    async def _wait(self) -> None:
        if self._alarm is None and (left := self._ms_left()) is not None and left > 0:
            self._alarm = asyncio.create_task(workflow.sleep(left / 1000, summary="timeout_ms"))
        while True:
            try:
                return await workflow.wait_condition(self._has_work)
            except asyncio.CancelledError:
                # Wait once more, so that the replies of this same task are in before any abort.
                if workflow.cancellation_reason() is None:
                    raise

    def _has_work(self) -> bool:
        return self._rest.done() if self._rest else bool(self._arrivals or self._due_stop())

    # Stopping early

    def _ms_left(self) -> int | None:
        if self._definition.timeout_ms is None:
            return None
        if self._alarm and self._alarm.done():
            return 0
        elapsed = workflow.now() - workflow.info().start_time
        return self._definition.timeout_ms - elapsed // timedelta(milliseconds=1)

    def _due_stop(self) -> tuple[RunStatus, Failure | None] | None:
        info = workflow.info()
        if self._stopped:
            return None
        if workflow.cancellation_reason() is not None:
            return RunStatus.CANCELLED, None
        if (left := self._ms_left()) is not None and left <= 0:
            message = f"The flow did not finish within {self._definition.timeout_ms} ms."
            return RunStatus.TIMED_OUT, Failure(code="timeout", message=message)
        if (
            info.get_current_history_length() > limits.HISTORY_EVENTS
            or info.get_current_history_size() > limits.HISTORY_BYTES
        ):
            return RunStatus.FAILED, _HISTORY_FULL
        return None

    def _stop_if_due(self) -> None:
        if due := self._due_stop():
            self._stopped = True
            self._scheduler.stop(*due)

    # Carrying out the scheduler's events

    def _fill_backlog(self) -> bool:
        while not self._is_tired() and (event := self._scheduler.next_event()):
            self._backlog.append(event)
        if self._backlog and self._definition.mode is Mode.EXPRESS:
            calls = [event for event in self._backlog if isinstance(event, Call)]
            calls += [flight.call for flight in self._flights.values()] if calls else []
            self._has_write = any(call.effect is not Effect.READ for call in calls)
        return bool(self._backlog)

    def _carry_out(self, event: Event) -> None:
        match event:
            case Outcome():
                self._journal.note_outcome(event)
            case Call():
                flight = self._flights[event.node_id] = self._start(event)
                self._watch(event.node_id, flight.handle)
            case StartTimer(node_id, ms):
                timer = asyncio.create_task(workflow.sleep(ms / 1000, summary=node_id))
                self._timers[node_id] = timer
                self._watch(node_id, timer)
            case Abort(node_id) if node_id in self._timers:
                self._timers.pop(node_id).cancel()
            case Abort(node_id, awaited):
                flight = self._flights[node_id] if awaited else self._flights.pop(node_id)
                # Our own activity lets a write finish. Another team's might drop it half done.
                if flight.is_ours or not awaited:
                    flight.handle.cancel()

    def _start(self, call: Call) -> Flight:
        # A local activity holds back the other commands of its task: a write, or the alarm.
        locally = self._definition.mode is Mode.EXPRESS and not self._has_write
        if locally and (left := self._ms_left()) is not None and left < call.timeout_ms:
            call = call.model_copy(update={"timeout_ms": max(left, 0) + _OVERSHOOT_MS})
        return self._dispatcher.start(call, locally)

    def _watch(self, node_id: str, pending: asyncio.Future[Any]) -> None:
        pending.add_done_callback(lambda done: self._arrivals.append((node_id, done)))

    def _deliver(self, node_id: str, done: asyncio.Future[Any]) -> None:
        error = None if done.cancelled() else done.exception()
        if self._timers.pop(node_id, None):
            self._scheduler.deliver(node_id, Reply())
        elif flight := self._flights.pop(node_id, None):
            if done.cancelled():
                reply = Reply(failure=WITHDRAWN)
            else:
                end = error or (done.result().payload if done.result() else Payload())
                reply, _ = reply_to(end, flight.is_ours)
            self._scheduler.deliver(node_id, reply)
