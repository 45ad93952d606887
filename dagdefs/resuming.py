"""Decides what a resumed run reuses, what it runs again, and when it must not start at all.

A node that finished is reused. One that failed runs again, and so does everything below it:

    charge (error) --> try --error--> note

But not once something below it has acted. Then the error is replayed, since a second chance could
send the run down the other side of the try as well:

    charge (error) --> try --error--> release_stock (ok)

Nothing lies below a race for the inputs that lost it.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Literal, Self

from pydantic import Field, model_validator

from dagdefs.calls import Delivery, Effect
from dagdefs.errors import FlowError
from dagdefs.model import Model
from dagdefs.nodes.response import Response
from dagdefs.nodes.routers import Race
from dagdefs.plan import Plan
from dagdefs.record import RunRecord
from dagdefs.resumption import Resumption, Reused
from dagdefs.trace import NodeStatus, RunStatus
from dagdefs.values import Json, dump_json, parse_json

RESUMABLE = (RunStatus.FAILED, RunStatus.TIMED_OUT, RunStatus.CANCELLED, RunStatus.TERMINATED)
ERASED = ("erased", "The run has been erased, so nothing is left to resume.")

_FINISHED = (NodeStatus.OK, NodeStatus.FALLBACK, NodeStatus.PARTIAL)
_UNUSABLE_SUCCESS = ("invalid_response", "too_large")
_COSMETIC = ("label", "position")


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


class CannotResume(Exception):
    def __init__(self, code: str, message: str, node_id: str | None = None) -> None:
        super().__init__(message)
        self.code, self.message, self.node_id = code, message, node_id


def resumption_of(
    record: RunRecord, target: Plan, settlements: Mapping[str, Settlement]
) -> Resumption:
    """`record` must be whole and unmasked. `target` is the plan that the new run will have."""
    _check_state(record)
    run = _Stopped(record, settlements)
    _check_settlements(run.doubts(target), settlements)
    reused = run.reused()
    if target.digest != record.plan.digest:
        _check_move(record.plan, target, run.with_ancestors(reused))
    return Resumption(
        resumed_from=record.trace.request_id,
        first_request_id=record.trace.first_request_id or record.trace.request_id,
        reused=reused,
    )


class _Stopped:
    """A run that ended early, with what an operator says of it."""

    def __init__(self, record: RunRecord, settlements: Mapping[str, Settlement]) -> None:
        self._record = record
        self._settlements = settlements
        self._nodes = {node.node_id: node for node in record.trace.nodes}  # Layer by layer.
        self._above: dict[str, list[str]] = defaultdict(list)
        for wire in record.plan.definition.connections:
            self._above[wire.target].append(wire.source)
        for name, node in self._nodes.items():
            if node.type == Race.type_name and node.status in _FINISHED:
                self._above[name] = list(record.data[name].inputs.values())
        acted = [name for name in record.data if self._has_acted(name)]
        self._pinned = self.with_ancestors(up for name in acted for up in self._above[name])

    def with_ancestors(self, names: Iterable[str]) -> set[str]:
        found = set(names)
        for name in reversed(self._nodes):
            found.update(self._above[name] if name in found else ())
        return found

    def doubts(self, target: Plan) -> list[str]:
        """Calls that could act twice. Under another id, even a safe one would have a new key."""
        kept = {node["id"] for node in target.definition.nodes}
        return [
            name
            for name in self._record.data
            if self._may_have_written(name)
            and not self._is_replayed(name)
            and (name not in kept or self._is_unsafe_to_resend(name))
        ]

    def reused(self) -> dict[str, Reused]:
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
        return node.status in (*_FINISHED, NodeStatus.ERROR) and node.type != Response.type_name

    def _is_replayed(self, name: str) -> bool:
        node = self._nodes[name]
        return node.status is NodeStatus.ERROR and bool(node.reused or name in self._pinned)

    def _has_acted(self, name: str) -> bool:
        if settled := self._settlements.get(name):
            return settled.outcome == "happened"
        node = self._nodes[name]
        is_final = node.status in _FINISHED or node.reused
        return bool(self._record.data[name].calls) if is_final else self._may_have_written(name)

    def _may_have_written(self, name: str) -> bool:
        """Without finishing. A safe write may have acted before its fallback was refused."""
        data = self._record.data[name]
        if self._nodes[name].status in _FINISHED:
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
        has_succeeded = any(it.error in _UNUSABLE_SUCCESS for it in node.attempts or ())
        return bool(last.fallback) or has_succeeded or data.delivery is not Delivery.ANSWERED

    def _has_unlisted_call(self, name: str) -> bool:
        """A run can be terminated before its journal says what an outside activity was sent."""
        return any(attempt.adapter is None for attempt in self._nodes[name].attempts or ())

    def _as_recorded(self, name: str) -> Reused:
        node, data = self._nodes[name], self._record.data[name]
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
        )


def _check_state(record: RunRecord) -> None:
    if record.is_erased:
        raise CannotResume(*ERASED)
    if record.trace.status is RunStatus.RUNNING:
        raise CannotResume("run_open", "The run has not ended.")
    if record.trace.status not in RESUMABLE:
        message = f"The run ended as `{record.trace.status}`, so nothing is left to do."
        raise CannotResume("run_succeeded", message)


def _check_settlements(doubts: list[str], settlements: Mapping[str, Settlement]) -> None:
    if unsettled := [name for name in doubts if name not in settlements]:
        names = ", ".join(f"`{name}`" for name in unsettled)
        message = f"{names} may or may not have acted. Ask the backend, and settle the outcome."
        raise CannotResume("needs_settling", message, unsettled[0])
    if extra := sorted(settlements.keys() - set(doubts)):
        message = f"`{extra[0]}` is not a call in doubt that this resume would send again."
        raise CannotResume("nothing_to_settle", message, extra[0])


def _check_move(source: Plan, target: Plan, fixed: set[str]) -> None:
    """`fixed` has the skipped nodes above the reused ones too: they must be skipped again."""
    before, after = _essentials(source), _essentials(target)
    for name in (name for layer in source.layers for name in layer if name in fixed):
        if name not in after:
            raise _changed(f"`{name}` is behind this run, and that version lacks it.", name)
        if after[name] != before[name]:
            what = "definition" if after[name][0] != before[name][0] else "incoming connections"
            raise _changed(
                f"`{name}` is behind this run, and that version changes its {what}.", name
            )
    if unread := sorted(set(target.headers) - set(source.headers)):
        raise _changed(f"That version reads the header `{unread[0]}`, which the run did not keep.")
    if bared := sorted(set(source.definition.sensitive) - set(target.definition.sensitive)):
        raise _changed(f"That version would show `{bared[0]}`, which the run masks.")


def _changed(message: str, node_id: str | None = None) -> CannotResume:
    return CannotResume("incompatible_version", message, node_id)


def _essentials(plan: Plan) -> dict[str, tuple[dict[str, bytes], list[Model]]]:
    """Each node's fields and incoming connections. As JSON, because in Python `1 == True`."""
    essentials: dict[str, tuple[dict[str, bytes], list[Model]]] = {
        node["id"]: ({key: dump_json(it) for key, it in node.items() if key not in _COSMETIC}, [])
        for node in plan.definition.nodes
    }
    for wire in plan.definition.connections:
        essentials[wire.target][1].append(wire)
    return essentials
