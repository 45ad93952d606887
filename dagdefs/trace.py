"""What is known of a run: its `composite_trace`, its answer and the data behind them."""

from collections.abc import Iterable
from datetime import datetime
from enum import StrEnum
from typing import Literal

from pydantic import Field

from dagdefs.calls import Call, Delivery
from dagdefs.jobs import Debts
from dagdefs.model import Model, Omittable
from dagdefs.values import Json


class RunStatus(StrEnum):
    RUNNING = "running"
    OK = "ok"
    PARTIAL = "partial"
    FAILED = "failed"
    CANCELLED = "cancelled"
    TERMINATED = "terminated"
    TIMED_OUT = "timed_out"


class NodeStatus(StrEnum):
    PENDING = "pending"
    RUNNING = "running"
    OK = "ok"
    FALLBACK = "fallback"
    PARTIAL = "partial"
    SKIPPED = "skipped"
    ERROR = "error"
    CANCELLED = "cancelled"


FINISHED = (NodeStatus.OK, NodeStatus.FALLBACK, NodeStatus.PARTIAL)
"""The statuses of a node that gave an output."""


class SkipReason(StrEnum):
    BRANCH_NOT_TAKEN = "branch_not_taken"
    FILTERED = "filtered"
    DEPENDENCY_SKIPPED = "dependency_skipped"
    UPSTREAM_FAILED = "upstream_failed"
    SLOT_MISSING = "slot_missing"
    RUN_FAILED = "run_failed"


class CompensationStatus(StrEnum):
    """The worst comes last."""

    OK = "ok"
    UNKNOWN = "unknown"
    """A call may or may not have acted, or the run was terminated while it was being undone."""
    FAILED = "failed"
    RUNNING = "running"


class Request(Model):
    """What a run was started with."""

    body: Json = None
    headers: dict[str, str] = Field(default_factory=dict)
    """Only those that the flow reads, by lower-case name."""
    query: dict[str, str | list[str]] = Field(default_factory=dict)
    """A name that is given several times has a list."""


class Answer(Model):
    """What a response node gave."""

    status: int
    headers: dict[str, str] = {}
    body: Json = None


class Failure(Model):
    code: str
    message: str
    node_id: Omittable[str] = None


CANCELLED = Failure(code="cancelled", message="The run was cancelled.")


def out_of_time(timeout_ms: int | None) -> Failure:
    return Failure(code="timeout", message=f"The flow did not finish within {timeout_ms} ms.")


class Ending(Model):
    """How a run ended: all that its caller is told."""

    status: RunStatus
    answer: Omittable[Answer] = None
    """None if the run did not succeed, or reached no response node."""
    error: Omittable[Failure] = None
    skipped_slots: tuple[str, ...] = ()

    @property
    def has_succeeded(self) -> bool:
        return self.status in (RunStatus.OK, RunStatus.PARTIAL)


class Signal(Model):
    name: str
    payload: Json = None
    sender: str


class Parent(Model):
    """The run that started a sub-run."""

    request_id: str
    node_id: str
    key: str
    """Tells the sub-run from the parent's others, and stays the same when that is resumed."""


class Tally(Model):
    """Of a for-each's items. It is brought up to date after each batch."""

    total: int
    ok: int = 0
    failed: int = 0


class Compensation(Model):
    status: CompensationStatus
    sub_runs: tuple[str, ...] = ()
    """The request ids of the runs that made the compensating calls."""
    has_doubt: Omittable[bool] = None
    """Something is not known to be undone, even once those runs have succeeded."""


class Attempt(Model):
    adapter: Omittable[str] = None
    fallback: Omittable[int] = None
    """Which of the slot's fallbacks this was, from 1."""
    started_at: datetime
    duration_ms: Omittable[int] = None
    """Absent while the attempt is in flight."""
    error: Omittable[str] = None


class NodeTrace(Model):
    node_id: str
    type: str
    layer: int
    status: NodeStatus
    reason: Omittable[str] = None
    """Why it was skipped or cancelled, or the code of its error."""
    caused_by: Omittable[str] = None
    """The node where that reason arose."""
    message: Omittable[str] = None
    """An error in words, or what the node logged."""
    adapter: Omittable[str] = None
    started_at: Omittable[datetime] = None
    duration_ms: Omittable[int] = None
    attempts: Omittable[tuple[Attempt, ...]] = None
    evidence: Omittable[dict[str, Json]] = None
    """What a predicate compared."""
    reused: Omittable[bool] = None
    """It did not run: its outcome is that of the run which this one resumes."""
    settled: Omittable[bool] = None
    """Its backend's answer was lost, and an operator gave the result."""
    sub_runs: Omittable[tuple[str, ...]] = None
    """The request id of the flow that it called, or of each batch of its items."""
    items: Omittable[Tally] = None
    answered_by: Omittable[str] = None
    """Who sent its signal."""
    compensation: Omittable[Compensation] = None


def worst_compensation(nodes: Iterable[NodeTrace]) -> CompensationStatus | None:
    statuses = (node.compensation.status for node in nodes if node.compensation)
    return max(statuses, key=list(CompensationStatus).index, default=None)


class Trace(Model):
    """The `composite_trace`. It lists every node, layer by layer."""

    schema_version: Literal[1] = 1
    request_id: str
    flow: str
    version: int
    status: RunStatus
    started_at: datetime
    total_ms: int
    """While the run is open, up to its latest event."""
    branch_taken: dict[str, str]
    business_key: Omittable[str] = None
    error: Omittable[Failure] = None
    skipped_slots: tuple[str, ...] = ()
    resumed_from: Omittable[str] = None
    first_request_id: Omittable[str] = None
    """Of a resumed run: where its chain of resumes began."""
    resumed_by: Omittable[str] = None
    """It comes about after the trace is sealed, so an export has it as a `resume` event."""
    parent: Omittable[Parent] = None
    compensation: Omittable[CompensationStatus] = None
    """The worst among its nodes."""
    nodes: tuple[NodeTrace, ...]


class Echo(StrEnum):
    """An output that is recorded elsewhere already, and so is not recorded again."""

    INPUT = "input"
    KEYED_INPUTS = "keyed_inputs"
    REPLY = "reply"


class NodeData(Model):
    """The values that one node took and gave. `dagdefs.record.RunRecord` follows the pointers."""

    inputs: dict[str, str] = Field(default_factory=dict)
    """Its live primary inputs: each node's id, by the key that a merge would give it."""
    calls: tuple[Call, ...] = ()
    """What it sent: once for its own adapter, and once for each fallback that it tried."""
    delivery: Omittable[Delivery] = None
    """Set if its last attempt failed."""
    output: Json = None
    echo: Omittable[Echo] = None
    dropped: bool = False
    debts: Omittable[Debts] = None
