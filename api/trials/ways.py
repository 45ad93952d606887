"""The ways that a node can send a run: a router's ports, and a filter's two.

A port that fails its node for want of a connection, as a wait's `timeout` does, is taken too.
"""

from dagdefs.graph import Graph, Vertex
from dagdefs.nodes.routers import Filter
from dagdefs.outcomes import Outcome
from dagdefs.record import RunRecord
from dagdefs.registry import REGISTRY
from dagdefs.trace import NodeStatus, NodeTrace

_PASS, _DROP = "pass", "drop"


def ways_of(vertex: Vertex) -> tuple[str, ...]:
    if vertex.is_router:
        return tuple(vertex.node.output_types())
    return (_PASS, _DROP) if vertex.node.type == Filter.type_name else ()


def way_taken(graph: Graph, outcome: Outcome) -> str | None:
    return outcome.port or _other_way(
        graph.by_id[outcome.node_id].node.type, outcome, outcome.dropped
    )


def recorded_way(record: RunRecord, node: NodeTrace) -> str | None:
    data = record.data.get(node.node_id)
    port = record.trace.branch_taken.get(node.node_id)
    return port or _other_way(node.type, node, bool(data and data.dropped))


def _other_way(node_type: str, end: Outcome | NodeTrace, dropped: bool) -> str | None:
    if end.status is NodeStatus.ERROR and REGISTRY.has(node_type):
        return end.reason if end.reason in REGISTRY.get(node_type).refusals else None
    if end.status is NodeStatus.OK and node_type == Filter.type_name:
        return _DROP if dropped else _PASS
    return None
