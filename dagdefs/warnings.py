"""What is allowed in a flow, but is seldom what its author meant."""

from collections.abc import Iterator

from dagdefs import topology
from dagdefs.checks.choices import FlowWarning
from dagdefs.checks.diagram import OutOfSteps
from dagdefs.checks.findings import Findings
from dagdefs.checks.survey import Survey
from dagdefs.graph import Graph, Vertex
from dagdefs.nodes.response import Response
from dagdefs.plan import Plan
from dagdefs.reading import read_document
from dagdefs.registry import REGISTRY, Registry

MOST_OF_A_KIND = 20
_STEPS = 600_000
_STEPS_PER_PART = 40  # For each node and connection.
_INCOMPLETE = "checks_incomplete"


def warnings_about(
    plan: Plan, source: bytes | None = None, registry: Registry = REGISTRY
) -> list[FlowWarning]:
    """With the file that the plan came from, each warning has the line of its first node."""
    graph = registry.load(plan)
    warnings = _branch_warnings(graph)
    if not any(isinstance(vertex.node, Response) for vertex in graph.vertices):
        message = "The flow has no `response` node, so its caller always gets 204 and no body."
        warnings.append(FlowWarning(code="no_response", message=message))
    if source is None or not any(warning.node_ids for warning in warnings):
        return warnings
    line = read_document(source).line
    places = {node["id"]: ("nodes", index) for index, node in enumerate(plan.definition.nodes)}
    return [
        it.model_copy(update={"line": line(places[it.node_ids[0]])}) if it.node_ids else it
        for it in warnings
    ]


def _branch_warnings(graph: Graph) -> list[FlowWarning]:
    steps = _STEPS + _STEPS_PER_PART * sum(1 + len(vertex.inputs) for vertex in graph.vertices)
    attempts: list[list[FlowWarning]] = []
    for order in _orders(graph):
        found: list[FlowWarning] = []
        attempts.append(found)
        try:
            for check in Findings(Survey(graph, order, steps)).checks():
                for count, warning in enumerate(check()):
                    if count == MOST_OF_A_KIND:
                        message = f"There are more `{warning.code}` warnings than these {count}."
                        found.append(FlowWarning(code=_INCOMPLETE, message=message))
                        break
                    found.append(warning)
        except OutOfSteps:
            continue
        return found
    message = (
        "The flow's branches are too entangled to check in full, so warnings may be missing. "
        "Join branches sooner, or split the flow."
    )
    return [*max(attempts, key=len), FlowWarning(code=_INCOMPLETE, message=message)]


def _orders(graph: Graph) -> Iterator[list[Vertex]]:
    """A survey is cheap if related routers are visited together. Depth first from either end does
    that for different graphs.
    """
    by_id = graph.by_id
    below = {name: [it.target.node.id for it in reversed(by_id[name].outputs)] for name in by_id}
    yield [by_id[name] for name in topology.reach(below, by_id, set())][::-1]
    above = {name: [it.source.node.id for it in by_id[name].inputs] for name in by_id}
    yield [by_id[name] for name in topology.reach(above, reversed(by_id), set())]
