from datetime import UTC, datetime, timedelta
from typing import Literal, Self

from pydantic import Field

from api.flows.schemas import MAX_VERSION
from api.parameters import Instant, Term
from dagdefs.model import Model
from dagdefs.trace import RunStatus
from workflows.diagnosis import Cause

_USUAL_WINDOW = timedelta(days=1)
_EARLIEST = datetime.min.replace(tzinfo=UTC)


class FailureFilters(Model):
    flow: Term | None = None
    version: int | None = Field(None, ge=1, le=MAX_VERSION)
    status: Literal["failed", "timed_out", "cancelled", "terminated"] | None = None
    failed_node: Term | None = None
    error_code: Term | None = None
    since: Instant | None = None
    """It ended at this time or later. Without a zone, UTC. By default, 24 hours before `until`."""
    until: Instant | None = None
    """It ended before this time. By default, now."""

    def windowed(self) -> Self:
        """Triage and a bulk resume share this, so that no run is resumed that was not shown."""
        end = max(self.until or datetime.now(UTC), _EARLIEST + _USUAL_WINDOW)
        return self.model_copy(update={"since": self.since or end - _USUAL_WINDOW})


class FailureGroup(Model):
    flow: str = Field(examples=["checkout"])
    version: int = Field(examples=[12])
    status: RunStatus
    failed_node: str | None = Field(examples=["ship"])
    error_code: str | None = Field(examples=["http_401"])
    count: int = Field(examples=[500])
    compensated: int
    """So many of them have been undone, and cannot be resumed."""
    first_at: datetime
    last_at: datetime
    example: str
    """The request id of one of them."""


class Failures(Model):
    since: datetime
    groups: list[FailureGroup]
    """The 200 largest, largest first."""


class StuckRun(Model):
    request_id: str
    flow: str
    version: int
    cause: Cause
    since: datetime
    task_queue: str
    node_id: str | None


class Queue(Model):
    name: str
    adapters: list[str]
    """The `activity` adapters that use it. Tracewalk's own has none."""
    workers: int
    """Those that have polled it lately."""


class Stalls(Model):
    queues: list[Queue]
    stuck: list[StuckRun]
    open_runs: int
    """That are old enough to be stuck."""
    examined: int
    """Of those: the oldest 200 and the newest 200."""
