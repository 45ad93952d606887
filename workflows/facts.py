"""What a history has said so far about each node, and the trace that follows from it."""

from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from dagdefs.calls import WITHDRAWN, Call, CallReport, Delivery, Effect
from dagdefs.nodes.contract import OUT, Reply
from dagdefs.outcomes import Outcome, Undoing
from dagdefs.plan import Plan
from dagdefs.record import RunRecord
from dagdefs.resumption import Reused
from dagdefs.trace import (
    FINISHED,
    Attempt,
    Compensation,
    CompensationStatus,
    Echo,
    Ending,
    NodeData,
    NodeStatus,
    NodeTrace,
    RunStatus,
    Signal,
    SkipReason,
    Trace,
    worst_compensation,
)
from workflows.messages import JournalPage, RunInput, node_of

_UNKNOWN = "outcome_unknown"


@dataclass(slots=True)
class AttemptFacts:
    activity_id: str
    started_at: datetime
    is_ours: bool = True
    ended_at: datetime | None = None
    reply: Reply | None = None

    @property
    def delivery(self) -> Delivery | None:
        return self.reply.failure.delivery if self.reply and self.reply.failure else None

    def take(self, report: CallReport) -> None:
        """Unlike the events' times, the report's leave out the wait for a worker."""
        self.reply = Reply(report.value, report.failure)
        self.started_at = report.started_at
        self.ended_at = report.started_at + timedelta(milliseconds=report.duration_ms)


@dataclass(slots=True)
class _NodeFacts:
    inputs: dict[str, str] | None = None
    started_at: datetime | None = None
    settled_at: datetime | None = None
    outcome: Outcome | None = None
    attempts: list[AttemptFacts] = field(default_factory=list)
    latest: Outcome | None = None
    """Settled or not."""
    sub_runs: list[str] = field(default_factory=list)
    undoings: list[Undoing] = field(default_factory=list)


class RunFacts:
    def __init__(self, run: RunInput, plan: Plan, started_at: datetime) -> None:
        self._run = run
        self._plan = plan
        self._started_at = started_at
        self._business_key = run.business_key
        self._nodes = {node_id: _NodeFacts() for layer in plan.layers for node_id in layer}
        self.calls: dict[str, Call] = {}
        """By activity id."""
        self.signals: list[Signal] = list(run.resumption.signals) if run.resumption else []
        self.children: set[str] | None = None
        """Where a history is read: the sub-runs that Temporal was asked to start."""
        self.latest = started_at
        self.ending: Ending | None = None
        # Known from the start, so that a run that is stopped at once can be resumed in its turn.
        for node_id, reused in run.resumption.reused.items() if run.resumption else ():
            self._nodes[node_id] = _NodeFacts(
                reused.inputs, started_at, started_at, reused, latest=reused
            )

    def add_page(self, page: JournalPage) -> None:
        self._business_key = page.business_key
        self.calls |= page.calls
        for epoch_ms, outcome in page.outcomes:
            node = self._nodes[outcome.node_id]
            at = max(datetime.fromtimestamp(epoch_ms / 1000, UTC), self._started_at)
            node.latest = outcome
            node.sub_runs += [outcome.sub_run] if outcome.sub_run else []
            if outcome.inputs is not None:
                node.inputs, node.started_at = outcome.inputs, at
            if outcome.status is not NodeStatus.RUNNING:
                node.outcome, node.settled_at = outcome, at
        for undoing in page.undoings:
            self._nodes[undoing.node_id].undoings.append(undoing)
        for activity_id in page.calls:
            self.attempt(activity_id, None)

    def attempt(self, activity_id: str, at: datetime | None) -> AttemptFacts:
        """The one with this id, which began at `at` if it is new."""
        node = self._nodes[node_of(activity_id)]
        known = next((it for it in node.attempts if it.activity_id == activity_id), None)
        if known is None:
            before = node.attempts[-1].ended_at if node.attempts else node.started_at
            node.attempts.append(known := AttemptFacts(activity_id, at or before or self.latest))
        # Nothing is called before the entry has run, and the journal may not say so until later.
        if (entry := self._nodes[self._plan.layers[0][0]]).outcome is None:
            ran = Outcome(node_id=self._plan.layers[0][0], status=NodeStatus.OK, echo=Echo.INPUT)
            entry.outcome, entry.inputs = ran, {}
            entry.started_at = entry.settled_at = known.started_at
        return known

    def record(self, execution_id: str) -> RunRecord:
        outcomes = {node_id: self._outcome(node_id, node) for node_id, node in self._nodes.items()}
        implied = self._implied_inputs(outcomes)
        data = {
            node_id: self._data(node, outcomes[node_id], implied.get(node_id, {}))
            for node_id, node in self._nodes.items()
            if node.inputs is not None or node.attempts
        }
        trace = self._trace(outcomes)
        request, caller = self._run.request, self._run.caller
        facts = (execution_id, self._plan, request, trace, self.ending, data, caller)
        resumed = self._run.resumption.sub_runs.values() if self._run.resumption else ()
        return RunRecord(
            *facts,
            trace_context=self._run.trace_context,
            signals=tuple(self.signals),
            earlier_sub_runs=tuple(it.resumed_from for it in resumed),
        )

    def _trace(self, outcomes: dict[str, Outcome]) -> Trace:
        ending = self.ending or Ending(status=RunStatus.RUNNING)
        written = {node["id"]: node for node in self._plan.definition.nodes}
        resumption = self._run.resumption
        nodes = tuple(
            self._node_trace(outcomes[node_id], written[node_id], layer)
            for layer, node_ids in enumerate(self._plan.layers)
            for node_id in node_ids
        )
        return Trace(
            request_id=self._run.request_id,
            flow=self._plan.flow,
            version=self._run.version,
            status=ending.status,
            started_at=self._started_at,
            total_ms=_ms(self._started_at, self.latest),
            branch_taken={node_id: it.port for node_id, it in outcomes.items() if it.port},
            business_key=self._business_key,
            error=ending.error,
            skipped_slots=ending.skipped_slots,
            resumed_from=resumption.resumed_from if resumption else None,
            first_request_id=resumption.first_request_id if resumption else None,
            parent=self._run.parent,
            compensation=worst_compensation(nodes),
            nodes=nodes,
        )

    def _outcome(self, node_id: str, node: _NodeFacts) -> Outcome:
        """As the journal has it, or else as far as the activities' events go."""
        if node.outcome:
            return node.outcome
        errors = [self._error(attempt) for attempt in node.attempts]
        if errors == [None]:  # A local read's marker can come before the page that describes it.
            return Outcome(node_id=node_id, status=NodeStatus.OK, echo=Echo.REPLY)
        if errors and errors[-1] is None and node.attempts[-1].activity_id in self.calls:
            return self._answered(node_id, node, errors)
        has_begun = node.inputs is not None or bool(node.attempts)
        if self.ending is None:
            status = NodeStatus.RUNNING if has_begun else NodeStatus.PENDING
            return Outcome(node_id=node_id, status=status)
        if not has_begun:
            return Outcome(node_id=node_id, status=NodeStatus.SKIPPED, reason=SkipReason.RUN_FAILED)
        reason = _UNKNOWN if _UNKNOWN in errors else self.ending.status
        return Outcome(node_id=node_id, status=NodeStatus.CANCELLED, reason=reason)

    def _implied_inputs(self, outcomes: dict[str, Outcome]) -> dict[str, dict[str, str]]:
        """For calls that the journal has not caught up with: the connections that fired."""
        implied: dict[str, dict[str, str]] = {
            node_id: {} for node_id, it in self._nodes.items() if it.attempts and it.inputs is None
        }
        keys = {it["id"]: it.get("name") for it in self._plan.definition.nodes} if implied else {}
        for wire in self._plan.definition.connections if implied else ():
            source = outcomes[wire.source]
            has_fired = source.status in FINISHED and (source.port or OUT) == wire.port
            if has_fired and wire.type == "primary" and wire.target in implied:
                implied[wire.target][keys[wire.source] or wire.source] = wire.source
        return implied

    def _answered(self, node_id: str, node: _NodeFacts, errors: list[str | None]) -> Outcome:
        if self.calls[node.attempts[-1].activity_id].fallback:
            return Outcome(
                node_id=node_id, status=NodeStatus.FALLBACK, reason=errors[0], echo=Echo.REPLY
            )
        return Outcome(node_id=node_id, status=NodeStatus.OK, echo=Echo.REPLY)

    def _error(self, attempt: AttemptFacts) -> str | None:
        """For an attempt that has ended, or that its run has given up on."""
        if attempt.reply:
            return attempt.reply.failure.code if attempt.reply.failure else None
        call = self.calls.get(attempt.activity_id)
        return _UNKNOWN if call and call.effect is not Effect.READ else WITHDRAWN.code

    def _node_trace(self, outcome: Outcome, written: dict[str, str], layer: int) -> NodeTrace:
        node = self._nodes[outcome.node_id]
        ended_at = node.settled_at or (self.latest if self.ending else None)
        attempts = tuple(self._attempt(attempt, ended_at) for attempt in node.attempts)
        started_at = attempts[0].started_at if attempts else node.started_at
        if attempts and outcome.status not in (NodeStatus.RUNNING, NodeStatus.CANCELLED):
            ended_at = node.attempts[-1].ended_at or ended_at
        latest = node.latest or outcome
        return NodeTrace(
            node_id=outcome.node_id,
            type=written["type"],
            layer=layer,
            status=outcome.status,
            reason=outcome.reason,
            caused_by=outcome.caused_by,
            message=latest.message,
            adapter=written.get("adapter"),
            started_at=started_at,
            duration_ms=_ms(started_at, ended_at) if started_at and ended_at else None,
            attempts=attempts or None,
            evidence=outcome.evidence,
            reused=isinstance(outcome, Reused) or None,
            settled=(isinstance(outcome, Reused) and outcome.is_settled) or None,
            sub_runs=self._sub_runs(node) or None,
            items=latest.tally,
            answered_by=self._sender(written) if self.signals else None,
            compensation=self._compensation(node.undoings) if node.undoings else None,
        )

    def _sub_runs(self, node: _NodeFacts) -> tuple[str, ...]:
        """Without one that was still queued when its run stopped."""
        if isinstance(node.outcome, Reused):
            return node.outcome.sub_runs
        started = self.children if self.ending else None
        return tuple(it for it in node.sub_runs if started is None or it in started)

    def _sender(self, written: dict[str, str]) -> str | None:
        name = written.get("name") or written["id"]
        return next((signal.sender for signal in self.signals if signal.name == name), None)

    def _compensation(self, undoings: list[Undoing]) -> Compensation:
        status = undoings[-1].status
        is_cut_off = status is CompensationStatus.RUNNING and self.ending
        return Compensation(
            status=CompensationStatus.UNKNOWN if is_cut_off else status,
            sub_runs=tuple(it.sub_run for it in undoings if it.sub_run),
            has_doubt=undoings[-1].has_doubt or None,
        )

    def _attempt(self, attempt: AttemptFacts, given_up_at: datetime | None) -> Attempt:
        call = self.calls.get(attempt.activity_id)
        ended_at = attempt.ended_at or given_up_at
        return Attempt(
            adapter=call.adapter if call else None,
            fallback=(call.fallback or None) if call else None,
            started_at=attempt.started_at,
            duration_ms=_ms(attempt.started_at, ended_at) if ended_at else None,
            error=self._error(attempt) if ended_at else None,
        )

    def _data(self, node: _NodeFacts, outcome: Outcome, implied: dict[str, str]) -> NodeData:
        sent = [self.calls[it.activity_id] for it in node.attempts if it.activity_id in self.calls]
        sent += outcome.calls if isinstance(outcome, Reused) else ()
        reply = node.attempts[-1].reply if outcome.echo is Echo.REPLY else None
        return NodeData(
            inputs=implied if node.inputs is None else node.inputs,
            calls=tuple({call.idempotency_key: call for call in sent}.values()),
            delivery=node.attempts[-1].delivery if node.attempts else None,
            output=reply.value if reply else outcome.output,
            echo=None if reply else outcome.echo,
            dropped=outcome.dropped,
            debts=outcome.debts,
        )


def _ms(start: datetime, end: datetime) -> int:
    return max(round((end - start) / timedelta(milliseconds=1)), 0)
