"""From a flow file to a frozen plan, or else to every problem with it."""

from pydantic import ValidationError

from dagdefs import limits, topology
from dagdefs.definition import Definition, FlowSettings, Mode
from dagdefs.draft import Draft, NodeTypes
from dagdefs.errors import InvalidDefinition
from dagdefs.jobs import can_be_undone
from dagdefs.kinds.args import Kinds
from dagdefs.nodes.contract import Adapters, Join
from dagdefs.plan import Plan
from dagdefs.reading import Document
from dagdefs.references import check_references
from dagdefs.validation import did_you_mean
from dagdefs.value_schema import schema_of
from dagdefs.wiring import check_connections


def compile_flow(
    document: Document, name: str | None, types: NodeTypes, kinds: Kinds, adapters: Adapters | None
) -> Plan:
    """With `adapters` None, adapter names and what depends on them are not checked."""
    known = adapters or {}
    draft = Draft(document, types, {name: kinds[it.kind] for name, it in known.items()})
    successors = _successors(draft)
    layers = topology.kahn_layers(successors)
    order = [node_id for layer in layers for node_id in layer]

    _check_settings(draft, name)
    _check_keys(draft)
    _check_waits(draft)
    _check_room_to_undo(draft)
    _check_recursion(draft, name or draft.settings.name)
    if adapters is not None:
        _check_adapters(draft, adapters)
        _check_callback(draft, adapters)
    check_connections(draft)
    if len(order) < len(successors):
        _report_cycles(draft, successors)
    _check_entry(draft, successors)
    headers = check_references(draft, successors, order)
    if draft.problems:
        raise InvalidDefinition(sorted(draft.problems, key=lambda problem: problem.line or 0))

    nodes = [node for _, node in draft.sound_nodes()]
    named = {name for node in nodes for name in node.adapters()}
    return Plan(
        schema_version=1,
        flow=name or draft.settings.name or "unnamed",
        definition=_definition(draft, name),
        layers=tuple(map(tuple, layers)),
        adapters={name: profile for name, profile in known.items() if name in named},
        headers=tuple(sorted(headers)),
        waits=sum(node.waits is not None for node in nodes),
        callees=tuple({callee: None for node in nodes for callee in node.callees()}),
        has_sub_runs=any(node.has_sub_runs() for node in nodes),
    )


def _definition(draft: Draft, name: str | None) -> Definition:
    return Definition(
        **draft.settings.model_dump(exclude_unset=True) | ({"name": name} if name else {}),
        nodes=tuple(
            node.model_dump(mode="json", exclude_unset=True) for _, node in draft.sound_nodes()
        ),
        connections=tuple(draft.connections.values()),
    )


def _successors(draft: Draft) -> topology.Successors:
    successors: dict[str, list[str]] = {node_id: [] for node_id in draft.nodes}
    for connection in draft.connections.values():
        if connection.source in successors and connection.target in successors:
            successors[connection.source].append(connection.target)
    return successors


def _check_settings(draft: Draft, name: str | None) -> None:
    settings = draft.settings
    try:
        FlowSettings(name=name)
    except ValidationError:
        advice = "up to 100 letters, digits, `_`, `-` and `.`"
        draft.report("invalid_definition", f"`{name}` cannot name a flow: use {advice}.", ("name",))
    if name and settings.name not in (None, name):
        message = f"The flow is named `{settings.name}`, but is being published as `{name}`."
        draft.report("invalid_definition", message, ("name",))
    for field in ("input_schema", "output_schema"):
        try:
            schema_of(getattr(settings, field))
        except ValueError as error:
            message = f"`{field}` is not a valid JSON Schema: {error}."
            draft.report("invalid_definition", message, (field,))


def _check_keys(draft: Draft) -> None:
    owners: dict[str, str] = {}
    for at, node in draft.sound_nodes():
        if (owner := owners.setdefault(node.key(), node.id)) != node.id:
            message = f"`{owner}` and `{node.id}` are both called `{node.key()}`: rename one."
            draft.report("duplicate_id", message, at, owner, node.id)


def _check_waits(draft: Draft) -> None:
    nodes = draft.sound_nodes()
    if sum(node.waits is not None for _, node in nodes) > limits.CALLS:
        message = f"The flow is over the limit of {limits.CALLS} calls and timers."
        draft.report("invalid_definition", message, ("nodes",))
    if sum(node.signal_name() is not None for _, node in nodes) > limits.SIGNALS:
        message = f"The flow is over the limit of {limits.SIGNALS} waits for a signal."
        draft.report("invalid_definition", message, ("nodes",))
    for at, node in nodes if draft.settings.mode is Mode.EXPRESS else ():
        if node.waits == "timer" or node.join is Join.FIRST:
            message = (
                f"`mode: express` cannot time `{node.id}`, a {node.type}: use `mode: standard`."
            )
            draft.report("invalid_definition", message, at, node.id)


def _check_room_to_undo(draft: Draft) -> None:
    """What a list or a called flow leaves to undo is known only to the run, which stops in time."""
    calls = [node for _, node in draft.sound_nodes() if node.waits is not None]
    undone = sum(can_be_undone(it.model_dump(mode="json")) for it in calls if it.has_sub_runs())
    events = len(calls) * limits.CALL_EVENTS + undone * limits.UNDO_EVENTS
    if undone and events > limits.HISTORY_EVENTS:
        message = (
            f"To make {len(calls)} calls and undo {undone} of them takes about {events} events, "
            f"over the limit of {limits.HISTORY_EVENTS} in a run's history. "
            "Use `flow.foreach`, or move some into a flow that this one calls."
        )
        draft.report("invalid_definition", message, ("nodes",))


def _check_recursion(draft: Draft, name: str | None) -> None:
    """A longer cycle takes the stored flows to find, in `dagdefs.linking`."""
    for at, node in draft.sound_nodes():
        if name and name in node.callees():
            message = f"`{node.id}` calls its own flow. To repeat work, use `flow.foreach`."
            draft.report("recursive_flow", message, (*at, "flow"), node.id)


def _check_adapters(draft: Draft, adapters: Adapters) -> None:
    for at, node in draft.sound_nodes():
        for name in dict.fromkeys(node.adapters()):
            if name not in adapters:
                hint = did_you_mean(name, adapters) or " Add it to the adapters file."
                message = f"`{node.id}` calls the unknown adapter `{name}`.{hint}"
                draft.report("unknown_adapter", message, (*at, "adapter"), node.id)
        for code, message in node.faults(adapters):
            draft.report(code, message, at, node.id)


def _check_callback(draft: Draft, adapters: Adapters) -> None:
    if draft.settings.callback is None:
        return
    name, at = draft.settings.callback.adapter, ("callback", "adapter")
    if name not in adapters:
        hint = did_you_mean(name, adapters) or " Add it to the adapters file."
        draft.report("unknown_adapter", f"`callback` names the unknown adapter `{name}`.{hint}", at)
    elif not adapters[name].calls_back:
        message = f"`{name}` cannot sign a callback: use an `http` adapter that has `callbacks`."
        draft.report("invalid_definition", message, at)


def _report_cycles(draft: Draft, successors: topology.Successors) -> None:
    for cycle in topology.cycles(successors):
        message = f"These nodes form a cycle, so remove a connection: {', '.join(cycle)}."
        draft.report("cycle_detected", message, draft.nodes[cycle[0]].at, *cycle)


def _check_entry(draft: Draft, successors: topology.Successors) -> None:
    entries = [name for name, it in draft.nodes.items() if it.type and it.type.accepts is None]
    if not entries:
        draft.report("invalid_definition", "The flow needs a node of type `request`.", ("nodes",))
        return
    for node_id in entries[1:]:
        message = f"`{node_id}` is a second entry, after `{entries[0]}`: remove one."
        draft.report("invalid_definition", message, draft.nodes[node_id].at, node_id)
    reached = set(topology.reach(successors, entries, set()))
    for node_id, node in draft.nodes.items() if draft.has_every_connection else ():
        if node_id not in reached:
            message = f"Nothing leads from `{entries[0]}` to `{node_id}`: connect it or remove it."
            draft.report("unreachable_node", message, node.at, node_id)
