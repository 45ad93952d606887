"""Which nodes run. Every skip and join rule is here.

A node that settles puts a mark on each connection that leaves it. `judge` reads the marks that
reached a node and gives one of its own: live if the node is to run, else why it is not.

Gates are tracked as bit sets of branches, a branch being one port of one router:

    d --yes--> a --.      If `d` goes to `a`, the mark from `b` has closed = {d.no},
     `--no---> b --+-> p  and the mark from `a` has other_side = {d.no}.

`p` runs because every closed branch is answered by a live input from its other side. A mark stops
being the other side of a branch once it passes a node that descends from that branch, as `p` does.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import Enum, auto

from dagdefs.graph import DROPPED, Edge, Vertex
from dagdefs.nodes.contract import Join
from dagdefs.trace import Failure, SkipReason


class State(Enum):
    LIVE = auto()
    DEAD = auto()
    FAILED = auto()


@dataclass(slots=True)
class Mark:
    state: State = State.LIVE
    reason: SkipReason | None = None
    caused_by: str | None = None
    failure: Failure | None = None
    """On a dead mark, the caught failure that closed its branch."""
    closed: int = 0
    other_side: int = 0
    missing_slots: int = 0
    """Skipped required slots above, that no merge has met yet. A bit set of vertex indexes."""
    partial_merge: str | None = None
    """A merge above that lacked a required slot."""

    def dead(self, reason: SkipReason | None, caused_by: str | None, closed: int = 0) -> "Mark":
        lineage = self.other_side, self.missing_slots, self.partial_merge
        return Mark(State.DEAD, reason, caused_by, self.failure, closed, *lineage)

    def failed(self, failure: Failure) -> "Mark":
        reason, node_id = SkipReason.UPSTREAM_FAILED, failure.node_id
        return replace(self, state=State.FAILED, reason=reason, caused_by=node_id, failure=failure)


def judge(vertex: Vertex, arrivals: Mapping[Edge, Mark]) -> Mark:
    """A failure outranks a gate, and a gate outranks a dependency."""
    verdict, are_all_live = _lineage(vertex, arrivals)
    if are_all_live:
        return _partial(vertex, verdict) or verdict
    failure = next((it.failure for it in arrivals.values() if it.state is State.FAILED), None)
    if failure and vertex.node.join is Join.CATCH:
        return replace(verdict, failure=failure)
    if failure:
        return verdict.failed(failure)
    return (
        _gate(vertex, arrivals, verdict)
        or _dependency(arrivals, verdict)
        or _partial(vertex, verdict)
        or verdict
    )


def leaving(edge: Edge, mark: Mark, port: str | None) -> Mark:
    """The mark on one connection out of a node that ran and fired `port`."""
    source = edge.source
    if edge.port != port:
        reason = SkipReason.BRANCH_NOT_TAKEN if port else SkipReason.FILTERED
        return mark.dead(reason, source.id, edge.branch() or DROPPED)
    if not source.is_router:
        return mark
    untaken = source.every_branch & ~edge.branch()
    return Mark(
        other_side=mark.other_side | untaken,
        missing_slots=mark.missing_slots,
        partial_merge=mark.partial_merge,
    )


def _lineage(vertex: Vertex, arrivals: Mapping[Edge, Mark]) -> tuple[Mark, bool]:
    """What a node takes over from its inputs, whether or not it runs, and whether all are live."""
    lineage, are_all_live = Mark(), True
    for edge, mark in arrivals.items():
        lineage.missing_slots |= mark.missing_slots
        lineage.partial_merge = lineage.partial_merge or mark.partial_merge
        are_all_live &= mark.state is State.LIVE
        if mark.other_side and mark.state is not State.DEAD and not _runs_anyway(edge):
            lineage.other_side |= mark.other_side
    lineage.other_side &= ~vertex.under
    return lineage, are_all_live


def _runs_anyway(edge: Edge) -> bool:
    return edge.connection.on_skip == "run_anyway"


def _gate(vertex: Vertex, arrivals: Mapping[Edge, Mark], lineage: Mark) -> Mark | None:
    primary = [mark for edge, mark in arrivals.items() if edge.is_primary]
    dead = [mark for mark in primary if mark.state is State.DEAD]
    if not dead:
        return None
    join = vertex.node.join
    closed = 0
    for mark in dead:
        closed |= mark.closed
    if len(dead) < len(primary) and join is not Join.ALL:
        for mark in primary:
            closed &= ~mark.other_side if mark.state is State.LIVE else -1
        if not closed or join in (Join.ANY, Join.FIRST):
            return None
    causes = [mark for mark in dead if mark.closed & closed] or dead
    failure = next((mark.failure for mark in causes if mark.failure), None)
    return replace(lineage.dead(causes[0].reason, causes[0].caused_by, closed), failure=failure)


def _dependency(arrivals: Mapping[Edge, Mark], lineage: Mark) -> Mark | None:
    skipped = [
        (edge, mark)
        for edge, mark in arrivals.items()
        if mark.state is State.DEAD and not edge.is_primary and not _runs_anyway(edge)
    ]
    if not skipped:
        return None
    closed = 0
    for _, mark in skipped:
        closed |= mark.closed
    edge, first = skipped[0]
    if not closed:  # No router is behind it, and its own reason says more.
        return lineage.dead(first.reason, first.caused_by)
    verdict = lineage.dead(SkipReason.DEPENDENCY_SKIPPED, edge.source.id, closed)
    return replace(verdict, failure=first.failure)


def _partial(vertex: Vertex, lineage: Mark) -> Mark | None:
    if lineage.partial_merge and vertex.is_call:
        return lineage.dead(SkipReason.SLOT_MISSING, lineage.partial_merge)
    return None
