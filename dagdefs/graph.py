"""A plan made ready to run: live node objects, linked. Any number of runs can share one."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from dagdefs import limits
from dagdefs.definition import Connection, Dispatch
from dagdefs.nodes.contract import ANY_NAME, OUT, Join, Node, PortType
from dagdefs.plan import Plan
from dagdefs.references import ids_by_slot_name
from dagdefs.scope import references_in
from dagdefs.templates import Text

DROPPED = 1
"""The branch that a filter closes. Nothing lies on its other side."""


@dataclass(slots=True, eq=False)
class Vertex:
    """It keeps what each run asks of its node, since a pydantic model is slow to answer."""

    node: Node
    id: str
    index: int
    """Its place in layer order."""
    layer: int
    key: str
    ports: Mapping[str, PortType]
    is_router: bool
    is_call: bool
    is_race: bool
    inputs: "list[Edge]" = field(default_factory=list)
    outputs: "list[Edge]" = field(default_factory=list)
    takes_deps: bool = False
    reads_nodes: tuple[str, ...] = ()
    reads_slots: tuple[tuple[str, str], ...] = ()
    """Each name, with its node's id."""
    branches: dict[str, int] = field(default_factory=dict)
    """For a router, the number of the bit that stands for each connected port."""
    every_branch: int = 0
    """Those bits, as a set."""
    under: int = 0
    """Every branch that it descends from, as a bit set."""
    can_be_caught: bool = False

    def fails_at(self, port: str | None) -> bool:
        return port not in self.branches and port in self.node.refusals


@dataclass(slots=True, eq=False)
class Edge:
    source: Vertex
    target: Vertex
    connection: Connection
    port: str
    is_primary: bool

    def branch(self) -> int:
        return 1 << self.source.branches[self.port] if self.source.is_router else 0


class Graph:
    def __init__(self, plan: Plan, nodes: list[Node]) -> None:
        self.plan = plan
        by_id = {node.id: node for node in nodes}
        placed = [(by_id[name], layer) for layer, names in enumerate(plan.layers) for name in names]
        self.vertices = [_vertex(node, index, layer) for index, (node, layer) in enumerate(placed)]
        self.by_id = {vertex.id: vertex for vertex in self.vertices}
        self.by_signal = {name: it for it in self.vertices if (name := it.node.signal_name())}
        self.parallel_calls = plan.batch.concurrency if plan.batch else limits.PARALLEL_CALLS
        key = plan.definition.business_key
        self.business_key = None if key is None else Text(key)
        self.has_race = any(vertex.is_race for vertex in self.vertices)
        # A barrier would rig a race.
        self.waits_for_layers = plan.definition.dispatch is Dispatch.LAYERS and not self.has_race
        self._link()
        self._note_references(ids_by_slot_name(nodes))
        self._number_branches()
        self._find_catchers()

    def _link(self) -> None:
        for connection in self.plan.definition.connections:
            source, target = self.by_id[connection.source], self.by_id[connection.target]
            edge = Edge(source, target, connection, connection.port, connection.type == "primary")
            source.outputs.append(edge)
            target.inputs.append(edge)
            target.takes_deps |= connection.use_result

    def _note_references(self, ids: dict[str, str]) -> None:
        for vertex in self.vertices:
            references = dict.fromkeys(references_in(vertex.node))
            vertex.reads_nodes = tuple(name for to, name in references if to == "node")
            vertex.reads_slots = tuple((name, ids[name]) for to, name in references if to == "slot")

    def _number_branches(self) -> None:
        count = DROPPED.bit_length()
        for vertex in self.vertices:
            for edge in vertex.outputs:
                if vertex.is_router and edge.connection.port not in vertex.branches:
                    vertex.branches[edge.connection.port] = count
                    vertex.every_branch |= 1 << count
                    count += 1
                edge.target.under |= vertex.under | edge.branch()

    def _find_catchers(self) -> None:
        for vertex in reversed(self.vertices):
            vertex.can_be_caught = any(
                edge.target.can_be_caught or edge.target.node.join in (Join.CATCH, Join.FIRST)
                for edge in vertex.outputs
            )


def _vertex(node: Node, index: int, layer: int) -> Vertex:
    ports = node.output_types() or {OUT: PortType.ANY}
    return Vertex(
        node,
        node.id,
        index,
        layer,
        node.key(),
        ports,
        is_router=len(ports) > 1 or ANY_NAME in node.ports,
        is_call=node.waits == "call",
        is_race=node.join is Join.FIRST,
    )
