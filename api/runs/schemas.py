from datetime import datetime

from pydantic import Field

from dagdefs.calls import Call
from dagdefs.model import Model, Omittable
from dagdefs.trace import CompensationStatus, Failure, NodeTrace, Parent, RunStatus, Trace
from dagdefs.values import Json


class RunState(Model):
    request_id: str = Field(examples=["01a0c2f4-7b1e-7c3a-9d52-6f0e8b1a4c77"])
    status: RunStatus


class Run(RunState):
    flow: str = Field(examples=["customer-360"])
    version: int
    started_at: datetime
    total_ms: int
    business_key: Omittable[str] = None
    error: Omittable[Failure] = None
    skipped_slots: tuple[str, ...] = ()
    resumed_from: Omittable[str] = None
    resumed_by: Omittable[str] = None
    parent: Omittable[Parent] = None
    compensation: Omittable[CompensationStatus] = None
    result: Json = None
    """The body that its response node gave. It is masked for all but the run's own caller."""
    response_status: Omittable[int] = None
    response_headers: Omittable[dict[str, str]] = None
    erased: Omittable[bool] = None
    temporal_url: Omittable[str] = None
    """The run in the Temporal UI, for as long as Temporal keeps it."""


class RunSummary(RunState):
    flow: str = Field(examples=["customer-360"])
    version: int
    started_at: datetime
    total_ms: int
    """Final once the run has ended."""
    caller: str | None = Field(examples=["key:checkout", "schedule:morning-report"])
    business_key: str | None
    failed_node: str | None
    error_code: str | None
    parent_id: Omittable[str] = None
    """Of a sub-run."""
    resumed_from: Omittable[str] = None
    resumed_by: Omittable[str] = None


class RunList(Model):
    runs: list[RunSummary]
    next_cursor: str | None
    """Null on the last page."""


class Overlay(Model):
    """A trace with the graph that ran: all that a replay needs."""

    trace: Trace
    definition: dict[str, Json]
    digest: str
    explanations: dict[str, str] = Field(
        examples=[{"perks": "Skipped: d1 took no, because tier was standard, not premium."}]
    )
    """Why each node ran or did not, by its id."""


class NodeDetail(Model):
    node: NodeTrace
    why: str
    input: Json = None
    output: Json = None
    calls: tuple[Call, ...] = ()
    """What it sent, once for each adapter that it tried."""


class Item(Model):
    index: int
    batch: str
    """The request id of the sub-run in which it is a node."""
    node: NodeTrace
    calls: tuple[Call, ...]
    output: Json


class ItemList(Model):
    items: list[Item]
    next_start: int | None
    """Null on the last page."""
