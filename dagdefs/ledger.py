"""What one run has gathered so far, and what that adds up to when it ends."""

import contextlib
import math

from dagdefs import limits
from dagdefs.errors import FlowError
from dagdefs.graph import Edge, Graph, Vertex
from dagdefs.jobs import Debts
from dagdefs.nodes.contract import Handover, Node, Result
from dagdefs.nodes.response import Response
from dagdefs.resumption import Resumption
from dagdefs.scope import Notes, Scope
from dagdefs.templates import Text
from dagdefs.trace import CANCELLED, Answer, Ending, Failure, Request, RunStatus
from dagdefs.values import Json


class Ledger:
    def __init__(
        self, graph: Graph, request_id: str, request: Request, resumption: Resumption | None
    ) -> None:
        self.signals = {it.name: it for it in resumption.signals} if resumption else {}
        self.owed: list[tuple[Node, Debts]] = []
        """In the order in which the nodes settled."""
        self.undo_batches = 0
        """How many sub-runs it would take to undo those."""
        self._unheard = dict(resumption.owing) if resumption else {}
        self._graph = graph
        self._adapters = graph.plan.adapters
        self._tolerated = graph.plan.batch.tolerate if graph.plan.batch else 0
        self._request_id = request_id
        self._request = request
        self._outputs: dict[str, Json] = {}
        self._answers: dict[int, Answer] = {}
        self._stop: Ending | None = None
        self._uncaught: list[Failure] = []
        self._cost_a_response: list[Failure] = []
        # Required slots, as bit sets of vertex indexes.
        self._skipped = self._excused = self._flagged = 0

    def scope_for(self, vertex: Vertex, live: list[Edge], failure: Failure | None) -> Scope:
        """Only the data that the node is connected to, or names."""
        outputs = self._outputs
        inputs = {edge.source.key: outputs[edge.source.id] for edge in live if edge.is_primary}
        scope = Scope(
            self._request_id,
            self._request,
            self._adapters,
            inputs,
            failure=failure,
            plan=self._graph.plan,
            signals=self.signals,
        )
        if vertex.reads_nodes:
            scope.nodes = {name: outputs[name] for name in vertex.reads_nodes if name in outputs}
        if vertex.reads_slots:
            scope.slots = {name: outputs[it] for name, it in vertex.reads_slots if it in outputs}
        if vertex.takes_deps:
            used = (edge.source for edge in live if edge.connection.use_result)
            scope.deps = {source.key: outputs[source.id] for source in used}
        return scope

    def note_result(self, vertex: Vertex, result: Result) -> None:
        self._outputs[vertex.id] = result.value
        if result.answer:
            self._answers[vertex.index] = result.answer

    def note_skip(self, vertex: Vertex, because: Failure | None) -> None:
        if vertex.node.is_required():
            self._skipped |= 1 << vertex.index
        if because and isinstance(vertex.node, Response):
            self._cost_a_response.append(because)

    def note_handover(self, key: str) -> None:
        self._unheard.pop(key, None)

    def note_debts(self, vertex: Vertex, notes: Notes) -> Debts | None:
        """As it settles. Only an earlier sub-run that is taken up again can say what it left."""
        if self._unheard:
            notes.has_doubt |= vertex.id in self._unheard.values()
        if debts := notes.owed():
            self.owed.append((vertex.node, debts))
            self.undo_batches += math.ceil(len(debts.jobs) / limits.BATCH_ITEMS)
        return debts

    def note_uncaught(self, failure: Failure) -> None:
        self._uncaught.append(failure)

    def has_failed(self) -> bool:
        return len(self._uncaught) > self._tolerated

    def must_halt(self) -> bool:
        batch = self._graph.plan.batch
        return self.has_failed() and not (batch and batch.undoes)

    def account_for(self, missing_slots: int, excused: bool) -> None:
        if excused:
            self._excused |= missing_slots
        else:
            self._flagged |= missing_slots

    def stop(self, status: RunStatus, error: Failure | None) -> None:
        if not (self._stop or self.has_failed()):
            self._stop = Ending(status=status, error=error or CANCELLED)

    def culprit(self) -> str | None:
        """The node whose failure halted the run."""
        return (
            self._uncaught[self._tolerated].node_id
            if self.has_failed() and not self._stop
            else None
        )

    def business_key(self) -> str | None:
        template = self._graph.business_key
        return render_business_key(template, self._request, self._outputs) if template else None

    def ending(self) -> Ending:
        """Ties go to the earliest node in the plan, never to the one that finished first."""
        if self._stop:
            return self._stop
        uncaught = self._uncaught if self.has_failed() else []
        if failures := uncaught or ([] if self._answers else self._cost_a_response):
            first = min(
                failures, key=lambda failure: self._graph.by_id[failure.node_id or ""].index
            )
            return Ending(status=RunStatus.FAILED, error=first)
        missing = f"{self._skipped & ~self._excused | self._flagged:b}"[::-1]
        names = [
            it.key for it, bit in zip(self._graph.vertices, missing, strict=False) if bit == "1"
        ]
        return Ending(
            status=RunStatus.PARTIAL if names else RunStatus.OK,
            answer=self._answers[min(self._answers)] if self._answers else None,
            skipped_slots=tuple(names),
        )

    def handover(self) -> Handover:
        """For a run that has not undone its own calls."""
        jobs = tuple(job for _, debts in self.owed for job in debts.jobs)
        debts = Debts(jobs=jobs, has_doubt=any(it.has_doubt for _, it in self.owed))
        ids = self._graph.plan.layers[1] if self._graph.plan.batch else ()
        return Handover(
            ending=self.ending(),
            debts=debts,
            results={name: self._outputs[name] for name in ids if name in self._outputs},
            failures={it.node_id or "": it for it in self._uncaught} if ids else {},
        )


def render_business_key(template: Text, request: Request, outputs: dict[str, Json]) -> str | None:
    """None until the nodes that it reads have run. Without its data, a run goes on unnamed."""
    if any(to == "node" and name not in outputs for to, name in template.references()):
        return None
    with contextlib.suppress(FlowError):
        key = template.render(Scope("", request, nodes=outputs))
        return key.replace("\0", "")[: limits.BUSINESS_KEY_CHARS] or None
    return None
