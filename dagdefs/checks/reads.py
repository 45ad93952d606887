"""In which runs the results that a node reads are there, and what a predicate does without."""

from collections.abc import Iterator
from typing import NamedTuple

from dagdefs.checks import traits
from dagdefs.checks.diagram import ALWAYS, NEVER, Diagram, Runs
from dagdefs.comparisons import compare
from dagdefs.errors import FlowError
from dagdefs.evidence import DEFAULT_PORT
from dagdefs.expressions import Expression
from dagdefs.fieldpath import FieldPath
from dagdefs.graph import Edge, Graph, Vertex
from dagdefs.nodes.merge import Merge
from dagdefs.nodes.routers import Switch
from dagdefs.predicates import Comparison, Predicate, Subject


class Miss(NamedTuple):
    path: FieldPath
    source: Vertex
    runs: Runs
    """Where `path` leads nowhere for want of the source's result."""


class Outcomes(NamedTuple):
    """Where a predicate may hold and where it may not, and the misses that would be errors."""

    holds: Runs
    denies: Runs
    errors: tuple[Miss, ...] = ()


class Reads:
    """It is told of each vertex in turn, and answers for those whose inputs it has been told of."""

    def __init__(self, graph: Graph, diagram: Diagram) -> None:
        self._graph = graph
        self._sets = diagram
        self._outputs: dict[Vertex, Runs] = {}
        self._live: dict[Edge, Runs] = {}
        self._lost: dict[Edge, Runs] = {}
        self._keyed: dict[Vertex, dict[str, list[Edge]]] = {}
        self._above_races: set[Vertex] = set()
        for vertex in reversed(graph.vertices):
            if vertex.is_race or vertex in self._above_races:
                self._above_races.update(edge.source for edge in vertex.inputs)

    def note_output(self, vertex: Vertex, runs: Runs) -> None:
        self._outputs[vertex] = runs
        node = vertex.node
        if type(node) is Merge and node.strategy == "keyed":
            self._keyed[vertex] = {}
            for edge in vertex.inputs:
                self._keyed[vertex].setdefault(edge.source.key, []).append(edge)
        elif type(node) in traits.PASSING_ON and len(vertex.inputs) == 1:
            self._keyed[vertex] = self._keyed.get(vertex.inputs[0].source, {})

    def note_live(self, edge: Edge, runs: Runs) -> None:
        self._live[edge] = runs

    def note_lost(self, edge: Edge, runs: Runs) -> None:
        """Where another input has won the race that this one leads to."""
        self._lost[edge] = runs

    def errors(self, reader: Vertex) -> Iterator[Miss]:
        """The misses that would fail a node, were it to run."""
        node = reader.node
        for path in dict.fromkeys(
            p for it in traits.parts_of(node, Expression) for p in it.needs()
        ):
            yield from self._misses(reader, path)
        if isinstance(node, Predicate):
            yield from self.outcomes(reader, node).errors
        elif isinstance(node, Switch):
            yield from self._first_match(self._cases(reader, node))[1].errors

    def open_ports(self, router: Vertex, ports: list[str | None]) -> dict[str | None, Runs]:
        """Where a decision, filter or switch can go each way."""
        node = router.node
        if isinstance(node, Predicate):
            return dict(zip(ports, self.outcomes(router, node)[:2], strict=True))
        assert isinstance(node, Switch)
        matches, whole = self._first_match(self._cases(router, node))
        found = dict.fromkeys(ports, NEVER)
        names = [*(case.port for case in node.cases), DEFAULT_PORT]
        for port, runs in zip(names, [*matches, whole.denies], strict=True):
            found[port] = self._sets.either(found[port], runs)
        return found

    def outcomes(self, reader: Vertex, predicate: Predicate) -> Outcomes:
        if predicate.negated:
            return _negated(self.outcomes(reader, predicate.negated))
        if predicate.any:
            return self._first_match([self.outcomes(reader, it) for it in predicate.any])[1]
        if predicate.all:
            parts = [_negated(self.outcomes(reader, it)) for it in predicate.all]
            return _negated(self._first_match(parts)[1])
        return self._compared(reader, predicate, predicate)

    def _cases(self, reader: Vertex, switch: Switch) -> list[Outcomes]:
        return [self._compared(reader, switch, case) for case in switch.cases]

    def _first_match(self, parts: list[Outcomes]) -> tuple[list[Runs], Outcomes]:
        """Where each part may be the first to hold, and the outcomes of `any` over them."""
        sets, reached = self._sets, ALWAYS
        matches: list[Runs] = []
        errors: list[Miss] = []
        for part in parts:
            matches.append(sets.both(reached, part.holds))
            errors += [it._replace(runs=sets.both(reached, it.runs)) for it in part.errors]
            reached = sets.both(reached, part.denies)
        return matches, Outcomes(sets.union(matches), reached, tuple(errors))

    def _compared(self, reader: Vertex, subject: Subject, comparison: Comparison) -> Outcomes:
        """An error is warned of. It leaves both ways open, as they will be once it is mended."""
        assert comparison.operator is not None
        misses = tuple(self._misses(reader, traits.path_of(subject, dict(reader.reads_slots))))
        found = self._sets.without(ALWAYS, self._sets.union(it.runs for it in misses))
        try:
            holds = compare(None, comparison.operator, None, subject.on_missing, "")
        except FlowError:
            return Outcomes(ALWAYS, ALWAYS, misses)
        return Outcomes(ALWAYS, found) if holds else Outcomes(found, ALWAYS)

    def _misses(self, reader: Vertex, path: FieldPath) -> Iterator[Miss]:
        """A path may go on through keyed merges, each of which leaves skipped inputs out."""
        primary = (
            [edge for edge in reader.inputs if edge.is_primary] if path[:1] == ("input",) else []
        )
        match path:
            case ("nodes", str(name), *keys):
                source = self._graph.by_id[name]
                there = self._sets.both(self._outputs[source], self._awaited(source, reader))
                yield Miss(path, source, self._sets.without(ALWAYS, there))
                members = self._keyed.get(source, {})
            case ("input", *keys) if len(primary) == 1:
                members = self._keyed.get(primary[0].source, {})
            case ("deps", *keys):
                members = {it.source.key: [it] for it in reader.inputs if it.connection.use_result}
            case _:
                return
        for key in map(str, keys):
            if not (edges := members.get(key)):
                return
            there = self._sets.union(self._live[edge] for edge in edges)
            yield Miss(path, edges[0].source, self._sets.without(ALWAYS, there))
            members = self._keyed.get(edges[0].source, {})

    def _awaited(self, source: Vertex, reader: Vertex) -> Runs:
        """Where the reader cannot start before the source has settled. Only a race goes sooner."""
        if source not in self._above_races:
            return ALWAYS
        sets, awaited = self._sets, {source: ALWAYS}
        between = self._graph.vertices[source.index : reader.index]
        sets.spend(len(between))
        for edge in (edge for vertex in between if vertex in awaited for edge in vertex.outputs):
            runs = sets.without(awaited[edge.source], self._lost.get(edge, NEVER))
            awaited[edge.target] = sets.either(awaited.get(edge.target, NEVER), runs)
        return awaited[reader]


def _negated(outcomes: Outcomes) -> Outcomes:
    return Outcomes(outcomes.denies, outcomes.holds, outcomes.errors)
