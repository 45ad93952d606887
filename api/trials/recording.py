"""What a run's record says of each attempt that it made, and what it leaves open."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from api.trials.failures import implied_failure
from api.trials.names import TOP, Place
from api.trials.ways import recorded_way
from dagdefs.calls import KEY_MISSING, WITHDRAWN, WORKER_LOST, Call, CallFailure, Delivery, Effect
from dagdefs.nodes.calls import AdapterNode, Slot
from dagdefs.nodes.contract import Reply
from dagdefs.nodes.job import JobNode
from dagdefs.nodes.wait import APPROVED, TIMEOUT, WaitSignal
from dagdefs.record import RunRecord
from dagdefs.trace import FINISHED, Attempt, NodeData, NodeStatus, NodeTrace, Signal
from dagdefs.values import Json

NOT_RECORDED = "[not recorded]"
"""Only a node's last error keeps its message."""

_GIVE_THEIR_REPLY = (AdapterNode.type_name, Slot.type_name, JobNode.type_name)
_GIVEN_UP = (WITHDRAWN.code, "outcome_unknown")
_MS = timedelta(milliseconds=1)


@dataclass(slots=True)
class Take:
    """One attempt."""

    ms: int
    started_at: datetime
    reply: Reply | None
    """None if the run did not wait for it, or did not keep it."""
    knows_delivery: bool = True


@dataclass(slots=True, eq=False)
class Tape:
    """One call, with each attempt at it."""

    name: str
    call: Call
    is_reused: bool = False
    """An earlier run made it, so only how it ended is known."""
    takes: list[Take] = field(default_factory=list)


class Recording:
    """Of a run and its sub-runs, by `api.trials.names`."""

    def __init__(self, record: RunRecord, sub_runs: Mapping[str, RunRecord]) -> None:
        self.record = record
        self.nodes: dict[str, tuple[RunRecord, NodeTrace]] = {}
        self.tapes: dict[str, list[Tape]] = {}
        self.signals: dict[str, tuple[int, Signal]] = {}
        self.came_by: dict[str, int] = {}
        """For a signal that nothing was waiting for, all that is known of its time."""
        for place, run in placed(record, sub_runs):
            for signal in run.signals:
                self.signals[place.prefix + signal.name] = 0, signal
                self.came_by[place.prefix + signal.name] = record.trace.total_ms
            for node in run.trace.nodes:
                self._add(place, run, node)

    def ms_at(self, moment: datetime) -> int:
        return max(round((moment - self.record.trace.started_at) / _MS), 0)

    def end_of(self, node: NodeTrace) -> int:
        return self.ms_at(node.started_at) + (node.duration_ms or 0) if node.started_at else 0

    def _add(self, place: Place, run: RunRecord, node: NodeTrace) -> None:
        name, data = place.name(node.node_id), run.data.get(node.node_id)
        self.nodes[name] = run, node
        if data and data.calls:
            self.tapes[name] = _Taping(name, run, node, data).tapes()
        elif node.type == WaitSignal.type_name and recorded_way(run, node) not in (None, TIMEOUT):
            signal = _signal_of(run, node)
            name, end = place.prefix + signal.name, self.end_of(node)
            self.signals[name] = end if node.duration_ms else 0, signal
            self.came_by[name] = 0 if node.duration_ms else end


def _signal_of(run: RunRecord, node: NodeTrace) -> Signal:
    """A masked record has no signals, only what their nodes made of them."""
    name, is_rejection = signal_name(run, node), node.status is NodeStatus.ERROR
    payload = {APPROVED: False} if is_rejection else run.data[node.node_id].output
    shown = Signal(name=name, payload=payload, sender=node.answered_by or "")
    return next((it for it in run.signals if it.name == name), shown)


def sub_run_ids(node: NodeTrace) -> tuple[str, ...]:
    return (*(node.sub_runs or ()), *(node.compensation.sub_runs if node.compensation else ()))


def placed(
    record: RunRecord, sub_runs: Mapping[str, RunRecord], place: Place = TOP
) -> Iterator[tuple[Place, RunRecord]]:
    yield place, record
    for node in record.trace.nodes if sub_runs else ():
        for below in filter(None, map(sub_runs.get, sub_run_ids(node))):
            yield from placed(below, sub_runs, place.below(node.node_id, below.plan))


def signal_name(run: RunRecord, node: NodeTrace) -> str:
    return _written(run, node).get("name") or node.node_id


def _written(run: RunRecord, node: NodeTrace) -> dict[str, Json]:
    """A job's fields are in its batch's request, which a mask may hide."""
    if run.plan.batch:
        jobs = run.request.body
        return jobs[node.node_id] if isinstance(jobs, dict) else {}
    return next(it for it in run.plan.definition.nodes if it["id"] == node.node_id)


class _Taping:
    """Of one node."""

    def __init__(self, name: str, run: RunRecord, node: NodeTrace, data: NodeData) -> None:
        self._name = name
        self._run = run
        self._node = node
        self._data = data
        self._attempts = [it for it in node.attempts or () if it.error != KEY_MISSING.code]

    def tapes(self) -> list[Tape]:
        return list(map(self._reused if self._node.reused else self._tape, self._data.calls))

    def _tape(self, call: Call) -> Tape:
        tape = Tape(self._name, call)
        own = [it for it in self._attempts if (it.fallback or 0) == call.fallback]
        for attempt in own:
            tape.takes.append(take := Take(attempt.duration_ms or 0, attempt.started_at, None))
            if attempt.error is None:
                take.reply = _result(self._node, self._data)
            elif attempt.error not in _GIVEN_UP:
                self._fail(take, call, attempt, own)
        return tape

    def _fail(self, take: Take, call: Call, attempt: Attempt, own: list[Attempt]) -> None:
        code, is_final = attempt.error or "", attempt is self._attempts[-1]
        implied = implied_failure(code, call.timeout_ms)
        delivery = self._data.delivery if is_final else None
        if delivery is None and call.effect is Effect.UNSAFE:
            delivery = Delivery.REFUSED  # Or nothing would have followed it.
        if delivery is None and implied and code != "timeout":
            delivery = implied.delivery
        # In doubt it is retryable. A draft that retries it then asks for what was never recorded.
        may_retry = implied.retryable if implied else code != WORKER_LOST.code
        was_let_go = attempt is own[-1] and self._had_attempts_left(call, own)
        message = _message(self._node, code) if is_final else None
        failure = CallFailure(
            code=code,
            message=message or (implied.message if implied else NOT_RECORDED),
            delivery=delivery or Delivery.UNKNOWN,
            retryable=may_retry and not was_let_go,
        )
        take.reply, take.knows_delivery = Reply(failure=failure), delivery is not None

    def _had_attempts_left(self, call: Call, made: list[Attempt]) -> bool:
        if call.fallback or self._node.status is NodeStatus.CANCELLED:
            return False
        retry = _written(self._run, self._node).get("retry")
        allowed: int = retry.get("attempts", 1) if isinstance(retry, dict) else 1
        return sum(it.error != WORKER_LOST.code for it in made) < allowed

    def _reused(self, call: Call) -> Tape:
        """It leads a node that is written as it was to the same end."""
        node, is_last = self._node, call is self._data.calls[-1]
        is_failed = node.status is NodeStatus.ERROR
        # A fallback's call may have failed too, and a value followed. The output is the same.
        fell_back = node.status is NodeStatus.FALLBACK and not call.fallback
        if is_last and not (is_failed or fell_back):
            reply = _result(node, self._data)
        else:
            delivery = Delivery.ANSWERED if is_last and is_failed else Delivery.REFUSED
            message = node.message or NOT_RECORDED
            failure = CallFailure(code=node.reason or "", message=message, delivery=delivery)
            reply = Reply(failure=failure)
        return Tape(self._name, call, True, [Take(0, self._run.trace.started_at, reply)])


def _result(node: NodeTrace, data: NodeData) -> Reply | None:
    """A plugin's node may have made something else of its reply."""
    is_kept = node.status in FINISHED and node.type in _GIVE_THEIR_REPLY
    return Reply(data.output) if is_kept else None


def _message(node: NodeTrace, code: str) -> str | None:
    if node.status is not NodeStatus.ERROR or node.message is None:
        return None
    if node.reason == "outcome_unknown":  # Its first sentence is the node's own.
        return node.message.partition(". ")[2]
    return node.message if node.reason == code else None
