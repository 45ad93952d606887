"""The ways that a node can send a run: a router's ports, and a filter's two."""

from dagdefs.graph import Graph, Vertex
from dagdefs.nodes.routers import Filter
from dagdefs.outcomes import Outcome
from dagdefs.record import RunRecord
from dagdefs.trace import NodeStatus, NodeTrace

_PASS, _DROP = "pass", "drop"


def ways_of(vertex: Vertex) -> tuple[str, ...]:
    if vertex.is_router:
        return tuple(port for port in vertex.node.output_types() if not vertex.fails_at(port))
    return (_PASS, _DROP) if vertex.node.type == Filter.type_name else ()


def way_taken(graph: Graph, outcome: Outcome) -> str | None:
    if (
        graph.by_id[outcome.node_id].node.type == Filter.type_name
        and outcome.status is NodeStatus.OK
    ):
        return _DROP if outcome.dropped else _PASS
    return outcome.port


def recorded_way(record: RunRecord, node: NodeTrace) -> str | None:
    if node.type == Filter.type_name and node.status is NodeStatus.OK:
        return _DROP if record.data[node.node_id].dropped else _PASS
    return record.trace.branch_taken.get(node.node_id)
