"""One pass down a graph, which gives the set of runs in which each thing happens.

The variables are what a run is free to do: the way each router goes, the input that wins each race,
and the failure of each node that something can catch. Any other failure ends the run.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from dagdefs.checks import traits
from dagdefs.checks.choices import Choice, Way
from dagdefs.checks.diagram import ALWAYS, NEVER, Diagram, Runs
from dagdefs.checks.marks import Joins, Marks, Verdicts
from dagdefs.checks.reads import Reads
from dagdefs.graph import Edge, Graph, Vertex
from dagdefs.joins import Mark, leaving
from dagdefs.nodes.contract import ANY_NAME, OUT, Join
from dagdefs.nodes.routers import Filter, Try
from dagdefs.nodes.util import Guard


@dataclass(frozen=True, slots=True)
class Fate:
    runs: Runs
    """Where it starts."""
    succeeds: Runs
    unanswered: Runs


class Survey:
    def __init__(self, graph: Graph, order: Sequence[Vertex], steps: int) -> None:
        """`order` puts each vertex after its inputs. It decides the cost, and not the findings."""
        self.graph = graph
        self.sets = Diagram(steps)
        self.fates: dict[Vertex, Fate] = {}
        self.marks: dict[Edge, Marks] = {}
        self.ways: list[Way] = []
        self.halts = NEVER
        self.writes = {it for it in order if traits.may_write(it.node, graph.plan.adapters)}
        self.reads = Reads(graph, self.sets)
        self.joins = Joins(self.sets)
        self._questions: dict[str, list[Runs]] = {}
        self._contested = _contested_branches(graph, self.writes)
        for vertex in order:
            self._visit(vertex)

    def _visit(self, vertex: Vertex) -> None:
        sets = self.sets
        verdicts = self._judge(vertex)
        runs = verdicts.marks.live
        fails = self._failures(vertex, runs)
        succeeds = sets.without(runs, fails)
        if not vertex.can_be_caught:
            lost = verdicts.marks.failed if vertex.is_race else NEVER
            self.halts = sets.union([self.halts, fails, lost])
        self.fates[vertex] = Fate(runs, succeeds, verdicts.unanswered)
        self.reads.note_output(vertex, succeeds)
        marks = self._settled(vertex, verdicts.marks, fails)
        fired = self._ports(vertex, succeeds, verdicts.caught)
        for edge in vertex.outputs:
            runs = fired.get(edge.port, NEVER)
            self.marks[edge] = self.joins.leaving(edge, marks, runs, self._contested[edge.target])
            self.reads.note_live(edge, runs)

    def _judge(self, vertex: Vertex) -> Verdicts:
        arrivals = {edge: self.marks[edge] for edge in vertex.inputs}
        if vertex.is_race:
            arrivals = self._heard_by_race(vertex, arrivals)
        return self.joins.judge(vertex, arrivals, self._contested[vertex])

    def _heard_by_race(self, race: Vertex, arrivals: dict[Edge, Marks]) -> dict[Edge, Marks]:
        """Once it is won, it hears only from its winner and from inputs that were skipped."""
        sets = self.sets
        variables = [sets.variable() for _ in race.inputs[1:]]
        wins = self._one_of([marks.live for marks in arrivals.values()], variables)
        is_won, heard = sets.union(wins), {}
        for (edge, marks), won in zip(arrivals.items(), wins, strict=True):
            choice = Choice(node_id=race.id, does="is_won", by=edge.source.id)
            self.ways.append(Way(choice, won, variables))
            lost = sets.without(is_won, won)
            self.reads.note_lost(edge, lost)
            unheard = sets.without(lost, self.joins.dead(marks))
            heard[edge] = replace(
                marks,
                live=won,
                failed=sets.without(marks.failed, unheard),
                missing_slots=sets.without(marks.missing_slots, unheard),
                partial_merge=sets.without(marks.partial_merge, unheard),
            )
        return heard

    def _failures(self, vertex: Vertex, runs: Runs) -> Runs:
        sets, node, fails = self.sets, vertex.node, NEVER
        if type(node) is Guard:
            fails = sets.without(runs, self.reads.outcomes(vertex, node).holds)
        if vertex.can_be_caught and traits.can_fail(node):
            variable = sets.variable()
            fails = sets.either(fails, sets.both(variable, runs))
            self.ways.append(Way(Choice(node_id=node.id, does="fails"), fails, [variable]))
        return fails

    def _settled(self, vertex: Vertex, marks: Marks, fails: Runs) -> Marks:
        sets, policy = self.sets, vertex.node.on_missing_slots()
        if vertex.node.is_required():
            marks = replace(
                marks, missing_slots=sets.select(marks.live, marks.missing_slots, ALWAYS)
            )
        if fails:
            live, failed = sets.without(marks.live, fails), sets.either(marks.failed, fails)
            marks = replace(marks, live=live, failed=failed)
        if marks.missing_slots and policy != "pass":
            met = sets.both(marks.missing_slots, marks.live)
            partial = sets.either(marks.partial_merge, met if policy == "flag" else NEVER)
            missing = sets.without(marks.missing_slots, met)
            marks = replace(marks, missing_slots=missing, partial_merge=partial)
        return marks

    def _ports(self, vertex: Vertex, succeeds: Runs, caught: Runs) -> dict[str | None, Runs]:
        """Where each port fires. None stands for a filter's drop."""
        sets, node = self.sets, vertex.node
        if type(node) is Try:
            return {"ok": sets.without(succeeds, caught), "error": sets.both(succeeds, caught)}
        ports = dict.fromkeys(_ports_of(vertex), ALWAYS)
        if len(ports) < 2:
            return dict.fromkeys(ports, succeeds)
        if type(node) in traits.COMPARING:
            ports = self.reads.open_ports(vertex, list(ports))
        variables = self._variables(vertex, len(ports) - 1)
        ways = self._one_of(list(ports.values()), variables)
        fired = {port: sets.both(way, succeeds) for port, way in zip(ports, ways, strict=True)}
        self.ways += [Way(_choice(vertex, port), runs, variables) for port, runs in fired.items()]
        return fired

    def _variables(self, vertex: Vertex, count: int) -> list[Runs]:
        question = traits.question_of(vertex.node, reads_results=not self.graph.has_race)
        if question is None:
            return [self.sets.variable() for _ in range(count)]
        if question not in self._questions:
            self._questions[question] = [self.sets.variable() for _ in range(count)]
        return self._questions[question]

    def _one_of(self, possible: list[Runs], variables: list[Runs]) -> list[Runs]:
        """Shares out the runs: to the first that is possible and picked, else the last possible."""
        sets, later = self.sets, [NEVER]
        for runs in possible[:0:-1]:
            later.append(sets.either(later[-1], runs))
        left, shares = ALWAYS, []
        for runs, picked in zip(possible, [*variables, ALWAYS], strict=True):
            takes = sets.both(runs, sets.select(later.pop(), picked, ALWAYS))
            shares.append(sets.both(takes, left))
            left = sets.without(left, takes)
        return shares


def _ports_of(vertex: Vertex) -> Iterator[str | None]:
    declared = vertex.node.output_types() or [OUT]
    yield from (port for port in declared if port != ANY_NAME and not vertex.fails_at(port))
    yield from vertex.branches
    if isinstance(vertex.node, Filter):
        yield None


def _choice(vertex: Vertex, port: str | None) -> Choice:
    if vertex.is_router:
        return Choice(node_id=vertex.id, does="takes", port=port)
    return Choice(node_id=vertex.id, does="passes" if port else "drops")


def _contested_branches(graph: Graph, writes: set[Vertex]) -> dict[Vertex, int]:
    """The branches that may meet their other side at each vertex or below, to some effect."""
    answers: dict[Vertex, int] = defaultdict(int)
    for vertex in graph.vertices:
        mark = Mark(other_side=answers[vertex] & ~vertex.under)
        for edge in vertex.outputs:
            answers[edge.target] |= leaving(edge, mark, edge.port).other_side
    contested: dict[Vertex, int] = {}
    above_writes = set(writes)
    for vertex in reversed(graph.vertices):
        if any(edge.target in above_writes for edge in vertex.outputs):
            above_writes.add(vertex)
        cares = vertex.node.join is not Join.ANY or vertex in above_writes
        contested[vertex] = answers[vertex] & vertex.under if cares else 0
        for edge in vertex.outputs:
            contested[vertex] |= contested[edge.target]
    return contested
