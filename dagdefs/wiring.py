"""Checks each connection against the two nodes that it joins."""

from collections.abc import Iterator

from dagdefs.definition import Connection
from dagdefs.draft import Draft, DraftNode
from dagdefs.nodes.calls import Slot
from dagdefs.nodes.contract import ANY_NAME, OUT, Node
from dagdefs.nodes.decision import Decision
from dagdefs.validation import did_you_mean

Faults = Iterator[tuple[str, str]]


def check_connections(draft: Draft) -> None:
    drawn: set[tuple[str | None, ...]] = set()
    for at, connection in draft.connections.items():
        ends = dict.fromkeys([connection.source, connection.target])
        known = [node_id for node_id in ends if node_id in draft.nodes]
        for node_id in ends:
            if node_id not in known:
                hint = did_you_mean(node_id, draft.nodes)
                message = f"A connection names `{node_id}`, but no node has that id.{hint}"
                draft.report("unknown_node", message, at, *known)
        if len(known) == len(ends):
            source, target = draft.nodes[connection.source], draft.nodes[connection.target]
            faults = [*_repeats(connection, source, drawn), *_faults(connection, source, target)]
            for code, message in faults:
                draft.report(code, message, at, *known)


def _is(draft: DraftNode, node_type: type[Node]) -> bool:
    return draft.type is not None and issubclass(draft.type, node_type)


def _repeats(
    connection: Connection, source: DraftNode, drawn: set[tuple[str | None, ...]]
) -> Faults:
    is_branch = _is(source, Decision) and connection.port in Decision.ports
    target = None if is_branch else connection.target
    identity = (connection.source, connection.port, connection.type, target)
    if identity in drawn and is_branch:
        fault = f"`{connection.source}` has a second {connection.port.upper()} connection."
        yield "invalid_connection", f"{fault} Lead it to one node, and fan out from there."
    elif identity in drawn:
        yield "invalid_connection", f"`{connection.source}` leads to `{target}` twice: remove one."
    drawn.add(identity)


def _faults(connection: Connection, source: DraftNode, target: DraftNode) -> Faults:
    ends = f"from `{connection.source}` to `{connection.target}`"
    if connection.type == "dependency":
        if any(end.type and not _is(end, Slot) for end in (source, target)):
            yield "invalid_connection", f"The dependency {ends} must join two slots."
        elif connection.port != OUT:
            yield "unknown_port", f"The dependency {ends} takes no `port`."
        return
    if connection.use_result or connection.on_skip != "skip_b":
        advice = "`use_result` and `on_skip` need `type: dependency`"
        yield "invalid_connection", f"In the connection {ends}, {advice}."
    if target.type and target.type.accepts is None:
        yield "invalid_connection", f"`{connection.target}` is the entry, and takes no input."
    if _is(source, Decision) and _is(target, Decision):
        advice = "Put a node between them, or use `router.switch`, `all` or `any`."
        yield "invalid_connection", f"A branch leads {ends}, which is a decision too. {advice}"
    if source.node:
        yield from _port_faults(connection.port, source.node, target.node)


def _port_faults(port: str, source: Node, target: Node | None) -> Faults:
    ports = source.output_types()
    gives = ports.get(port) or ports.get(ANY_NAME)
    takes = target.input_type() if target else None
    if gives is None:
        advice = f"give `port` as one of {', '.join(ports)}" if ports else "nothing can follow it"
        yield "unknown_port", f"`{source.id}` has no port `{port}`: {advice}."
    elif target and takes and not gives.fits(takes):
        fault = f"`{source.id}` gives {gives}, but `{target.id}` takes {takes}."
        yield "port_type_mismatch", f"{fault} Put a transform between them."
