"""Drives the scheduler from workflow code.

Replies are taken one at a time, in the order in which they came. How Temporal batches them differs
between a run and its replay, so nothing here may depend on that.
"""

import asyncio
from collections import deque
from datetime import datetime, timedelta
from itertools import islice

from temporalio import workflow

from dagdefs import limits
from dagdefs.calls import DECLINED, KEY_MISSING, WITHDRAWN, WORKER_LOST, Call, Effect
from dagdefs.definition import Mode
from dagdefs.graph import Graph
from dagdefs.nodes.contract import Reply
from dagdefs.outcomes import Abort, Outcome, StartTimer, Undoing
from dagdefs.scheduler import Event, Scheduler
from dagdefs.subruns import Child
from dagdefs.trace import Failure, RunStatus, out_of_time
from workflows.captions import Caption, Progress
from workflows.dispatch import Dispatcher
from workflows.flights import Flight, timer, unsent
from workflows.journal import Journal
from workflows.messages import RunInput, RunResult
from workflows.signals import Mailbox

# Past either of these the run rests on a timer, which ends its workflow task. A task must be quick,
# and Temporal terminates a run whose commands pass 4 MiB in one.
_STEPS_BETWEEN_RESTS = 400_000
_BYTES_BETWEEN_RESTS = 5 * limits.MIB // 2
# Local reads are withdrawn this long after the flow's timeout, so that the run sees it has passed.
_OVERSHOOT_MS = 20
_READS_AT_ONCE = 50
# While local reads hold a task open, no cancellation gets in and no timer starts.
_LONG_HOLD = timedelta(milliseconds=250)

_HISTORY_FULL = Failure(
    code="too_large",
    message=f"The run's history is over the limit of {limits.HISTORY_EVENTS} events "
    f"or {limits.in_mib(limits.HISTORY_BYTES)}.",
)


def _is_write(event: Event) -> bool:
    return isinstance(event, Child) or (isinstance(event, Call) and event.effect is not Effect.READ)


class Driver:
    def __init__(self, run: RunInput, graph: Graph) -> None:
        self._run = run
        self._graph = graph
        self._definition = graph.plan.definition
        self._scheduler = Scheduler(graph, run.request_id, run.request, run.resumption, run.seed)
        self._mailbox = Mailbox(self._scheduler)
        self._journal = Journal(run, graph)
        self._dispatcher = Dispatcher(run, graph.plan, self._journal)
        self._progress = Progress(len(graph.vertices))
        self._backlog: deque[Event] = deque()
        self._flights: dict[str, Flight] = {}
        self._arrivals: deque[Flight] = deque()
        self._aborted: set[str] = set()
        self._reads_locally = False
        self._may_read_locally = self._definition.mode is Mode.EXPRESS
        self._held_since: datetime | None = None
        self._stopped = False
        self._rest: asyncio.Task[None] | None = None
        self._rested_at = (0, 0)
        self._alarm: asyncio.Task[None] | None = None

    async def run(self) -> RunResult:
        if self._graph.by_signal:
            self._mailbox.open()
        while True:
            self._work()
            self._note_business_key()
            workflow.set_current_details(self._progress.markdown())
            if not self._backlog and self._scheduler.ending():
                return self._result()
            # While a local activity runs the task goes on, and one page will do for all of it.
            if self._task_ends() and self._journal.has_news:
                self._journal.flush()
            await self._wait()

    def _result(self) -> RunResult:
        """A failure is kept readable, and a sub-run's result small."""
        handover = self._scheduler.handover()
        if handover.ending.has_succeeded and self._run.parent is None:
            return RunResult.of(self._run, handover, self._journal.turn_page())
        self._journal.flush()
        return RunResult.of(self._run, handover)

    def _work(self) -> None:
        self._rest, self._mailbox.has_news = None, False
        self._stop_if_due()
        while not self._is_tired():
            if self._backlog or self._fill_backlog():
                if self._could_miss_a_cancel(self._backlog[0]):
                    break
                self._carry_out(self._backlog.popleft())
            elif self._arrivals:
                self._deliver(self._arrivals.popleft())
            else:
                return
        self._rested_at = self._scheduler.work, self._dispatcher.bytes
        self._rest = asyncio.create_task(workflow.sleep(0.001, summary=Caption("rest")))

    def _is_tired(self) -> bool:
        steps, size = self._rested_at
        return (
            self._scheduler.work - steps > _STEPS_BETWEEN_RESTS
            or self._dispatcher.bytes - size > _BYTES_BETWEEN_RESTS
        )

    def _task_ends(self) -> bool:
        return bool(self._rest) or not any(flight.is_local for flight in self._flights.values())

    def _is_held_long(self) -> bool:
        return self._held_since is not None and workflow.now() - self._held_since > _LONG_HOLD

    def _could_miss_a_cancel(self, event: Event) -> bool:
        """A write that would leave at the end of a long task waits for the next one instead."""
        if not (self._held_since and _is_write(event)):
            return False
        return self._is_held_long() or not self._task_ends()

    def _note_business_key(self) -> None:
        if self._journal.business_key is None and (key := self._scheduler.ledger.business_key()):
            self._journal.note_business_key(key)

    async def _wait(self) -> None:
        if self._held_since and self._task_ends():
            self._end_hold()
        if self._alarm is None and (left := self._ms_left()) is not None and left > 0:
            alarm = workflow.sleep(left / 1000, summary=Caption("timeout_ms"))
            self._alarm = asyncio.create_task(alarm)
        while True:
            try:
                return await workflow.wait_condition(self._has_work)
            except asyncio.CancelledError:
                # Wait once more, so that the replies of this same task are in before any abort.
                if workflow.cancellation_reason() is None:
                    raise

    def _end_hold(self) -> None:
        """An alarm that was set before the hold would only begin now, and so ring late."""
        if self._alarm and self._is_held_long():
            self._alarm.cancel()
            self._alarm = None
        self._held_since = None

    def _has_work(self) -> bool:
        if self._rest:
            return self._rest.done()
        return bool(self._arrivals or self._mailbox.has_news or self._due_stop())

    # Stopping early

    def _ms_left(self) -> int | None:
        if self._definition.timeout_ms is None:
            return None
        if self._alarm and self._alarm.done():
            return 0
        elapsed = workflow.now() - workflow.info().workflow_start_time
        return self._definition.timeout_ms - elapsed // timedelta(milliseconds=1)

    def _due_stop(self) -> tuple[RunStatus, Failure | None] | None:
        info = workflow.info()
        if self._stopped:
            return None
        if workflow.cancellation_reason() is not None:
            return RunStatus.CANCELLED, None
        if (left := self._ms_left()) is not None and left <= 0:
            return RunStatus.TIMED_OUT, out_of_time(self._definition.timeout_ms)
        if (
            info.get_current_history_length() + self._scheduler.events_to_undo()
            > limits.HISTORY_EVENTS
            or info.get_current_history_size() > limits.HISTORY_BYTES
        ):
            return RunStatus.FAILED, _HISTORY_FULL
        return None

    def _stop_if_due(self) -> None:
        if due := self._due_stop():
            self._stopped = True
            if self._arrivals and self._arrivals[0].is_local:
                self._keep_timely_reads(self._arrivals[0])
            self._scheduler.stop(*due)

    def _keep_timely_reads(self, flight: Flight) -> None:
        """They ended in time, and only arrive now because others in their activity did not."""
        replies = dict(zip(flight.node_ids, flight.replies(), strict=True))
        timely = [node_id for node_id, reply in replies.items() if reply.failure != WITHDRAWN]
        for node_id in timely if len(timely) < len(replies) else ():
            del self._flights[node_id]
            self._scheduler.deliver(node_id, replies[node_id])

    # Carrying out the scheduler's events

    def _fill_backlog(self) -> bool:
        while not self._is_tired() and (event := self._scheduler.next_event()):
            self._backlog.append(event)
            self._progress.note(event)
        calls = [event for event in self._backlog if isinstance(event, Call | Child)]
        # A local activity would hold a write back, as it does every other command of its task.
        self._reads_locally = (
            self._may_read_locally
            and not any(map(_is_write, calls))
            and not (calls and any(flight.is_write for flight in self._flights.values()))
        )
        return bool(self._backlog)

    def _carry_out(self, event: Event) -> None:
        match event:
            case Outcome():
                self._journal.note_outcome(event)
            case Undoing():
                self._journal.note_undoing(event)
            case Child() if not self._stopped or (event.plan.batch and event.plan.batch.undoes):
                self._watch(self._dispatcher.start_child(event))
            case Call() | Child() if self._stopped:
                self._watch(unsent(event.node_id))
            case Call() if self._reads_locally:
                self._held_since = self._held_since or workflow.now()
                reads = [event, *self._layer_mates()]
                self._watch(self._dispatcher.start_locally(reads, self._ms_for_reads()))
            case Call():
                self._watch(self._dispatcher.start(event))
            case StartTimer(node_id, ms):
                self._watch(timer(node_id, ms))
            case Abort(node_id, awaited):
                self._aborted.add(node_id)
                flight = self._flights[node_id] if awaited else self._flights.pop(node_id)
                is_shared = any(self._flights.get(other) is flight for other in flight.node_ids)
                if awaited or not is_shared:
                    (flight.withdraw or flight.pending.cancel)()

    def _layer_mates(self) -> list[Call]:
        """Takes the calls that the next layer would wait for anyway out of the backlog."""
        if not self._graph.waits_for_layers:
            return []
        calls = (event for event in self._backlog if isinstance(event, Call))
        mates = list(islice(calls, _READS_AT_ONCE - 1))
        taken = set(map(id, mates))
        self._backlog = deque(event for event in self._backlog if id(event) not in taken)
        return mates

    def _ms_for_reads(self) -> int | None:
        """A local activity holds the alarm back too, so it must give up by itself."""
        return None if (left := self._ms_left()) is None else max(left, 0) + _OVERSHOOT_MS

    def _watch(self, flight: Flight) -> None:
        self._flights |= dict.fromkeys(flight.node_ids, flight)
        flight.pending.add_done_callback(lambda _: self._arrivals.append(flight))

    def _deliver(self, flight: Flight) -> None:
        for node_id, reply in zip(flight.node_ids, flight.replies(), strict=True):
            if self._flights.get(node_id) is flight:
                del self._flights[node_id]
                if flight.is_local and reply.failure and reply.failure.code == WORKER_LOST.code:
                    self._may_read_locally = False  # They would stay on the one that is stopping.
                self._take(node_id, flight, reply)

    def _take(self, node_id: str, flight: Flight, reply: Reply) -> None:
        """A call that a worker hands back is no fault of the node's, and costs it no attempt."""
        call = flight.calls.get(node_id)
        if call is None or reply.failure not in (KEY_MISSING, DECLINED):
            self._scheduler.deliver(node_id, reply)
        elif node_id in self._aborted:
            self._scheduler.deliver(node_id, Reply(failure=WITHDRAWN))
        elif reply.failure == KEY_MISSING:
            self._watch(self._dispatcher.start_later(call))
        else:
            self._may_read_locally = self._reads_locally = False
            self._dispatcher.take_back(call)
            self._backlog.append(call)
