"""Whether a run can be resumed on another version of its flow."""

from collections.abc import Collection, Iterable

from dagdefs.definition import COSMETIC
from dagdefs.errors import CannotResume
from dagdefs.model import Model
from dagdefs.nodes.wait import WaitSignal
from dagdefs.plan import Plan
from dagdefs.taint import sensitive_paths
from dagdefs.trace import Signal
from dagdefs.values import dump_json

# Of a node that is part of the way through its sub-runs. The rest decides what those were sent.
_MENDABLE = COSMETIC | {"call", "concurrency", "tolerate"}


def check_move(source: Plan, target: Plan, fixed: set[str], midway: Collection[str]) -> None:
    """`fixed` has the skipped nodes above the reused ones too: they must be skipped again."""
    before, after = _essentials(source, midway), _essentials(target, midway)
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
    masked = set(sensitive_paths(target))
    if bared := next((path for path in sensitive_paths(source) if path not in masked), None):
        shown = ".".join(map(str, bared))
        raise _changed(f"That version would show `{shown}`, which the run masks.")


def check_signals(source: Plan, target: Plan, kept: Iterable[Signal]) -> None:
    """Each was checked against the wait that it was sent to, and its sender's role too."""
    before, after = _waits(source), _waits(target)
    for name in (it.name for it in kept if it.name in after):
        if before.get(name) != after[name]:
            raise _changed(f"The run has had `{name}`, and that version asks otherwise for it.")


def _waits(plan: Plan) -> dict[str, tuple[bool, bytes]]:
    written = (it for it in plan.definition.nodes if it["type"] == WaitSignal.type_name)
    waits = map(WaitSignal.model_validate, written)
    return {it.signal_name(): (it.approval, dump_json(it.payload_schema)) for it in waits}


def _changed(message: str, node_id: str | None = None) -> CannotResume:
    return CannotResume("incompatible_version", message, node_id)


def _essentials(
    plan: Plan, midway: Collection[str]
) -> dict[str, tuple[dict[str, bytes], list[Model]]]:
    """Each node's fields and incoming connections. As JSON, because in Python `1 == True`."""
    essentials: dict[str, tuple[dict[str, bytes], list[Model]]] = {}
    for node in plan.definition.nodes:
        free = _MENDABLE if node["id"] in midway else COSMETIC
        essentials[node["id"]] = {key: dump_json(node[key]) for key in node.keys() - free}, []
    for wire in plan.definition.connections:
        essentials[wire.target][1].append(wire)
    return essentials
