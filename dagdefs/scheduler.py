"""Walks one run through a graph. It does no I/O and reads no clock: its driver does both.

    while (ending := scheduler.ending()) is None:
        while event := scheduler.next_event():
            ...  # Record an Outcome or Undoing. Carry out a Call, Child, StartTimer or Abort.
        scheduler.deliver(node_id, reply)  # Once something has finished.

A node is undecided until its connections have marks, then held if it is a call that must wait its
turn, then running, then settled. It settles exactly once. One that a resumed run reuses settles as
soon as it is decided, so all of those have before any call starts. Once every node has settled, a
run that did not succeed is unwound.
"""

import heapq
from collections import deque
from dataclasses import replace

from dagdefs import limits
from dagdefs.calls import WITHDRAWN, Call
from dagdefs.errors import FlowError
from dagdefs.evidence import Evidence
from dagdefs.execution import Execution, Progress
from dagdefs.graph import Edge, Graph, Vertex
from dagdefs.joins import Mark, State, judge, leaving
from dagdefs.ledger import Ledger
from dagdefs.nodes.contract import Handover, Reply, Result, Sleep, SubRun, Wait
from dagdefs.outcomes import Abort, Outcome, StartTimer, Undoing
from dagdefs.resumption import Resumption
from dagdefs.scope import Notes
from dagdefs.subruns import Child, Lineage
from dagdefs.trace import Ending, Failure, NodeStatus, Request, RunStatus, Signal, SkipReason
from dagdefs.unwinding import Unwinding
from dagdefs.values import too_large

Event = Outcome | Undoing | Call | Child | StartTimer | Abort

RACE_LOST = "race_lost"
_STEPS_PER_NODE = 50


class Scheduler:
    def __init__(
        self,
        graph: Graph,
        request_id: str,
        request: Request,
        resumption: Resumption | None = None,
        seed: str | None = None,
    ) -> None:
        """`seed` is a sub-run's, from its `Child`."""
        seed = seed or (resumption.first_request_id if resumption else request_id)
        self.ledger = Ledger(graph, seed, request, resumption)
        self.work = 0
        """Steps spent so far, the same on every replay. One is about a microsecond."""
        self._graph = graph
        self._lineage = Lineage(request_id, seed, resumption)
        self._unwinding = Unwinding(graph.plan, self._lineage, self.ledger)
        self._reused = resumption.reused if resumption else {}
        self._events: deque[Event] = deque()
        self._marks: dict[Edge, Mark] = {}
        self._verdicts: dict[Vertex, Mark] = {}
        self._unmarked = [len(vertex.inputs) for vertex in graph.vertices]
        self._consumers = [len(vertex.outputs) for vertex in graph.vertices]
        self._race_winners: dict[Vertex, Edge] = {}
        self._unsettled = set(graph.vertices)
        self._decidable = [0]  # Heaps of vertex indexes, so that earlier layers go first.
        self._held: list[int] = []
        self._running: dict[Vertex, Execution] = {}
        self._calls_by_layer: dict[int, int] = {}
        self._winding_down: dict[Vertex, str] = {}
        self._halted = False
        self._bytes = 0

    def next_event(self) -> Event | None:
        """None when nothing more can happen until a reply is delivered."""
        while not self._events:
            if self._decidable:
                self._decide(self._graph.vertices[heapq.heappop(self._decidable)])
            elif self._held and self._has_turn(self._graph.vertices[self._held[0]]):
                self._begin(self._graph.vertices[heapq.heappop(self._held)])
            else:
                return None if self._unsettled else self._unwinding.next_event()
        return self._events.popleft()

    def deliver(self, node_id: str, reply: Reply) -> None:
        vertex = self._graph.by_id[node_id]
        if not self._unsettled:
            self._unwinding.deliver(reply)
        elif vertex in self._winding_down and reply.failure == WITHDRAWN:
            self._cancel(vertex, self._winding_down[vertex])
        elif execution := self._running.get(vertex):
            if isinstance(execution.waiting_on, SubRun):
                self.ledger.note_handover(execution.waiting_on.key)
            self._proceed(execution, execution.advance(reply))

    def check_signal(self, signal: Signal) -> None:
        """Raises FlowError for one that `signal` must not be given."""
        if (vertex := self._graph.by_signal.get(signal.name)) is None:
            raise FlowError("unknown_signal", f"The flow waits for no signal `{signal.name}`.")
        if signal.name in self.ledger.signals:
            raise FlowError("already_signalled", f"The run has had `{signal.name}` already.")
        if vertex not in self._unsettled or vertex.id in self._reused or self._halted:
            raise FlowError("signal_late", f"The run no longer waits for `{signal.name}`.")
        vertex.node.check_signal(signal.payload)

    def signal(self, signal: Signal) -> None:
        """One that comes before its node has begun is kept for it."""
        self.ledger.signals[signal.name] = signal
        if (vertex := self._graph.by_signal[signal.name]) in self._running:
            self._events.append(Abort(vertex.id, awaited=False))
            self.deliver(vertex.id, Reply())

    def stop(self, status: RunStatus, error: Failure | None = None) -> None:
        """End the run early. Nothing new starts, and only writes that have begun will finish."""
        if self._unsettled:
            self.ledger.stop(status, error)
            self._halted = True
            for vertex in list(self._running):
                self._interrupt(vertex, error.code if error else status)

    def events_to_undo(self) -> int:
        """The room that its history must keep, in case it fails once its calls have ended."""
        if not self._graph.plan.has_sub_runs:
            return 0
        running = (it.scope.notes for it in self._running.values() if it.vertex.node.has_sub_runs())
        coming = sum(len(notes.debts) // limits.BATCH_ITEMS + 1 for notes in running)
        return (self.ledger.undo_batches + coming) * limits.UNDO_EVENTS

    def ending(self) -> Ending | None:
        has_ended = not (self._unsettled or self._events) and self._unwinding.is_over()
        return self.ledger.ending() if has_ended else None

    def handover(self) -> Handover:
        """Once it has ended, for its parent."""
        return self._unwinding.handover()

    # Deciding whether a node runs

    def _decide(self, vertex: Vertex) -> None:
        if vertex not in self._unsettled:
            return
        verdict = self._verdicts[vertex] = judge(vertex, self._arrivals(vertex))
        # A race that the halt has cut short was not lost, and must not take the blame.
        is_lost_race = vertex.is_race and verdict.state is State.FAILED
        if is_lost_race and verdict.failure and not self._halted:
            self._fail(vertex, verdict.failure)
        elif verdict.state is not State.LIVE:
            self._skip(vertex, verdict)
        elif vertex.is_call and vertex.id not in self._reused:
            heapq.heappush(self._held, vertex.index)
        else:
            self._begin(vertex)

    def _arrivals(self, vertex: Vertex) -> dict[Edge, Mark]:
        """A race that is won has its winner, and those inputs that are known to be skipped."""
        if (winner := self._race_winners.get(vertex)) is None:
            return {edge: self._marks[edge] for edge in vertex.inputs}
        marks = {edge: self._marks[edge] for edge in vertex.inputs if edge in self._marks}
        return {edge: it for edge, it in marks.items() if edge is winner or it.state is State.DEAD}

    def _live_inputs(self, vertex: Vertex) -> list[Edge]:
        if winner := self._race_winners.get(vertex):
            return [winner]
        return [edge for edge in vertex.inputs if self._marks[edge].state is State.LIVE]

    def _has_turn(self, vertex: Vertex) -> bool:
        calls = self._calls_by_layer
        if not calls or self._halted or vertex not in self._unsettled:
            return True
        if self._graph.waits_for_layers and min(calls) < vertex.layer:
            return False
        return sum(calls.values()) < self._graph.parallel_calls

    # Running it

    def _begin(self, vertex: Vertex) -> None:
        if vertex not in self._unsettled:
            return
        verdict, reused = self._verdicts[vertex], self._reused.get(vertex.id)
        if self._halted and not reused:
            self._skip(vertex, verdict.dead(SkipReason.RUN_FAILED, self.ledger.culprit()))
            return
        live = self._live_inputs(vertex)
        sources = {edge.source.key: edge.source.id for edge in live if edge.is_primary}
        scope = self.ledger.scope_for(vertex, live, verdict.failure)
        execution = self._running[vertex] = Execution(vertex, scope, sources, reused)
        if vertex.is_call:
            self._calls_by_layer[vertex.layer] = self._calls_by_layer.get(vertex.layer, 0) + 1
        self._proceed(execution, execution.advance())

    def _proceed(self, execution: Execution, progress: Progress) -> None:
        vertex = execution.vertex
        self.work += execution.new_work()
        self._bytes += execution.size
        if execution.size and self._bytes > limits.RUN_BYTES:
            progress = too_large("The run's data", limits.RUN_BYTES)
        stopped_by = self._winding_down.get(vertex)
        if isinstance(progress, Result):
            self._succeed(execution, progress)
        elif isinstance(progress, FlowError):
            if stopped_by and progress.code == WITHDRAWN.code:
                self._cancel(vertex, stopped_by)
            else:
                failure = Failure(code=progress.code, message=progress.message, node_id=vertex.id)
                self._fail(vertex, failure, progress.evidence)
        elif stopped_by:
            self._cancel(vertex, stopped_by)
        else:
            self._wait(execution, progress)

    def _wait(self, execution: Execution, wanted: Wait) -> None:
        vertex = execution.vertex
        command: Event
        if isinstance(wanted, SubRun):
            command = self._lineage.child(vertex.id, wanted)
            outcome = Outcome(vertex.id, NodeStatus.RUNNING, sub_run=command.request_id)
            self._events.append(execution.annotated(outcome))
        else:
            command = StartTimer(vertex.id, wanted.ms) if isinstance(wanted, Sleep) else wanted
            if execution.waiting_on is None:
                self._events.append(execution.annotated(Outcome(vertex.id, NodeStatus.RUNNING)))
        execution.waiting_on = wanted
        self._events.append(command)

    # Settling it

    def _succeed(self, execution: Execution, result: Result) -> None:
        vertex = execution.vertex
        mark, status, reason = self._verdicts[vertex], NodeStatus.OK, result.fallback_from
        if reason:
            status = NodeStatus.FALLBACK
        if mark.missing_slots and (policy := vertex.node.on_missing_slots()) != "pass":
            self.ledger.account_for(mark.missing_slots, excused=policy == "allow")
            mark = replace(mark, missing_slots=0)
            if policy == "flag":
                mark.partial_merge = vertex.id
                status, reason = NodeStatus.PARTIAL, SkipReason.SLOT_MISSING
        self.ledger.note_result(vertex, result)
        outcome = Outcome(
            vertex.id,
            status,
            reason=reason,
            message=result.message,
            port=result.port if vertex.is_router else None,
            dropped=result.port is None,
            evidence=result.evidence,
            output=None if execution.echo else result.value,
            echo=execution.echo,
        )
        self._settle(vertex, outcome, mark, result.port)
        if vertex in self._race_winners:
            self._abandon_losers(vertex)

    def _fail(self, vertex: Vertex, failure: Failure, evidence: Evidence | None = None) -> None:
        outcome = Outcome(
            vertex.id,
            NodeStatus.ERROR,
            reason=failure.code,
            caused_by=None if failure.node_id == vertex.id else failure.node_id,
            message=failure.message,
            evidence=evidence,
        )
        self._settle(vertex, outcome, self._verdicts[vertex].failed(failure))
        if not vertex.can_be_caught:
            self.ledger.note_uncaught(failure)
        if self.ledger.must_halt():
            self._halt()

    def _skip(self, vertex: Vertex, mark: Mark) -> None:
        if vertex.node.is_required():
            mark = replace(mark, missing_slots=mark.missing_slots | 1 << vertex.index)
        self.ledger.note_skip(vertex, mark.failure)
        outcome = Outcome(vertex.id, NodeStatus.SKIPPED, mark.reason, mark.caused_by)
        self._settle(vertex, outcome, mark)

    def _cancel(self, vertex: Vertex, reason: str) -> None:
        mark = Mark().dead(SkipReason.RUN_FAILED, self.ledger.culprit())
        self._settle(vertex, Outcome(vertex.id, NodeStatus.CANCELLED, reason), mark)

    def _settle(
        self, vertex: Vertex, outcome: Outcome, mark: Mark, port: str | None = None
    ) -> None:
        self.work += _STEPS_PER_NODE
        self._unsettled.remove(vertex)
        self._winding_down.pop(vertex, None)
        execution = self._running.pop(vertex, None)
        outcome.debts = self.ledger.note_debts(
            vertex, execution.scope.notes if execution else Notes()
        )
        self._events.append(execution.annotated(outcome) if execution else outcome)
        if execution and vertex.is_call:
            self._calls_by_layer[vertex.layer] -= 1
            if not self._calls_by_layer[vertex.layer]:
                del self._calls_by_layer[vertex.layer]
        is_live = mark.state is State.LIVE
        for edge in vertex.outputs:
            self._mark(edge, leaving(edge, mark, port) if is_live else mark)

    def _mark(self, edge: Edge, mark: Mark) -> None:
        target = edge.target
        self._marks[edge] = mark
        self._unmarked[target.index] -= 1
        if target in self._race_winners:
            return
        if target.is_race and mark.state is State.LIVE and self._may_win(edge):
            self._race_winners[target] = edge
        if target in self._race_winners or not self._unmarked[target.index]:
            heapq.heappush(self._decidable, target.index)

    def _may_win(self, edge: Edge) -> bool:
        """A race that is reused goes to the same input again."""
        race = self._reused.get(edge.target.id)
        return race is None or edge.source.key in (race.inputs or ())

    # Stopping what is no longer wanted

    def _halt(self) -> None:
        """After a failure, calls in flight finish, but no timer or sub-run holds the run open."""
        if self._halted:
            return
        self._halted = True
        for vertex, execution in list(self._running.items()):
            self._winding_down.setdefault(vertex, SkipReason.RUN_FAILED)
            if isinstance(execution.waiting_on, Sleep | SubRun):
                self._interrupt(vertex, SkipReason.RUN_FAILED)

    def _interrupt(self, vertex: Vertex, reason: str) -> None:
        execution = self._running.get(vertex)
        if execution:
            self._events.append(Abort(vertex.id, awaited=execution.is_writing()))
        if execution and execution.is_writing():
            self._winding_down.setdefault(vertex, reason)
        else:
            self._cancel(vertex, reason)

    def _abandon_losers(self, race: Vertex) -> None:
        """Walk up from a race that is won, through the nodes that nothing else is waiting for."""
        unwanted = [race]
        while unwanted:
            for source in (edge.source for edge in unwanted.pop().inputs):
                self._consumers[source.index] -= 1
                if not self._consumers[source.index] and source in self._unsettled:
                    self._interrupt(source, RACE_LOST)
                    unwanted.append(source)
