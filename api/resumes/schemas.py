from datetime import datetime

from pydantic import Field

from api.flows.schemas import MAX_VERSION
from api.parameters import Term
from api.triage.schemas import FailureFilters
from dagdefs.model import Model
from dagdefs.resuming import Settlement
from dagdefs.trace import RunStatus


class Resume(Model):
    version: int | None = Field(None, ge=1, le=MAX_VERSION, strict=True, examples=[13])
    """To move to. By default the run keeps its own."""
    settlements: dict[Term, Settlement] = {}
    """By node id, for each call that may or may not have acted: `charge`, the item
    `ship[17]`, or `pay.charge` in the sub-flow that the node `pay` called.
    """
    dry_run: bool = False


class Resumed(Model):
    request_id: str
    """Of the new run."""
    resumed_from: str
    version: int
    was_resumed_before: bool
    """Then this request changed nothing."""
    reused: list[str] | None
    """The nodes that do not run again. Null if it was resumed before: its trace says."""


class Selection(FailureFilters):
    flow: Term = Field(min_length=1)


class BulkResume(Model):
    filter: Selection
    """Of the runs that are not resumed yet. Without a `status`: `failed` and `timed_out`."""
    version: int | None = Field(None, ge=1, le=MAX_VERSION, strict=True)
    """To move them to. By default each keeps its own."""
    rate: float = Field(10, ge=0.01, le=1000)
    """Runs to start a second, at the most."""
    dry_run: bool = False
    """Only check each run."""


class Refusal(Model):
    request_id: str
    code: str = Field(examples=["needs_settling"])
    node_id: str | None
    detail: str


class ResumeJob(BulkResume):
    id: str
    created_at: datetime
    created_by: str
    total: int
    waiting: int
    """The job is done when this is 0."""
    accepted: int
    """Resumed or, in a dry run, found fit to be."""
    refused: int
    stopped: int
    outcomes: dict[RunStatus, int]
    """How the new runs stand."""
    refusals: list[Refusal]
    """The first thousand."""
