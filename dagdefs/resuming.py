"""Decides what a resumed run reuses, what it runs again, and when it must not start at all.

A node that finished is reused. One that failed runs again, and so does everything below it:

    charge (error) --> try --error--> note

But not once something below it has acted. Then the error is replayed, since a second chance could
send the run down the other side of the try as well:

    charge (error) --> try --error--> release_stock (ok)

A wait that was answered has acted too: what a person approved must not change behind them. Nothing
lies below a race for the inputs that lost it. A node that runs again resumes each sub-run that it
had started, by these same rules.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Literal, Self

from pydantic import Field, model_validator

from dagdefs.calls import UNUSABLE_SUCCESS, Delivery, Effect
from dagdefs.errors import CannotResume, FlowError
from dagdefs.jobs import can_be_undone
from dagdefs.model import Model
from dagdefs.moving import check_move, check_signals
from dagdefs.nodes.response import Response
from dagdefs.nodes.routers import Race
from dagdefs.plan import Plan
from dagdefs.record import RunRecord
from dagdefs.resumption import Resumption, Reused
from dagdefs.trace import FINISHED, NodeStatus, Parent, RunStatus
from dagdefs.values import Json, dump_json, parse_json

RESUMABLE = (RunStatus.FAILED, RunStatus.TIMED_OUT, RunStatus.CANCELLED, RunStatus.TERMINATED)
ERASED = ("erased", "The run has been erased, so nothing is left to resume.")


class Settlement(Model):
    """What an operator found out about a call that may or may not have acted."""

    outcome: Literal["happened", "did_not_happen"]
    """One that did not happen is sent."""
    reason: str = Field(max_length=500, pattern=r"\S", examples=["The bank lists it as ch_81."])
    """It is sealed in the audit log for ever, so it should not name a person."""
    result: Json = None
    """For one that happened: what the backend would have answered."""

    @model_validator(mode="after")
    def _has_a_result_if_it_happened(self) -> Self:
        if self.outcome == "happened" and "result" not in self.model_fields_set:
            raise ValueError("needs the call's `result`, which may be null")
        if self.outcome != "happened" and self.result is not None:
            raise ValueError("cannot have a `result`, since the call did not happen")
        try:
            parse_json(dump_json(self.result))
        except FlowError as error:
            raise ValueError(error.message) from None
        return self


def unfinished_sub_runs(record: RunRecord) -> list[str]:
    """The request ids of those whose records `resumption_of` may need."""
    unfinished = (node for node in record.trace.nodes if node.status not in FINISHED)
    return [*record.earlier_sub_runs, *(it for node in unfinished for it in node.sub_runs or ())]


def resumption_of(
    record: RunRecord,
    target: Plan,
    settlements: Mapping[str, Settlement],
    sub_runs: Mapping[str, RunRecord] | None = None,
) -> Resumption:
    """`target` is the plan that the new run will have. Records must be whole and unmasked.

    `sub_runs` are the unfinished ones at every depth. One that is not among them never started.
    """
    _check_state(record)
    run = _Stopped(record, target, settlements, sub_runs or {})
    _check_settlements(list(run.doubts()), settlements)
    return run.resumption()


class _Stopped:
    """A run that ended early, with what an operator says of it."""

    def __init__(
        self,
        record: RunRecord,
        target: Plan,
        settlements: Mapping[str, Settlement],
        sub_runs: Mapping[str, RunRecord],
    ) -> None:
        _check_usable(record)
        self._record = record
        self._target = target
        self._settlements = settlements
        self._nodes = {node.node_id: node for node in record.trace.nodes}  # Layer by layer.
        self._undoable = {it["id"] for it in record.plan.definition.nodes if can_be_undone(it)}
        self._above: dict[str, list[str]] = defaultdict(list)
        for wire in record.plan.definition.connections:
            self._above[wire.target].append(wire.source)
        for name, node in self._nodes.items():
            if node.type == Race.type_name and node.status in FINISHED:
                self._above[name] = list(record.data[name].inputs.values())
        found = (sub_runs[it] for it in unfinished_sub_runs(record) if it in sub_runs)
        latest = {_parent(it).key: it for it in found}
        acted = [name for name in record.data if self._has_acted(name)]
        acted += [_parent(it).node_id for it in latest.values()]
        self._pinned = self._with_ancestors(up for name in acted for up in self._above[name])
        self._sub_runs = {
            key: self._sub_run(it, sub_runs)
            for key, it in latest.items()
            if not self._is_over(_parent(it).node_id)
        }

    def doubts(self) -> Iterator[str]:
        """Calls that could act twice. Under another id, even a safe one would have a new key."""
        kept = {node["id"] for node in self._target.definition.nodes}
        for name in self._record.data:
            is_resent = self._may_have_written(name) and not self._is_replayed(name)
            if is_resent and (name not in kept or self._is_unsafe_to_resend(name)):
                yield name
        for run in self._sub_runs.values():
            yield from (_prefix(run._record) + name for name in run.doubts())

    def resumption(self) -> Resumption:
        record, reused = self._record, self._reused()
        sub_runs = {key: run.resumption() for key, run in self._sub_runs.items()}
        midway = {_parent(it._record).node_id for it in self._sub_runs.values()}
        if self._target is not record.plan:
            check_move(record.plan, self._target, self._with_ancestors([*reused, *midway]), midway)
            check_signals(record.plan, self._target, record.signals)
        return Resumption(
            resumed_from=record.trace.request_id,
            first_request_id=record.trace.first_request_id or record.trace.request_id,
            reused=reused,
            sub_runs=sub_runs,
            owing=self._owing(),
            signals=record.signals,
        )

    def _owing(self) -> dict[str, str]:
        """A for-each notes its calls' debts itself, so a batch's record does not show them."""
        parents = {key: _parent(run._record).node_id for key, run in self._sub_runs.items()}
        return {
            key: name
            for key, name in parents.items()
            if name in self._undoable or self._sub_runs[key]._may_owe()
        }

    def _may_owe(self) -> bool:
        return bool(self._owing()) or any(
            (data.debts and data.debts.jobs)
            or (name in self._undoable and self._nodes[name].status in FINISHED)
            for name, data in self._record.data.items()
        )

    def _sub_run(self, record: RunRecord, records: Mapping[str, RunRecord]) -> "_Stopped":
        name, flow, prefix = _parent(record).node_id, record.plan.flow, _prefix(record)
        if record.plan.batch:
            target = record.plan.changed(subflows=self._target.subflows)
        elif flow in self._target.subflows:
            target = self._target.subflow(flow).plan
        else:
            message = f"`{name}` has begun the flow `{flow}`, which that version does not call."
            raise CannotResume("incompatible_version", message, name)
        settlements = {
            key.removeprefix(prefix): it
            for key, it in self._settlements.items()
            if key.startswith(prefix)
        }
        return _Stopped(record, target, settlements, records)

    def _with_ancestors(self, names: Iterable[str]) -> set[str]:
        found = set(names)
        for name in reversed(self._nodes):
            found.update(self._above[name] if name in found else ())
        return found

    def _reused(self) -> dict[str, Reused]:
        reused: dict[str, Reused] = {}
        changing: set[str] = set()
        for name, node in self._nodes.items():
            is_open = node.status is NodeStatus.ERROR and not self._is_replayed(name)
            if is_open or not changing.isdisjoint(self._above[name]):
                changing.add(name)
            if (settled := self._settlements.get(name)) and settled.outcome == "happened":
                reused[name] = self._as_settled(name, settled.result)
            elif name in self._record.data and name not in changing and self._is_final(name):
                reused[name] = self._as_recorded(name)
        return reused

    def _is_final(self, name: str) -> bool:
        """A response is built anew, since a run that failed keeps no answer."""
        node = self._nodes[name]
        return node.status in (*FINISHED, NodeStatus.ERROR) and node.type != Response.type_name

    def _is_over(self, name: str) -> bool:
        return self._nodes[name].status in FINISHED or self._is_replayed(name)

    def _is_replayed(self, name: str) -> bool:
        node = self._nodes[name]
        return node.status is NodeStatus.ERROR and bool(node.reused or name in self._pinned)

    def _has_acted(self, name: str) -> bool:
        if settled := self._settlements.get(name):
            return settled.outcome == "happened"
        node = self._nodes[name]
        if node.sub_runs or (node.answered_by and node.status in FINISHED):
            return True
        is_final = node.status in FINISHED or node.reused
        return bool(self._record.data[name].calls) if is_final else self._may_have_written(name)

    def _may_have_written(self, name: str) -> bool:
        """Without finishing. A safe write may have acted before its fallback was refused."""
        data = self._record.data[name]
        if self._nodes[name].status in FINISHED:
            return False
        if self._has_unlisted_call(name):
            return True
        sent = data.calls[:-1] if data.delivery is Delivery.REFUSED else data.calls
        return any(
            call.effect is Effect.IDEMPOTENT
            or (call.effect is Effect.UNSAFE and call is data.calls[-1])
            for call in sent
        )

    def _is_unsafe_to_resend(self, name: str) -> bool:
        """A backend's plain error is resent. Not so a fallback's: the call before it goes first."""
        if self._has_unlisted_call(name):
            return True
        data, node = self._record.data[name], self._nodes[name]
        last = data.calls[-1]
        if last.effect is not Effect.UNSAFE or data.delivery is Delivery.REFUSED:
            return False
        has_succeeded = any(it.error in UNUSABLE_SUCCESS for it in node.attempts or ())
        return bool(last.fallback) or has_succeeded or data.delivery is not Delivery.ANSWERED

    def _has_unlisted_call(self, name: str) -> bool:
        """A run can be terminated before its journal says what an outside activity was sent."""
        return any(attempt.adapter is None for attempt in self._nodes[name].attempts or ())

    def _as_recorded(self, name: str) -> Reused:
        node, data = self._nodes[name], self._record.data[name]
        was_answered = data.calls and node.status in FINISHED and data.delivery is None
        return Reused(
            node_id=name,
            status=node.status,
            reason=node.reason,
            message=node.message,
            port=self._record.trace.branch_taken.get(name),
            dropped=data.dropped,
            evidence=node.evidence,
            inputs=data.inputs,
            output=data.output,
            echo=data.echo,
            calls=data.calls,
            is_settled=bool(node.settled),
            answered_by=data.calls[-1].fallback if was_answered else None,
            sub_runs=node.sub_runs or (),
            tally=node.items,
            debts=data.debts,
        )

    def _as_settled(self, name: str, result: Json) -> Reused:
        data = self._record.data[name]
        return Reused(
            node_id=name,
            status=NodeStatus.OK,
            inputs=data.inputs,
            output=result,
            calls=data.calls,
            is_settled=True,
            answered_by=data.calls[-1].fallback if data.calls else 0,
        )


def _parent(record: RunRecord) -> Parent:
    assert record.trace.parent
    return record.trace.parent


def _prefix(record: RunRecord) -> str:
    """Of its nodes' ids, as its parent knows them. Those of a batch are unique as they are."""
    return "" if record.plan.batch else f"{_parent(record).node_id}."


def _check_state(record: RunRecord) -> None:
    trace, batch = record.trace, record.plan.batch
    _check_usable(record)
    if trace.status not in RESUMABLE:
        message = f"The run ended as `{trace.status}`, so nothing is left to do."
        raise CannotResume("run_succeeded", message)
    if trace.parent and not (batch and batch.undoes):
        message = f"The run is part of another. Resume that one: {trace.parent.request_id}."
        raise CannotResume("sub_run", message)


def _check_usable(record: RunRecord) -> None:
    trace = record.trace
    subject = f"The sub-run {trace.request_id}" if trace.parent else "The run"
    if record.is_erased:
        raise CannotResume(*ERASED)
    if trace.status is RunStatus.RUNNING:
        raise CannotResume("run_open", f"{subject} has not ended.")
    if undone := next(
        (it for it in trace.nodes if it.compensation and it.compensation.sub_runs), None
    ):
        message = f"{subject} has been compensated, so what it had done is gone. Start a new run."
        raise CannotResume("compensated", message, undone.node_id)


def _check_settlements(doubts: list[str], settlements: Mapping[str, Settlement]) -> None:
    if unsettled := [name for name in doubts if name not in settlements]:
        names = ", ".join(f"`{name}`" for name in unsettled)
        message = f"{names} may or may not have acted. Ask the backend, and settle the outcome."
        raise CannotResume("needs_settling", message, unsettled[0])
    if extra := sorted(settlements.keys() - set(doubts)):
        message = f"`{extra[0]}` is not a call in doubt that this resume would send again."
        raise CannotResume("nothing_to_settle", message, extra[0])
