"""Which of a flow's branches its cases took."""

from collections.abc import Iterator

from api.trials.checking import Checked
from api.trials.ways import way_taken, ways_of
from dagdefs.graph import Graph, Vertex
from dagdefs.jobs import can_be_undone
from dagdefs.model import Model
from dagdefs.nodes.calls import Slot
from dagdefs.nodes.contract import Join
from dagdefs.nodes.util import Guard
from dagdefs.outcomes import Outcome, Undoing
from dagdefs.trace import NodeStatus


class BranchCoverage(Model):
    taken: int
    total: int
    missed: list[str]
    """Such as `d1:no`."""


class Coverage:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._taken: set[str] = set()

    def add(self, checked: Checked) -> None:
        for _, event in checked.simulation.root.journal if checked.simulation else ():
            self._taken.update(f"{event.node_id}:{it}" for it in self._taken_in(event))

    def summary(self) -> BranchCoverage:
        every = [f"{it.id}:{way}" for it in self._graph.vertices for way in _branches(it)]
        missed = [branch for branch in every if branch not in self._taken]
        return BranchCoverage(taken=len(every) - len(missed), total=len(every), missed=missed)

    def _taken_in(self, event: Outcome | Undoing) -> Iterator[str]:
        """More than its node has branches for, which does no harm."""
        if isinstance(event, Undoing):
            yield "undo"
        elif way := way_taken(self._graph, event):
            yield way
        elif event.status is NodeStatus.OK:
            yield from ("ok", *(event.inputs or {}).values())
        elif event.status is NodeStatus.FALLBACK:
            yield "fallback"
        elif event.reason == "guard_failed":
            yield event.reason


def _branches(vertex: Vertex) -> Iterator[str]:
    node = vertex.node
    yield from ways_of(vertex)
    if node.join is Join.FIRST:
        yield from dict.fromkeys(edge.source.id for edge in vertex.inputs)
    if isinstance(node, Guard):
        yield from ("ok", "guard_failed")
    if isinstance(node, Slot) and node.fallback:
        yield from ("ok", "fallback")
    if can_be_undone(node.model_dump(mode="json", exclude_unset=True)):
        yield "undo"
