"""`dagdefs.joins`, for every run at once.

A `Mark` holds for one run. `Marks` says in which runs each part of it holds. The rules stay in
`joins`: a node's runs are split by the kinds of mark that arrive, and `judge` is shown a sample of
each kind. In a sample, one bit stands for a whole class of branches, so the verdict also tells
which classes go on.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace

from dagdefs.checks.diagram import ALWAYS, NEVER, Diagram, Runs
from dagdefs.graph import DROPPED, Edge, Vertex
from dagdefs.joins import Mark, State, judge, leaving
from dagdefs.trace import Failure

ByBranch = Mapping[int, Runs]
"""By the number of a branch's bit."""

_NO_OTHER_SIDE = DROPPED.bit_length() - 1
_ANSWERED, _UNANSWERED, _OF_DEPENDENCY = 1, 2, 4
_FAILED = Mark().failed(Failure(code="sample", message=""))


@dataclass(frozen=True, slots=True)
class Marks:
    live: Runs = ALWAYS
    failed: Runs = NEVER
    closed: ByBranch = field(default_factory=dict)
    other_side: ByBranch = field(default_factory=dict)
    """It says nothing of runs in which the mark is dead."""
    missing_slots: Runs = NEVER
    partial_merge: Runs = NEVER


@dataclass(frozen=True, slots=True)
class Verdicts:
    marks: Marks
    caught: Runs = NEVER
    """Where it runs on a failure."""
    unanswered: Runs = NEVER
    """Where it has a live input, and a dead one whose branch has no live other side."""


@dataclass(frozen=True, slots=True)
class _Sample:
    runs: Runs
    edge: Edge
    mark: Mark


class Joins:
    def __init__(self, diagram: Diagram) -> None:
        self._sets = diagram

    def dead(self, marks: Marks) -> Runs:
        return self._sets.without(ALWAYS, self._sets.either(marks.live, marks.failed))

    def judge(self, vertex: Vertex, arrivals: Mapping[Edge, Marks], contested: int) -> Verdicts:
        """Only the `contested` branches are told apart in the verdict."""
        if len(arrivals) == 1:
            [(edge, only)] = arrivals.items()
            if edge.is_primary and not (only.failed or only.partial_merge):
                return Verdicts(only)
        sets = self._sets
        sets.spend(sum(len(it.closed) + len(it.other_side) for it in arrivals.values()) // 4)
        primary = [marks for edge, marks in arrivals.items() if edge.is_primary]
        closed = self._pool(marks.closed for marks in primary)
        answers = self._pool(self._within(it.other_side, it.live) for it in primary)
        unanswered = {n: sets.without(runs, answers.get(n, NEVER)) for n, runs in closed.items()}
        any_unanswered = sets.union(unanswered.values())
        partial = sets.union(marks.partial_merge for marks in arrivals.values())
        classes = {_ANSWERED: closed, _UNANSWERED: unanswered}
        samples = [*self._samples(arrivals, classes, any_unanswered)]

        states = dict.fromkeys(State, NEVER)
        caught, carried = NEVER, []
        for runs, verdict in self._cases(vertex, samples, partial):
            states[verdict.state] = sets.either(states[verdict.state], runs)
            if verdict.state is State.LIVE and verdict.failure:
                caught = sets.either(caught, runs)
            carried += [self._within(classes[it], runs) for it in classes if it & verdict.closed]
        marks = Marks(
            states[State.LIVE],
            states[State.FAILED],
            self._narrow(self._pool(carried), contested),
            self._other_side(vertex, arrivals, contested),
            sets.union(marks.missing_slots for marks in arrivals.values()),
            partial,
        )
        any_live = sets.union(marks.live for marks in primary)
        return Verdicts(marks, caught, sets.both(any_live, any_unanswered))

    def leaving(self, edge: Edge, marks: Marks, fired: Runs, contested: int) -> Marks:
        """`fired` is where the source ran and fired this connection's port."""
        if fired == marks.live and not edge.source.is_router:
            return marks
        taken = leaving(edge, Mark(), edge.port).other_side & contested
        untaken = leaving(edge, Mark(), None).closed.bit_length() - 1
        closes = {untaken: self._sets.without(marks.live, fired)}
        # A router that has failed opens no branch.
        opens = dict.fromkeys(_bits(taken), fired if marks.failed else ALWAYS)
        self._sets.spend(len(opens) + len(marks.other_side))
        return replace(
            marks,
            live=fired,
            closed=self._narrow(self._pool([marks.closed, closes]), contested),
            other_side=_among({**marks.other_side, **opens}, contested),
        )

    def _samples(
        self, arrivals: Mapping[Edge, Marks], classes: dict[int, ByBranch], unanswered: Runs
    ) -> Iterator[_Sample]:
        """Adds to `classes` the closed branches of each kind of dependency."""
        kinds: dict[tuple[bool, str], list[Edge]] = defaultdict(list)
        for edge in arrivals:
            kinds[edge.is_primary, edge.connection.on_skip].append(edge)
        union = self._sets.union
        for number, edges in enumerate(kinds.values()):
            edge, marks = edges[0], [arrivals[it] for it in edges]
            bit = _ANSWERED if edge.is_primary else _OF_DEPENDENCY << number
            if edge.is_primary:
                yield _Sample(unanswered, edge, Mark(State.DEAD, closed=_UNANSWERED))
            else:
                classes[bit] = self._pool(it.closed for it in marks)
            yield _Sample(union(map(self.dead, marks)), edge, Mark(State.DEAD, closed=bit))
            yield _Sample(union(it.live for it in marks), edge, Mark(other_side=_ANSWERED))
            yield _Sample(union(it.failed for it in marks), edge, _FAILED)

    def _cases(
        self, vertex: Vertex, samples: list[_Sample], partial: Runs
    ) -> Iterator[tuple[Runs, Mark]]:
        sets = self._sets
        cases: list[tuple[Runs, dict[Edge, Mark]]] = [(ALWAYS, {})]
        for sample in samples:
            if sample.runs:
                arrival = {replace(sample.edge): sample.mark}
                present = [(sets.both(runs, sample.runs), it | arrival) for runs, it in cases]
                absent = [(sets.without(runs, sample.runs), it) for runs, it in cases]
                cases = [case for case in present + absent if case[0]]
        for runs, arrivals in cases:
            if whole := sets.without(runs, partial):
                yield whole, judge(vertex, arrivals)
            if lacking := sets.both(runs, partial):
                below = {edge: replace(it, partial_merge="sample") for edge, it in arrivals.items()}
                yield lacking, judge(vertex, below)

    def _other_side(
        self, vertex: Vertex, arrivals: Mapping[Edge, Marks], contested: int
    ) -> ByBranch:
        return self._pool(
            self._within(kept, self._sets.either(marks.live, marks.failed))
            for edge, marks in arrivals.items()
            if (kept := _among(marks.other_side, contested & ~vertex.under))
            and judge(vertex, {edge: Mark(other_side=DROPPED)}).other_side
        )

    def _narrow(self, closed: ByBranch, contested: int) -> ByBranch:
        """A branch whose other side no node below can meet is as good as a filter's."""
        settled = [runs for number, runs in closed.items() if not contested >> number & 1]
        return {**_among(closed, contested), _NO_OTHER_SIDE: self._sets.union(settled)}

    def _within(self, branches: ByBranch, runs: Runs) -> ByBranch:
        return {number: self._sets.both(runs, it) for number, it in branches.items()}

    def _pool(self, parts: Iterable[ByBranch]) -> ByBranch:
        pooled = defaultdict(list)
        for part in parts:
            for number, runs in part.items():
                if runs:
                    pooled[number].append(runs)
        return {number: self._sets.union(sets) for number, sets in pooled.items()}


def _among(branches: ByBranch, bits: int) -> ByBranch:
    return {number: runs for number, runs in branches.items() if runs and bits >> number & 1}


def _bits(bits: int) -> Iterator[int]:
    while bits:
        yield (number := bits.bit_length() - 1)
        bits ^= 1 << number
