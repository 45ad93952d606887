"""Compiles flows and drives the scheduler in memory, on a clock of its own.

    drive(flow("req -> a -> res"), a=[fails("http_503"), gives("late", ms=50)])

A call that has no script answers with its node's id after 10 ms. The last step of a script repeats.
Scripts also serve sub-runs, whose flows are given as `flows={name: definition}`.
"""

import heapq
import itertools
import json
from dataclasses import dataclass

import pytest

from dagdefs.calls import AdapterProfile, Call, CallFailure, Delivery
from dagdefs.errors import InvalidDefinition
from dagdefs.linking import link
from dagdefs.nodes.contract import Reply
from dagdefs.outcomes import Abort, Outcome, StartTimer, Undoing
from dagdefs.plan import Pinned, Plan
from dagdefs.registry import Registry
from dagdefs.scheduler import Scheduler
from dagdefs.subruns import Child
from dagdefs.trace import Request, RunStatus, Signal
from tests.flows import flow, transform

ADAPTERS = {
    "Backend": AdapterProfile(kind="http"),
    "Signing": AdapterProfile(kind="http", calls_back=True),
    "Reports": AdapterProfile(kind="sql", read_only=True),
    "Ledger": AdapterProfile(kind="sql"),
    "Scoring": AdapterProfile(kind="activity", task_queue="scoring"),
}
BUILT_IN = Registry()


def as_file(definition):
    return (
        definition if isinstance(definition, str) else json.dumps(definition, indent=1)
    ).encode()


def compiled(definition, registry=BUILT_IN, name=None):
    return registry.compile(as_file(definition), ADAPTERS, name)


def linked(definition, flows, registry=BUILT_IN):
    pinned = {name: Pinned(version=1, plan=compiled(it, name=name)) for name, it in flows.items()}
    return link(compiled(definition, registry), pinned.get)


def loaded(definition, registry=BUILT_IN, flows=None):
    """By way of the stored form, as a worker gets it."""
    return registry.load(Plan.model_validate_json(linked(definition, flows or {}, registry).packed))


def problems(definition, **options):
    with pytest.raises(InvalidDefinition) as refusal:
        compiled(definition, **options)
    return refusal.value.problems


def problem(definition, **options):
    (only,) = problems(definition, **options)
    return only


@dataclass(frozen=True)
class Step:
    reply: Reply
    ms: int


def gives(value, ms=10, size=0):
    return Step(Reply(value, size=size), ms)


def fails(code="http_500", ms=10, delivery=Delivery.ANSWERED, retryable=True, **fields):
    failure = CallFailure(
        code=code, message=f"It gave {code}.", delivery=delivery, retryable=retryable, **fields
    )
    return Step(Reply(failure=failure), ms)


class Run:
    def __init__(self, graph, request=None, scripts=None, request_id="run-1"):
        self.graph = graph
        self.scheduler = Scheduler(graph, request_id, request or Request())
        self.now = 0
        self.log = []
        """Each event, with its time."""
        self.outcomes = {}
        self.settled_at = {}
        self._scripts = scripts or {}
        self._due = []
        self._order = itertools.count()
        self._dropped = set()
        self.sub_runs = []
        self.compensations = {}
        self.all_calls = []
        """With their times, and those of its sub-runs."""
        self._parent = None

    def until(self, ms):
        self._take_events()
        while self._due and self._due[0][0] <= ms:
            at, _, run, node_id, reply = heapq.heappop(self._due)
            if node_id not in run._dropped:
                self.now = run.now = at
                run.scheduler.deliver(node_id, reply)
                run._take_events()
        return self

    def signal(self, name, payload=None):
        self.scheduler.check_signal(signal := Signal(name=name, payload=payload, sender="test"))
        self.scheduler.signal(signal)
        return self

    def finish(self):
        self.until(float("inf"))
        self.ending = self.scheduler.ending()
        assert self.ending, "Nothing is in flight, yet the run has not ended."
        assert self.outcomes.keys() == self.graph.by_id.keys()
        return self

    @property
    def body(self):
        assert self.ending.answer, self.ending
        return self.ending.answer.body

    @property
    def error(self):
        assert self.ending.error, self.ending
        return self.ending.error

    def status(self, node_id):
        """Such as `ok`, or `skipped: filtered`."""
        outcome = self.outcomes[node_id]
        return f"{outcome.status}: {outcome.reason}" if outcome.reason else outcome.status

    def calls(self, node_id):
        return [it for _, it in self.log if isinstance(it, Call) and it.node_id == node_id]

    def call_times(self, node_id):
        return [at for at, it in self.log if isinstance(it, Call) and it.node_id == node_id]

    @property
    def called(self):
        return {event.node_id for _, event in self.log if isinstance(event, Call)}

    @property
    def aborts(self):
        """Whether each is awaited, by node."""
        return {it.node_id: it.awaited for _, it in self.log if isinstance(it, Abort)}

    def _take_events(self):
        while event := self.scheduler.next_event():
            is_late = event.node_id in self.outcomes and not isinstance(event, Undoing | Child)
            assert not is_late, f"{event} came after its node had settled."
            self.log.append((self.now, event))
            match event:
                case Call(node_id=node_id):
                    self.all_calls.append((self.now, event))
                    self._expect(node_id, self._next_step(event))
                case Child():
                    self._start_sub_run(event)
                case Undoing(node_id=node_id):
                    self.compensations[node_id] = event.status
                case Abort(node_id, awaited=True):
                    self._cancel_sub_runs(node_id)
                case StartTimer(node_id, ms):
                    self._expect(node_id, gives(None, ms))
                case Abort(node_id, awaited=False):
                    self._dropped.add(node_id)
                case Outcome(node_id=node_id) if event.status != "running":
                    self.outcomes[node_id] = event
                    self.settled_at[node_id] = self.now
        if self._parent and self.scheduler.ending():
            (parent, node_id), self._parent = self._parent, None
            parent.now = self.now
            parent._expect(node_id, Step(Reply(handover=self.scheduler.handover()), 0))

    def _start_sub_run(self, child):
        run = Run(BUILT_IN.load(child.plan), child.request, self._scripts)
        run.scheduler = Scheduler(run.graph, child.request_id, child.request, None, child.seed)
        run.now, run.all_calls, run._parent = self.now, self.all_calls, (self, child.node_id)
        run._due, run._order = self._due, self._order
        self.sub_runs.append(run)
        run._take_events()

    def _cancel_sub_runs(self, node_id):
        for run in self.sub_runs:
            if run._parent == (self, node_id):
                run.now = self.now
                run.scheduler.stop(RunStatus.CANCELLED)
                run._take_events()

    def _next_step(self, call):
        """A compensation's script goes by `undo:` and its node's id."""
        node_id, batch = call.node_id, self.graph.plan.batch
        name = f"undo:{node_id}" if batch and batch.undoes else node_id
        script = self._scripts.get(name, gives(name))
        if not isinstance(script, list):
            return script
        return script[min(len(self.calls(node_id)), len(script)) - 1]

    def _expect(self, node_id, step):
        heapq.heappush(
            self._due, (self.now + step.ms, next(self._order), self, node_id, step.reply)
        )


def start(
    definition, body=None, *, headers=None, query=None, registry=BUILT_IN, flows=None, **scripts
):
    request = Request(body=body, headers=headers or {}, query=query or {})
    return Run(loaded(definition, registry, flows), request, scripts)


def drive(definition, body=None, **options):
    return start(definition, body, **options).finish()


def through(fields, body=None, **options):
    """A run of one node, `n`, between a request and a response."""
    return drive(flow("req -> n -> res", n=fields), body, **options)


def rendered(value, body=None, **options):
    return through(transform(value), body, **options).body


def node_problem(fields):
    """The one problem of a flow whose last node is `n`."""
    return problem(flow("req -> n", n=fields))


def nested(levels):
    value = 0
    for _ in range(levels):
        value = [value]
    return value
