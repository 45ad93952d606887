"""What a history has said so far about each node, and the trace that follows from it."""

from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from dagdefs.calls import WITHDRAWN, Call, Effect
from dagdefs.nodes.contract import Reply
from dagdefs.outcomes import Outcome
from dagdefs.plan import Plan
from dagdefs.record import RunRecord
from dagdefs.trace import (
    Attempt,
    Echo,
    Ending,
    NodeData,
    NodeStatus,
    NodeTrace,
    RunStatus,
    SkipReason,
    Trace,
)
from workflows.messages import JournalPage, RunInput, node_of

_UNKNOWN = "outcome_unknown"


@dataclass(slots=True)
class AttemptFacts:
    activity_id: str
    is_ours: bool
    started_at: datetime
    ended_at: datetime | None = None
    reply: Reply | None = None


@dataclass(slots=True)
class _NodeFacts:
    inputs: dict[str, str] | None = None
    started_at: datetime | None = None
    settled_at: datetime | None = None
    outcome: Outcome | None = None
    attempts: list[AttemptFacts] = field(default_factory=list)


class RunFacts:
    def __init__(self, run: RunInput, plan: Plan, started_at: datetime) -> None:
        self._run = run
        self._plan = plan
        self._started_at = started_at
        self._business_key = run.business_key
        self._nodes = {node_id: _NodeFacts() for layer in plan.layers for node_id in layer}
        self.calls: dict[str, Call] = {}
        """By activity id."""
        self.latest = started_at
        self.ending: Ending | None = None

    def add_page(self, page: JournalPage) -> None:
        self._business_key = page.business_key
        self.calls |= page.calls
        for epoch_ms, outcome in page.outcomes:
            node = self._nodes[outcome.node_id]
            at = max(datetime.fromtimestamp(epoch_ms / 1000, UTC), self._started_at)
            if outcome.inputs is not None:
                node.inputs, node.started_at = outcome.inputs, at
            if outcome.status is not NodeStatus.RUNNING:
                node.outcome, node.settled_at = outcome, at

    def add_attempt(self, activity_id: str, is_ours: bool, at: datetime) -> AttemptFacts:
        attempt = AttemptFacts(activity_id, is_ours, at)
        self._nodes[node_of(activity_id)].attempts.append(attempt)
        return attempt

    def record(self, execution_id: str) -> RunRecord:
        outcomes = {node_id: self._outcome(node_id, node) for node_id, node in self._nodes.items()}
        data = {
            node_id: self._data(node, outcomes[node_id])
            for node_id, node in self._nodes.items()
            if node.inputs is not None or node.attempts
        }
        trace = self._trace(outcomes)
        return RunRecord(execution_id, self._plan, self._run.request, trace, self.ending, data)

    def _trace(self, outcomes: dict[str, Outcome]) -> Trace:
        ending = self.ending or Ending(status=RunStatus.RUNNING)
        written = {node["id"]: node for node in self._plan.definition.nodes}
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
            nodes=tuple(
                self._node_trace(outcomes[node_id], written[node_id], layer)
                for layer, node_ids in enumerate(self._plan.layers)
                for node_id in node_ids
            ),
        )

    def _outcome(self, node_id: str, node: _NodeFacts) -> Outcome:
        """As recorded. For a node that its run never settled, as far as the events go."""
        if node.outcome:
            return node.outcome
        has_begun = node.inputs is not None or bool(node.attempts)
        if self.ending is None:
            status = NodeStatus.RUNNING if has_begun else NodeStatus.PENDING
            return Outcome(node_id=node_id, status=status)
        if not has_begun:
            return Outcome(node_id=node_id, status=NodeStatus.SKIPPED, reason=SkipReason.RUN_FAILED)
        errors = [self._error(attempt) for attempt in node.attempts]
        if errors and errors[-1] is None:
            return self._answered(node_id, node, errors)
        reason = _UNKNOWN if _UNKNOWN in errors else self.ending.status
        return Outcome(node_id=node_id, status=NodeStatus.CANCELLED, reason=reason)

    def _answered(self, node_id: str, node: _NodeFacts, errors: list[str | None]) -> Outcome:
        last = self.calls.get(node.attempts[-1].activity_id)
        if last and last.fallback:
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
        if attempts and ended_at and outcome.status is not NodeStatus.CANCELLED:
            ended_at = node.attempts[-1].ended_at or ended_at
        return NodeTrace(
            node_id=outcome.node_id,
            type=written["type"],
            layer=layer,
            status=outcome.status,
            reason=outcome.reason,
            caused_by=outcome.caused_by,
            message=outcome.message,
            adapter=written.get("adapter"),
            started_at=started_at,
            duration_ms=_ms(started_at, ended_at) if started_at and ended_at else None,
            attempts=attempts or None,
            evidence=outcome.evidence,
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

    def _data(self, node: _NodeFacts, outcome: Outcome) -> NodeData:
        sent = [self.calls[it.activity_id] for it in node.attempts if it.activity_id in self.calls]
        reply = node.attempts[-1].reply if outcome.echo is Echo.REPLY else None
        return NodeData(
            inputs=node.inputs or {},
            calls=tuple({call.idempotency_key: call for call in sent}.values()),
            output=reply.value if reply else outcome.output,
            echo=None if reply else outcome.echo,
        )


def _ms(start: datetime, end: datetime) -> int:
    return max(round((end - start) / timedelta(milliseconds=1)), 0)
