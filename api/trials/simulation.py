"""Drives the scheduler in memory, on virtual time, with a scheduler more for each sub-run."""

import heapq
import itertools
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from api.trials.names import TOP, Place
from api.trials.world import Later, Unknown, World
from dagdefs.calls import WITHDRAWN, Call
from dagdefs.errors import FlowError
from dagdefs.graph import Graph
from dagdefs.nodes.contract import Handover, Reply
from dagdefs.outcomes import Abort, Outcome, StartTimer, Undoing
from dagdefs.plan_cache import graph_of
from dagdefs.registry import REGISTRY
from dagdefs.scheduler import Scheduler
from dagdefs.subruns import Child
from dagdefs.trace import (
    CANCELLED,
    Ending,
    Failure,
    NodeStatus,
    Request,
    RunStatus,
    Signal,
    out_of_time,
)
from dagdefs.values import Json

MOST_STEPS = 200_000
"""Replies and timers, in a run and all its sub-runs. Lists within lists could take for ever."""

_CUT_SHORT = Reply(handover=Handover(ending=Ending(status=RunStatus.CANCELLED, error=CANCELLED)))


@dataclass(slots=True)
class Sent:
    """One attempt."""

    name: str
    call: Call
    at: int
    ended_at: int | None = None
    reply: Reply | None = None


class Simulation:
    def __init__(self, graph: Graph, request_id: str, request: Request, world: World) -> None:
        self.world = world
        self.now = 0
        self.runs: list[Run] = []
        self.sent: list[Sent] = []
        self.flows_called: list[tuple[str, Json]] = []
        """The name of each node or item that called one, and the body that it sent."""
        self.settled: dict[str, tuple[Run, Outcome]] = {}
        """By name, in the order in which they settled."""
        self._agenda: list[tuple[int, int, Callable[[], None]]] = []
        self._order = itertools.count()
        # A cycle would leave each run of a back-test to the collector, at a sixth of its cost.
        self.root = Run(weakref.proxy(self), graph, Scheduler(graph, request_id, request), TOP)

    def cancel_at(self, ms: int) -> None:
        self.at(ms, partial(self.root.stop, RunStatus.CANCELLED))

    def run(self) -> Unknown | None:
        """To its end, or else to what the world could not say."""
        try:
            self.root.begin()
            for _ in range(MOST_STEPS):
                if self.root.ending:
                    return None
                self.now, _, act = heapq.heappop(self._agenda)
                act()
        except Unknown as doubt:
            return doubt
        return Unknown("too_large", f"the run takes over {MOST_STEPS} steps to simulate")

    def at(self, ms: int, act: Callable[[], None]) -> None:
        """What is due at the same time happens in the order in which it was asked for."""
        heapq.heappush(self._agenda, (ms, next(self._order), act))


class Run:
    def __init__(
        self,
        simulation: Simulation,
        graph: Graph,
        scheduler: Scheduler,
        place: Place,
        hand_over: Callable[["Run"], None] | None = None,
    ) -> None:
        self.graph = graph
        self.place = place
        self.journal: list[tuple[int, Outcome | Undoing]] = []
        self.sent: list[Sent] = []
        self.ending: Ending | None = None
        self._simulation = simulation
        self._world = simulation.world
        self.scheduler = scheduler
        self._hand_over = hand_over
        self._awaited: dict[str, Sent | StartTimer | Child | Run] = {}
        simulation.runs.append(self)

    def begin(self) -> None:
        simulation, plan = self._simulation, self.graph.plan
        if (ms := plan.definition.timeout_ms) is not None:
            simulation.at(
                simulation.now + ms, partial(self.stop, RunStatus.TIMED_OUT, out_of_time(ms))
            )
        for at, signal in () if plan.batch else self._world.signals(self.place.prefix):
            simulation.at(max(at, simulation.now), partial(self._signal, signal))
        self._advance()

    def stop(self, status: RunStatus, error: Failure | None = None) -> None:
        self.scheduler.stop(status, error)
        self._advance()

    def _signal(self, signal: Signal) -> None:
        try:
            self.scheduler.check_signal(signal)
        except FlowError as refusal:
            self._world.note_signal(self.place.prefix, signal, refusal)
            return
        self._world.note_signal(self.place.prefix, signal, None)
        self.scheduler.signal(signal)
        self._advance()

    def _advance(self) -> None:
        if self.ending:
            return
        while event := self.scheduler.next_event():
            match event:
                case Outcome() | Undoing():
                    self._note(event)
                case Call():
                    self._send(event)
                case StartTimer():
                    self._sleep(event)
                case Child():
                    self._start(event)
                case Abort(node_id, awaited):
                    self._abort(node_id, awaited)
        self.ending = self.scheduler.ending()
        if self.ending and self._hand_over:
            self._simulation.at(self._simulation.now, partial(self._hand_over, self))

    def _note(self, event: Outcome | Undoing) -> None:
        self.journal.append((self._simulation.now, event))
        if isinstance(event, Outcome) and event.status is not NodeStatus.RUNNING:
            self._simulation.settled[self.place.name(event.node_id)] = self, event

    def _send(self, call: Call) -> None:
        sent = Sent(self.place.name(call.node_id), call, self._simulation.now)
        self.sent.append(sent)
        self._simulation.sent.append(sent)
        self._await(call.node_id, sent, self._world.answer(sent.name, call, sent.at))

    def _sleep(self, timer: StartTimer) -> None:
        signal = self.graph.by_id[timer.node_id].node.signal_name()
        name, now = self.place.name(timer.node_id), self._simulation.now
        later = self._world.sleep(name, timer.ms, signal and self.place.prefix + signal, now)
        self._await(timer.node_id, timer, later)

    def _start(self, child: Child) -> None:
        node_id, plan = child.node_id, child.plan
        if not plan.batch:
            self._simulation.flows_called.append((self.place.name(node_id), child.request.body))
            if later := self._world.stand_in(self.place.name(node_id), child):
                self._await(node_id, child, later)
                return
        graph = REGISTRY.load(plan) if plan.batch else graph_of(plan.packed)
        scheduler = Scheduler(graph, child.request_id, child.request, seed=child.seed)
        place, hand_over = self.place.below(node_id, plan), partial(self._take_over, node_id)
        self._awaited[node_id] = run = Run(self._simulation, graph, scheduler, place, hand_over)
        self._simulation.at(self._simulation.now, run.begin)

    def _take_over(self, node_id: str, run: "Run") -> None:
        self._deliver(node_id, run, Reply(handover=run.scheduler.handover()))

    def _abort(self, node_id: str, is_awaited: bool) -> None:
        """A write that has been sent is left to finish."""
        wanted, simulation = self._awaited[node_id], self._simulation
        if isinstance(wanted, Run):
            simulation.at(simulation.now, partial(wanted.stop, RunStatus.CANCELLED))
        elif isinstance(wanted, Child):
            self._await(node_id, wanted, Later(0, _CUT_SHORT))
        elif not is_awaited:
            self._end(node_id, Reply(failure=WITHDRAWN))

    def _await(self, node_id: str, wanted: Sent | StartTimer | Child, later: Later) -> None:
        self._awaited[node_id] = wanted
        deliver = partial(self._deliver, node_id, wanted, later.reply)
        self._simulation.at(self._simulation.now + later.ms, deliver)

    def _deliver(self, node_id: str, wanted: object, reply: Reply | Unknown) -> None:
        if self._awaited.get(node_id) is not wanted:
            return
        if isinstance(reply, Unknown):
            raise reply
        self._end(node_id, reply)
        self.scheduler.deliver(node_id, reply)
        self._advance()

    def _end(self, node_id: str, reply: Reply) -> None:
        if isinstance(sent := self._awaited.pop(node_id), Sent):
            sent.ended_at, sent.reply = self._simulation.now, reply
